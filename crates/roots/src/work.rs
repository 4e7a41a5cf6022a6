//! What every renderer is given, and what it gathers for one root.

use std::sync::Arc;

use holdfast_core::{KubeVersion, Loose, Object as _, Problem};
use holdfast_source::Tree;
use serde_json::Value;

use super::declared::Declared;
use super::helm::Release;
use super::inputs::Inputs;
use super::pins::Pins;
use super::root::Object;
use super::tools::{Revision, Tools, url};
use super::unknown::{Unknowns, has_stand_in};

/// One side of a change.
pub struct Context {
    pub tree: Arc<Tree>,
    pub tools: Arc<Tools>,
    /// The [`url::identity`] of each Git remote.
    pub remotes: Vec<String>,
    pub pins: Pins,
    pub kube_version: Option<KubeVersion>,
    /// Whether any kustomization may name files outside its own folder.
    pub is_lenient: bool,
}

impl Context {
    pub fn is_this_repository(&self, address: &str) -> bool {
        url::identity(address).is_some_and(|it| self.remotes.contains(&it))
    }

    /// This repository's files, for a root that names that revision of it.
    pub fn tree_at(&self, revision: &Revision, reader: &Declared) -> &Arc<Tree> {
        self.pins.tree(revision, reader).unwrap_or(&self.tree)
    }
}

#[derive(Default)]
pub struct Work {
    pub inputs: Inputs,
    pub unknowns: Unknowns,
    /// Rendered documents that are no objects.
    pub problems: Vec<Problem>,
    /// Secret texts that a renderer is given, and may quote.
    pub secrets: Vec<Value>,
    /// See [`super::Root::needs`].
    pub needs: Vec<[String; 4]>,
    /// The root's one chart, if that is in the repository.
    pub release: Option<Release>,
}

impl Work {
    /// Notes that the repository lacks what the reference names.
    pub fn miss(&mut self, from: &Declared, reference: &Value) {
        if reference["optional"] != true {
            let (kind, name) = (reference["kind"].text(), reference["name"].text());
            let need = [&*from.cluster, kind, &from.namespace, name];
            self.needs.push(need.map(Into::into));
        }
    }

    /// The entries of a ConfigMap or a Secret, with stand-ins.
    pub fn data_of(&mut self, object: &Object) -> Vec<(String, String)> {
        let entries = self.unknowns.data_of(object);
        if object.value().kind() == "Secret" {
            let known = entries
                .iter()
                .filter(|(_, text)| !has_stand_in(text) || text.contains('\n'));
            self.secrets
                .extend(known.map(|(_, text)| text.as_str().into()));
        }
        entries
    }
}
