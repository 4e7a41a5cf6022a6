//! What makes two documents versions of one object.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Object;

/// The API groups that kube-apiserver serves without a CRD.
pub const BUILT_IN_GROUPS: [&str; 23] = [
    "",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "apps",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
];

/// Group, version and kind. The core group is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Gvk {
    pub group: String,
    pub version: String,
    pub kind: String,
}

impl Gvk {
    pub fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
        }
    }

    pub fn of(object: &Value) -> Self {
        Self::new(object.api_version(), object.kind())
    }

    pub fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// The plural that a kind has by convention, for when nothing declares it.
    pub fn conventional_resource(&self) -> String {
        let word = self.kind.to_ascii_lowercase();
        let ends_with = |endings: &[&str]| endings.iter().any(|it| word.ends_with(it));
        match word.as_str() {
            "endpoints" => word,
            "nodemetrics" => "nodes".into(),
            "podmetrics" => "pods".into(),
            _ if ends_with(&["s", "x", "z", "ch", "sh"]) => word + "es",
            _ if ends_with(&["ay", "ey", "iy", "oy", "uy"]) => word + "s",
            _ => match word.strip_suffix('y') {
                Some(stem) => format!("{stem}ies"),
                None => word + "s",
            },
        }
    }
}

/// Leaves out the version, because every version of a kind shows the same stored object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Identity {
    pub fn of(object: &Value) -> Self {
        let Gvk { group, kind, .. } = Gvk::of(object);
        Self {
            group,
            kind,
            namespace: object.namespace().into(),
            name: object.name().into(),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}
