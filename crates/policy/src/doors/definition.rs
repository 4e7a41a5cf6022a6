//! What the doors need to know of a CRD.

use holdfast_core::{Loose, Object};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reach::Path;
use crate::{FieldPolicy, PolicySet};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub(crate) namespaced: bool,
    /// Versions differ in more than their name.
    pub(crate) converts: bool,
    /// The served ones, with the stored one first.
    pub(crate) versions: Vec<Version>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub name: String,
    /// The field that `/scale` writes.
    pub replicas: Option<Path>,
    /// Nested maps of field names, with `true` where any may follow.
    fields: Value,
}

impl Definition {
    pub fn of(crd: &Value) -> Self {
        let spec = &crd["spec"];
        let converts = spec["conversion"]["strategy"] == "Webhook";
        let listed = spec["versions"].items().iter();
        let mut served: Vec<_> = listed.filter(|it| it["served"] == true).collect();
        served.sort_by_key(|it| it["storage"] != true);
        let version = |it: &Value| Version {
            name: it["name"].as_str().unwrap_or_default().into(),
            replicas: (it["subresources"]["scale"]["specReplicasPath"].as_str())
                .map(|path| path.split('.').skip(1).map(Into::into).collect()),
            fields: match converts {
                true => fields(&it["schema"]["openAPIV3Schema"]),
                false => true.into(),
            },
        };
        Self {
            namespaced: spec["scope"] != "Cluster",
            converts,
            versions: served.into_iter().map(version).collect(),
        }
    }

    pub(crate) fn version(&self, name: &str) -> Option<&Version> {
        self.versions.iter().find(|it| it.name == name)
    }
}

/// Steps through lists as if they were not there.
fn fields(schema: &Value) -> Value {
    let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true;
    match (schema.get("items"), schema["properties"].as_object()) {
        (Some(items), _) => fields(items),
        (None, Some(properties)) if !is_open => {
            let inner = properties
                .iter()
                .map(|(name, it)| (name.clone(), fields(it)));
            inner.collect::<Map<_, _>>().into()
        }
        _ => true.into(),
    }
}

impl Version {
    pub fn has(&self, path: &[String]) -> bool {
        let is_universal = |name: &String| ["apiVersion", "kind", "metadata"].contains(&&**name);
        let found = path
            .iter()
            .try_fold(&self.fields, |fields, name| match fields {
                Value::Object(fields) => fields.get(name),
                open => Some(open),
            });
        found.is_some() || path.first().is_some_and(is_universal)
    }
}

impl FieldPolicy {
    /// The name that the CRD of its kind has, if the kind is not built in.
    pub fn crd_name(&self) -> Option<String> {
        (!self.is_built_in()).then(|| format!("{}.{}", self.target.resource, self.target.group))
    }
}

impl PolicySet {
    /// From the CRDs that were loaded with the policies.
    pub fn definition(&self, policy: &FieldPolicy) -> Option<Definition> {
        let name = policy.crd_name()?;
        let crd = self.crds().iter().rfind(|it| it.value.name() == name)?;
        Some(Definition::of(&crd.value))
    }
}
