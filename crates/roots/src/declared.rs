//! An object that makes a root, such as a HelmRelease, and the objects that it refers to.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{Loose, Object as _, Problem};
use holdfast_source::File;
use serde_json::Value;

use super::inputs::Inputs;
use super::locate::Trail;
use super::root::{Object, Owner, Root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

impl Kind {
    pub fn of(object: &Value) -> Option<Self> {
        match (object.api_version().split_once('/')?.0, object.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            ("argoproj.io", "Application") => Some(Self::Application),
            ("argoproj.io", "ApplicationSet") => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    pub fn owner(self) -> Owner {
        match self {
            Self::Kustomization => Owner::FluxKustomization,
            Self::HelmRelease => Owner::FluxHelmRelease,
            Self::Application | Self::ApplicationSet => Owner::ArgoCd,
        }
    }
}

#[derive(Clone)]
pub struct Declared {
    pub kind: Kind,
    pub object: Arc<Object>,
    /// Its own file, or else that of the root which made it.
    pub file: Arc<File>,
    pub namespace: String,
    /// The cluster that it is in, which need not be the one that it deploys to.
    pub cluster: String,
    /// The id of the root or ApplicationSet that made it.
    pub parent: Option<String>,
    /// The inputs of all that led to it.
    pub ancestry: Vec<Arc<Inputs>>,
    /// The place of its seed in the survey.
    pub seed: Option<usize>,
    /// It stands as in its file, although something that is not at hand may patch it.
    pub is_guess: bool,
}

impl Declared {
    pub fn name(&self) -> &str {
        self.object.value().name()
    }

    pub fn spec(&self) -> &Value {
        &self.object.value()["spec"]
    }

    /// Unique in its cluster.
    pub fn title(&self) -> String {
        match (self.kind, self.namespace.as_str()) {
            (kind, "") => format!("{kind:?} {}", self.name()),
            (kind, namespace) => format!("{kind:?} {namespace}/{}", self.name()),
        }
    }

    pub fn id(&self) -> String {
        format!("{} ({})", self.title(), self.cluster)
    }

    /// Its root, with the settings that do not depend on its kind.
    pub fn root(&self) -> Root {
        let name = match self.cluster.as_str() {
            super::argo::OWN_CLUSTER => self.title(),
            _ => self.id(),
        };
        let trail = Trail::new(&self.file, self.name(), self.ancestry.clone());
        Root::new(self.kind.owner(), self.id(), name, trail)
    }

    pub fn note(&self, message: &str) -> Problem {
        Problem {
            file: self.file.name.clone(),
            line: Some(Trail::new(&self.file, self.name(), Vec::new()).entry_line()),
            message: format!("{} {message}", self.title()),
        }
    }
}

/// An object that a declaration may refer to.
#[derive(Clone)]
pub struct Referent {
    pub object: Arc<Object>,
    namespace: String,
    /// Those of the root that made it.
    pub inputs: Option<Arc<Inputs>>,
}

/// The ConfigMaps, Secrets and Flux sources of every cluster.
#[derive(Default)]
pub struct Referents {
    /// By cluster, kind and name. An ArtifactGenerator stands under each artifact that it makes.
    rendered: HashMap<[String; 3], Vec<Referent>>,
    /// Sources as they stand in any file, by kind and name.
    written: HashMap<[String; 2], Vec<Referent>>,
}

impl Referents {
    fn names(object: &Value) -> Vec<[String; 2]> {
        let group = object.api_version().split('/').next().unwrap_or_default();
        match (group, object.kind()) {
            ("v1", kind @ ("ConfigMap" | "Secret")) | ("source.toolkit.fluxcd.io", kind) => {
                vec![[kind.into(), object.name().into()]]
            }
            ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
                let artifacts = object["spec"]["artifacts"].items().iter();
                artifacts
                    .map(|it| ["ExternalArtifact".into(), it["name"].text().into()])
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// `namespace` is for an object that names none. A later object replaces an earlier one.
    pub fn add(
        &mut self,
        cluster: &str,
        object: &Object,
        namespace: &str,
        inputs: Option<&Arc<Inputs>>,
    ) {
        for [kind, name] in Self::names(object.value()) {
            let referents = self
                .rendered
                .entry([cluster.into(), kind, name])
                .or_default();
            referents.push(Referent::new(object, namespace, inputs));
        }
    }

    pub fn add_written(&mut self, object: &Object) {
        if object.value().api_version() != "v1" {
            for name in Self::names(object.value()) {
                (self.written.entry(name).or_default()).push(Referent::new(object, "", None));
            }
        }
    }

    /// What a reference with `kind`, `name` and perhaps `namespace` stands for.
    pub fn find(&self, from: &Declared, reference: &Value) -> Option<&Referent> {
        let [kind, name] = ["kind", "name"].map(|it| reference[it].text().to_owned());
        let namespace = reference["namespace"].given().unwrap_or(&from.namespace);
        let mut referents = self
            .rendered
            .get(&[from.cluster.clone(), kind, name])?
            .iter();
        referents.rfind(|it| it.may_be_in(namespace))
    }

    /// Like [`Self::find`], but a source that no root applies will do: the nearest in the tree.
    pub fn find_source(&self, from: &Declared, reference: &Value) -> Option<&Referent> {
        self.find(from, reference).or_else(|| {
            let name = ["kind", "name"].map(|it| reference[it].text().to_owned());
            let namespace = reference["namespace"].given().unwrap_or(&from.namespace);
            let nearness = |it: &&Referent| {
                let path = it
                    .object
                    .origin
                    .as_ref()
                    .map_or(Path::new(""), |it| &it.key);
                path.iter()
                    .zip(&from.file.key)
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            let referents = self.written.get(&name)?.iter();
            referents
                .filter(|it| it.may_be_in(namespace))
                .max_by_key(nearness)
        })
    }
}

impl Referent {
    fn new(object: &Object, namespace: &str, inputs: Option<&Arc<Inputs>>) -> Self {
        Self {
            namespace: object.value()["metadata"]["namespace"]
                .given()
                .unwrap_or(namespace)
                .into(),
            object: Arc::new(object.clone()),
            inputs: inputs.cloned(),
        }
    }

    fn may_be_in(&self, namespace: &str) -> bool {
        self.namespace == namespace || self.namespace.is_empty() || namespace.is_empty()
    }

    /// The files where a person would change it.
    pub fn trail(&self) -> Arc<Inputs> {
        self.inputs.clone().unwrap_or_else(|| {
            let mut inputs = Inputs::default();
            self.object.origin.iter().for_each(|it| _ = inputs.read(it));
            Arc::new(inputs)
        })
    }
}
