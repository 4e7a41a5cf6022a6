//! One write, as admission sees it.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Gvk, KubeVersion};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    #[default]
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    pub uid: String,
    pub groups: Vec<String>,
    pub extra: BTreeMap<String, Vec<String>>,
}

/// How a manifest reaches the server.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum ApplyMode {
    /// As `kubectl apply`.
    #[default]
    Client,
    /// As `kubectl apply --server-side --force-conflicts`.
    Server,
    /// Merged as by [`Self::Client`], but no annotation keeps a copy of the manifest.
    #[serde(skip_deserializing)]
    Helm,
}

impl FromStr for ApplyMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "client" => Ok(Self::Client),
            "server" => Ok(Self::Server),
            _ => Err(format!("{text:?} is neither client nor server")),
        }
    }
}

/// Texts that a request lacks are empty, as in Go.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub operation: Operation,
    pub kind: Gvk,
    /// The plural, such as `clusters`.
    pub resource: String,
    /// The resource's group and version, if they are not the kind's, as for `/scale`.
    pub resource_api: Option<(String, String)>,
    pub subresource: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
    pub user: User,
    /// `None` on DELETE.
    pub object: Option<Value>,
    /// `None` on CREATE.
    pub old_object: Option<Value>,
    pub dry_run: bool,
    /// The object is a test's fragment or is audited as it stands, so a built-in kind's own rules are not asked.
    pub is_partial: bool,
    /// The operation's options as the API server sent them. `None` offline.
    pub options: Option<Value>,
    /// Offline, whose verdict is wanted. `None` is the newest's, with warnings for the others.
    pub kube_version: Option<KubeVersion>,
    pub apply: ApplyMode,
    /// Offline, `old_object` is a cluster's object with its `managedFields`, not an earlier manifest.
    pub old_is_live: bool,
}

impl Request {
    pub fn resource_group_and_version(&self) -> (&str, &str) {
        match &self.resource_api {
            Some((group, version)) => (group, version),
            None => (&self.kind.group, &self.kind.version),
        }
    }
}
