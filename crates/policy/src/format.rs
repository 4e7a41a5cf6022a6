//! The FieldPolicy file format. The doc comments here are the published JSON Schema's descriptions.

use std::collections::BTreeMap;

use holdfast_core::Selector;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Rules for the fields of one kind of Kubernetes object.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "FieldPolicy")]
pub struct PolicyFile {
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    #[serde(rename = "kind")]
    _kind: Kind,
    pub metadata: Metadata,
    pub spec: Spec,
}

#[derive(Deserialize, JsonSchema)]
enum ApiVersion {
    #[serde(rename = "holdfast.dev/v1alpha1")]
    V1alpha1,
}

#[derive(Deserialize, JsonSchema)]
enum Kind {
    FieldPolicy,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metadata {
    /// A DNS subdomain that no other FieldPolicy has.
    pub name: String,
    /// For your own tools. holdfast doesn't read them.
    #[serde(rename = "labels")]
    _labels: Option<BTreeMap<String, String>>,
    /// For your own tools. holdfast doesn't read them.
    #[serde(rename = "annotations")]
    _annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Spec {
    #[serde(rename = "match")]
    pub target: Match,
    /// What a broken rule does, unless its field says otherwise.
    #[serde(default)]
    pub action: Action,
    #[serde(default)]
    pub exempt: Exempt,
    pub deletion: Option<Deletion>,
    /// The policy describes what the API server enforces by itself, so only `check` applies it.
    #[serde(default)]
    pub check_only: bool,
    /// Other objects, which CEL reads as `facts.NAME`.
    #[serde(default)]
    pub facts: BTreeMap<String, FactSpec>,
    #[serde(default)]
    pub fields: Vec<FieldSpec>,
}

/// The objects that the policy judges.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Match {
    /// Empty for the core group.
    #[serde(default)]
    pub group: String,
    pub kind: String,
    /// The plural in lower case, as `kubectl api-resources` lists it.
    pub resource: String,
    /// Every version if empty.
    #[serde(default)]
    pub versions: Vec<String>,
    #[serde(default)]
    pub namespace_selector: Selector,
    #[serde(default)]
    pub object_selector: Selector,
    /// CEL over `object`, which is tried as the old and as the new object.
    pub condition: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Action {
    /// Refuses the write.
    #[default]
    Deny,
    /// Admits the write with a warning.
    Warn,
    /// Admits the write and notes it in the API server's audit log.
    Audit,
}

/// Who passes with a warning in place of a denial.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exempt {
    pub users: Vec<String>,
    pub groups: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Deletion {
    /// DELETE needs the annotation `holdfast.dev/allow-delete: "true"`.
    Guarded,
}

/// A list of the selected objects, unless `keyedBy` or `mergeData` reshapes it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FactSpec {
    pub api_version: String,
    pub kind: String,
    /// The plural in lower case. By default the kind's usual plural.
    pub resource: Option<String>,
    /// Every namespace by default.
    pub namespace: Option<String>,
    #[serde(default)]
    pub selector: Selector,
    /// A path. Makes the fact a map from each string at that path to the list of objects that have it.
    pub keyed_by: Option<String>,
    /// A path. Lists the distinct values at that path in place of the objects.
    pub select: Option<String>,
    /// Reads each entry of the objects' `data` as YAML and merges them all, in key order, into one map.
    #[serde(default)]
    pub merge_data: bool,
}

/// The rules of one field.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FieldSpec {
    /// Such as `spec.size`, `metadata.labels["a/b"]`, `spec.volumes[name].size` or `spec.ports[*]`. `.` is the object.
    pub path: String,
    pub change: Option<Change>,
    /// Paths below `path` that `change` ignores.
    #[serde(default)]
    pub except: Vec<String>,
    /// Each value's allowed successors. A value that is not listed is final.
    pub transitions: Option<BTreeMap<String, Vec<Value>>>,
    pub required: Option<Required>,
    /// CEL over `self`, `oldSelf`, `object`, `oldObject` and `facts`, which must hold where the field is present.
    pub rule: Option<String>,
    /// Runs `rule` even if an update leaves the field as it was.
    #[serde(default)]
    pub always: bool,
    /// Like `rule`, but run when an update adds, changes or removes the field. An absent side is null.
    pub change_rule: Option<String>,
    /// CEL over `object` and `facts` for the value that an absent field gets on CREATE.
    pub default: Option<String>,
    /// CEL for the warning to give when `default` yields no value.
    pub no_default_warning: Option<String>,
    /// CEL over `object`, `oldObject` and `facts`. The entry is skipped where it is false.
    pub when: Option<String>,
    #[serde(default)]
    pub unset: Unset,
    pub action: Option<Action>,
    pub message: Option<String>,
    /// CEL for the message, over the variables of `rule`.
    pub message_expression: Option<String>,
    /// What to do instead, shown after the message.
    pub hint: Option<String>,
    /// Keeps the field's value out of every message, log and report.
    #[serde(default)]
    pub sensitive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Change {
    /// May not be added, changed or removed.
    Never,
    /// May be added, but not changed or removed.
    SetOnce,
    /// May be added or changed, but not removed.
    NoRemoval,
    /// A list or map that keeps every earlier item, in any order.
    AppendOnly,
    /// A number or quantity that never gets smaller.
    GrowOnly,
}

/// Whether the field must be present.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or WithParent")]
pub enum Required {
    Always(bool),
    Conditionally(RequiredWhen),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub enum RequiredWhen {
    /// Only where the map that holds it is present.
    WithParent,
}

/// Which values count as absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Unset {
    /// Null alone.
    #[default]
    #[serde(rename = "Absent")]
    Null,
    /// Also what Go writes for an unset field: `""`, `0`, `false`, `[]`, and a map of nothing but those.
    Zero,
}
