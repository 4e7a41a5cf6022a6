//! What one sync applies.

use std::sync::Arc;

use holdfast_core::{ApplyMode, FieldPath, KubeVersion, Problem};
use holdfast_yaml::{Document, Position, SourceFile};
use serde_json::Value;

use super::marks::Marks;

pub struct Root {
    /// Equal on both sides of a change, and unique on each.
    pub id: String,
    pub name: String,
    pub owner: Owner,
    /// Without one, its objects pair only with its own.
    pub cluster: Option<String>,
    /// For objects that name none.
    pub namespace: Option<String>,
    pub apply: ApplyMode,
    /// Whether any object is recreated if its update is refused.
    pub force: bool,
    pub kube_version: Option<KubeVersion>,
    /// Whether an object that leaves it is deleted.
    pub prune: Prune,
    /// Whether its objects are deleted, if the current side lacks it.
    pub prune_when_gone: Prune,
    /// Its inputs differ from the other side's.
    pub changed: bool,
    /// It reads something under the given paths.
    pub checked: bool,
    pub objects: Result<Vec<Object>, Failure>,
    /// Rendered documents that are no objects.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    Kustomize,
    Helm,
    FluxKustomization,
    FluxHelmRelease,
    ArgoCd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prune {
    Yes,
    No,
    Unknown,
}

/// Why a root has no objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub cause: Cause,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Broken,
    MissingRenderer,
    NeedsFetch,
    /// It takes values or access that only the cluster has.
    NeedsCluster,
}

#[derive(Clone, Debug)]
pub struct Object {
    /// Named after the file that it came from. [`Root::locate`] has the positions.
    pub document: Document,
    pub marks: Marks,
    /// Fields whose value, or key, only the cluster knows.
    pub unknown: Vec<FieldPath>,
    /// Why the cluster may get something else in any field.
    pub uncertain: Option<&'static str>,
}

/// Where a person would make a fix.
#[derive(Clone, Debug)]
pub struct Fix {
    pub file: Arc<SourceFile>,
    pub position: Position,
}

impl Root {
    /// The object's marks, with those that its owner reads from the stored object.
    pub fn marks(&self, object: &Object, stored: &Value) -> Marks {
        let (manifest, own) = (&object.document.value, object.marks);
        own.with_stored(self.owner, manifest, stored)
    }

    pub fn locate(&self, object: &Object, field: Option<&FieldPath>) -> Fix {
        Fix {
            file: Arc::clone(&object.document.file),
            position: (object.document).locate(field.unwrap_or(&FieldPath::default())),
        }
    }

    /// The objects of a chart in the repository, if it had its next version.
    pub fn bumped(&self) -> Option<Vec<Object>> {
        None
    }
}
