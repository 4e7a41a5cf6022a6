//! One write, as admission sees it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Gvk;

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
    /// The operation's options as the API server sent them. `None` offline.
    pub options: Option<Value>,
}

impl Request {
    pub fn resource_group_and_version(&self) -> (&str, &str) {
        match &self.resource_api {
            Some((group, version)) => (group, version),
            None => (&self.kind.group, &self.kind.version),
        }
    }
}
