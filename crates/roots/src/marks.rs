//! What an object's labels and annotations tell the tool that applies it.

use holdfast_core::{ApplyMode, Object};
use serde_json::Value;

use super::root::{self, Owner, Root};

const ARGO_PHASES: [&str; 6] = [
    "PreSync",
    "Sync",
    "PostSync",
    "SyncFail",
    "PreDelete",
    "PostDelete",
];

/// Those that Argo CD runs.
const HELM_PHASES: [&str; 6] = [
    "pre-install",
    "pre-upgrade",
    "pre-delete",
    "post-install",
    "post-upgrade",
    "post-delete",
];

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recreate {
    #[default]
    Never,
    IfRefused,
    /// Whenever it changes.
    Always,
    /// Even unchanged, because its release is uninstalled first.
    WithItsRelease,
}

impl Marks {
    /// The object's own marks so far are what its renderer has found out.
    pub(crate) fn of(root: &Root, object: &root::Object) -> Self {
        let (value, found) = (object.value(), object.marks);
        let mut marks = Self {
            hook: found.hook,
            apply: root.apply,
            ..Self::default()
        };
        let helm_hooks = || listed(value, "helm.sh/hook");
        match root.owner {
            Owner::Kustomize => {}
            Owner::Helm | Owner::FluxHelmRelease => {
                marks.hook |= helm_hooks().next().is_some();
                marks.kept = helm_keeps(value) || found.outside_release;
                marks.outside_release = found.outside_release;
                marks.create_only = found.create_only;
            }
            Owner::FluxKustomization => {
                marks.ignored = flux_skips(value);
                marks.kept = marks.ignored || flux_mark(value, "prune", "disabled");
                marks.create_only = flux_mark(value, "ssa", "IfNotPresent");
                if root.force {
                    marks.recreate = Recreate::IfRefused;
                }
            }
            Owner::ArgoCd => {
                let hooks: Vec<_> = listed(value, "argocd.argoproj.io/hook").collect();
                let helm_hooks: Vec<_> = helm_hooks().filter(|it| *it != "crd-install").collect();
                let runs = hooks.iter().any(|it| ARGO_PHASES.contains(it))
                    || (hooks.is_empty() && helm_hooks.iter().any(|it| HELM_PHASES.contains(it)));
                marks.hook |= runs;
                marks.ignored = !(runs || (hooks.is_empty() && helm_hooks.is_empty()));
                marks.kept = marks.ignored || argo_option(value, "Prune=false");
                marks.apply = match root.apply {
                    ApplyMode::Helm => ApplyMode::Helm,
                    _ if argo_option(value, "ServerSideApply=false") => ApplyMode::Client,
                    _ if argo_option(value, "ServerSideApply=true") => ApplyMode::Server,
                    mode => mode,
                };
            }
        }
        marks.with_stored(root.owner, value, value)
    }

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

/// Whether the object stays when its Argo CD Application is deleted, which other marks decide.
pub fn outlives_application(object: &Value) -> bool {
    object.kind() == "CustomResourceDefinition"
        || argo_option(object, "Delete=false")
        || helm_keeps(object)
}

fn helm_keeps(object: &Value) -> bool {
    listed(object, "helm.sh/resource-policy").any(|it| it.eq_ignore_ascii_case("keep"))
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
