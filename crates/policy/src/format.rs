//! The FieldPolicy file format. The doc comments here are the published JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::fmt;

use holdfast_core::Selector;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Says which fields of Kubernetes objects may change, how, and by whom.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "FieldPolicy")]
pub struct PolicyFile {
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    #[serde(rename = "kind")]
    _kind: Kind,
    pub metadata: Metadata,
    /// The objects to judge, and their rules.
    pub spec: Spec,
    #[serde(rename = "status")]
    #[schemars(skip)]
    _status: Option<IgnoredAny>,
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
pub struct Metadata {
    /// A DNS subdomain that no other FieldPolicy has.
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Spec {
    /// The objects that the policy judges: one kind, or a list of kinds.
    #[serde(rename = "match")]
    pub targets: Targets,
    /// What a broken rule does, unless its field says otherwise: Deny (the default), Warn or Audit.
    #[serde(default)]
    pub action: Action,
    /// Who passes with a warning in place of a denial.
    #[serde(default)]
    pub exempt: Names,
    /// Objects whose violations are warnings for a time.
    #[serde(default)]
    pub exceptions: Vec<ExceptionSpec>,
    /// Guarded: a DELETE needs the annotation `holdfast.dev/allow-delete: "true"`. Never: there is no DELETE.
    pub deletion: Option<Deletion>,
    /// Conditions that must all hold for a DELETE.
    #[serde(default)]
    pub delete_rules: Vec<DeleteRuleSpec>,
    /// The policy describes what the API server enforces by itself, so only `holdfast check` applies it.
    #[serde(default)]
    pub check_only: bool,
    /// Other objects, which CEL reads as `facts.NAME`.
    #[serde(default)]
    pub facts: BTreeMap<String, FactSpec>,
    /// The rules of each field. Several entries may share a path.
    #[serde(default)]
    pub fields: Vec<FieldSpec>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum Targets {
    One(Box<Match>),
    Several(Vec<Match>),
}

impl Targets {
    pub fn as_slice(&self) -> &[Match] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Several(list) => list,
        }
    }
}

/// Not serde's `untagged`, which would lose the place and the cause of a mistake.
impl<'de> Deserialize<'de> for Targets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct MapOrList;

        impl<'de> Visitor<'de> for MapOrList {
            type Value = Targets;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map with group, kind and resource, or a list of them")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Targets, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Targets::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Targets, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Targets::Several)
            }
        }

        deserializer.deserialize_any(MapOrList)
    }
}

/// One kind of object.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Match {
    /// The API group, without a version. Empty for the core group.
    #[serde(default)]
    pub group: String,
    /// The kind, such as Deployment.
    pub kind: String,
    /// The plural in lower case, as `kubectl api-resources` lists it.
    pub resource: String,
    /// The versions whose fields the paths name. Every version if empty.
    #[serde(default)]
    pub versions: Vec<String>,
    /// Selects by the labels of the object's namespace.
    #[serde(default)]
    pub namespace_selector: Selector,
    /// Selects by the labels of the old or the new object.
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

/// Users and groups.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Names {
    /// User names. A `*` at the end stands for any rest, as in `system:serviceaccount:ops:*`.
    pub users: Vec<String>,
    /// Group names. A `*` at the end stands for any rest.
    pub groups: Vec<String>,
}

/// Turns an object's violations into warnings until a given time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExceptionSpec {
    /// The object's namespace. Any, if left out.
    pub namespace: Option<String>,
    /// The object's name. Any, if left out.
    pub name: Option<String>,
    /// Only violations at or under this path. All of them, and deletion, if left out.
    pub path: Option<String>,
    /// When the exception ends, such as `2031-01-01T00:00:00Z`.
    pub until: String,
    /// Why it was granted. The warnings give it.
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Deletion {
    /// DELETE needs the annotation `holdfast.dev/allow-delete: "true"`.
    Guarded,
    /// There is no DELETE at all.
    Never,
}

/// A condition for a DELETE.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteRuleSpec {
    /// CEL over `oldObject`, `facts` and `request` that must hold.
    pub rule: String,
    /// What a refusal says.
    pub message: Option<String>,
    /// CEL for the message, over the variables of `rule`.
    pub message_expression: Option<String>,
    /// What to do instead, shown after the message.
    pub hint: Option<String>,
}

/// A list of the selected objects, unless `keyedBy` or `mergeData` reshapes it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FactSpec {
    /// The group and version, such as `apps/v1`.
    pub api_version: String,
    /// The kind, such as ConfigMap.
    pub kind: String,
    /// The plural in lower case. By default the kind's usual plural.
    pub resource: Option<String>,
    /// Every namespace by default.
    pub namespace: Option<String>,
    /// Selects by the objects' labels.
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
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FieldSpec {
    /// Such as `spec.size`, `metadata.labels["a/b"]`, `spec.volumes[name].size` or `spec.ports[*]`. `.` is the object.
    pub path: String,
    /// How an update may change the field: Never, SetOnce, NoRemoval, AppendOnly or GrowOnly.
    pub change: Option<Change>,
    /// The order for GrowOnly: Quantity or Version.
    pub compare: Option<Compare>,
    /// Paths below `path` that `change` and `writers` ignore.
    #[serde(default)]
    pub except: Vec<String>,
    /// Each value's allowed successors. A value that is not listed is final.
    pub transitions: Option<BTreeMap<String, Vec<Value>>>,
    /// Whether the field must be present: true, or WithParent for wherever the map that holds it is.
    pub required: Option<Required>,
    /// Only these users and groups may add, change or remove the field, on CREATE too.
    pub writers: Option<Names>,
    /// No two values at the path may be equal. An update may keep a duplicate that it found.
    #[serde(default)]
    pub unique: bool,
    /// CEL over `self`, `oldSelf`, `object`, `oldObject`, `facts` and `request`, which must hold where the field is present.
    pub rule: Option<String>,
    /// Runs `rule` even if an update changes nothing that it reads.
    #[serde(default)]
    pub always: bool,
    /// Like `rule`, but run when an update adds, changes or removes the field. An absent side is null.
    pub change_rule: Option<String>,
    /// CEL over `object`, `facts` and `request` for the value that an absent field gets on CREATE.
    pub default: Option<String>,
    /// CEL for the warning to give when `default` yields no value.
    pub no_default_warning: Option<String>,
    /// CEL over `object`, `oldObject`, `facts` and `request`. The entry is skipped where it is false.
    pub when: Option<String>,
    /// Which values count as absent: null alone (Absent, the default), or also Go's zero values (Zero).
    #[serde(default)]
    pub unset: Unset,
    /// What breaking this entry's rules does, in place of the policy's action.
    pub action: Option<Action>,
    /// What a violation says, in place of the usual words.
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
    /// A number, quantity or version that never gets smaller.
    GrowOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Compare {
    /// By value, so `1.5` is more than `1.25` and `1Gi` more than `900Mi`.
    Quantity,
    /// In semantic order, so `1.10` is later than `1.9`. A leading `v` and missing parts are fine.
    Version,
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
