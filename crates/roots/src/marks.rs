//! What an object's labels and annotations tell the tool that applies it.

use holdfast_core::{ApplyMode, Object};
use serde_json::Value;

use super::root::Owner;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// It is created afresh on each sync.
    pub hook: bool,
    /// It is not deleted when it leaves its root.
    pub kept: bool,
    /// It is never applied.
    pub ignored: bool,
    /// It is applied only if it does not exist.
    pub create_only: bool,
    /// It is in a chart's `crds/`, so Helm's record of the release lacks it.
    pub outside_release: bool,
    pub recreate: Recreate,
    pub apply: ApplyMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recreate {
    #[default]
    Never,
    IfRefused,
    /// Whenever it changes.
    Always,
}

impl Marks {
    pub(crate) fn with_stored(mut self, owner: Owner, manifest: &Value, stored: &Value) -> Self {
        match owner {
            Owner::FluxKustomization => {
                if flux_mark(stored, "force", "enabled") {
                    self.recreate = Recreate::IfRefused;
                }
                // Flux never applied an earlier manifest with such a mark, so only a live one counts.
                self.ignored |= stored["metadata"]["uid"].is_string() && flux_skips(stored);
            }
            Owner::ArgoCd => {
                let has = |option| [manifest, stored].iter().any(|it| argo_option(it, option));
                if has("Replace=true") {
                    self.apply = ApplyMode::Helm;
                }
                if has("Force=true") {
                    self.recreate = match (self.apply, manifest.kind()) {
                        // These two are replaced by an update, lest all that they hold be lost.
                        (ApplyMode::Helm, "Namespace" | "CustomResourceDefinition")
                        | (ApplyMode::Server, _) => Recreate::Never,
                        (ApplyMode::Helm, _) => Recreate::Always,
                        (ApplyMode::Client, _) => Recreate::IfRefused,
                    };
                }
            }
            Owner::Kustomize | Owner::Helm | Owner::FluxHelmRelease => {}
        }
        self
    }
}

fn flux_mark(object: &Value, name: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{name}");
    ["labels", "annotations"].iter().any(|map| {
        let found = object["metadata"][map][&key].as_str();
        found.is_some_and(|it| it.eq_ignore_ascii_case(value))
    })
}

fn flux_skips(object: &Value) -> bool {
    flux_mark(object, "reconcile", "disabled") || flux_mark(object, "ssa", "Ignore")
}

fn listed<'a>(object: &'a Value, annotation: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let text = object.annotation(annotation).unwrap_or_default();
    text.split(',').map(str::trim).filter(|it| !it.is_empty())
}

fn argo_option(object: &Value, option: &str) -> bool {
    listed(object, "argocd.argoproj.io/sync-options").any(|it| it == option)
}
