//! What applying a manifest makes of a live object. It removes only what an earlier apply set, so
//! the fields that controllers and the server filled in stay.

use std::collections::{HashMap, HashSet};

use holdfast_core::{BUILT_IN_GROUPS, Gvk, Object};
use serde_json::{Map, Value};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The field managers that are known to apply manifests server-side.
const APPLIERS: [&str; 5] = [
    "kubectl",
    "kustomize-controller",
    "helm-controller",
    "argocd-controller",
    "helm",
];

pub fn was_applied(live: &Value) -> bool {
    let mut managers = live["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten();
    live.annotation(LAST_APPLIED).is_some() || managers.any(is_applier)
}

fn is_applier(entry: &Value) -> bool {
    entry["operation"] == "Apply"
        && entry["subresource"].is_null()
        && APPLIERS.iter().any(|name| entry["manager"] == *name)
}

/// Tells a pipeline's own field manager from a controller: no other owns as much of the manifest.
fn author<'a>(managers: &'a [Value], manifest: &Value) -> Option<&'a Value> {
    let writers = managers.iter().filter(|it| it["subresource"].is_null());
    let mut shares: Vec<_> = writers
        .map(|it| (fields_owned(&it["fieldsV1"], manifest), it))
        .collect();
    shares.sort_by_key(|(share, _)| *share);
    match shares[..] {
        [.., (second, _), (first, _)] if first == second => None,
        [.., (_, entry)] if entry["operation"] == "Apply" => Some(entry),
        _ => None,
    }
}

fn fields_owned(set: &Value, manifest: &Value) -> usize {
    let Value::Object(fields) = manifest else {
        return 1;
    };
    let owned = |(name, value)| Some(fields_owned(set.get(format!("f:{name}"))?, value));
    fields.iter().filter_map(owned).sum()
}

/// The live object and what it would become, both without `managedFields`.
pub fn merge(mut live: Value, manifest: &Value, subresource: &str) -> (Value, Value) {
    let metadata = live.get_mut("metadata").and_then(Value::as_object_mut);
    let managers = metadata
        .and_then(|it| it.remove("managedFields"))
        .unwrap_or_default();
    // Nothing records what an earlier write to a subresource set, so such a write removes nothing.
    let removes = subresource.is_empty();
    let managers = managers.as_array().map_or(&[][..], Vec::as_slice);
    let is_known = live.annotation(LAST_APPLIED).is_some() || managers.iter().any(is_applier);
    let author = author(managers, manifest).filter(|_| !is_known);
    let (own, others): (Vec<_>, Vec<_>) = managers
        .iter()
        .partition(|it| removes && (is_applier(it) || Some(*it) == author));
    let last_applied = live
        .annotation(LAST_APPLIED)
        .filter(|_| removes && own.is_empty());
    let last_applied: Option<Value> = last_applied.and_then(|text| serde_json::from_str(text).ok());
    let is_built_in = BUILT_IN_GROUPS.contains(&Gvk::of(manifest).group.as_str());
    let past = Past {
        // Client-side, a custom resource gets a JSON merge patch, which replaces every list.
        merges_lists: is_built_in || !own.is_empty(),
        last_applied: last_applied.as_ref(),
        own: own.iter().map(|entry| &entry["fieldsV1"]).collect(),
        others: others.iter().map(|entry| &entry["fieldsV1"]).collect(),
    };
    let mut merged = past.merge(&live, manifest);
    if let Some(Value::Object(metadata)) = merged.get_mut("metadata") {
        metadata.remove("managedFields");
        // kubectl sends the namespace and its own annotation, whatever the file says.
        metadata.extend(
            live["metadata"]
                .get("namespace")
                .map(|it| ("namespace".into(), it.clone())),
        );
        if let Some(text) = live.annotation(LAST_APPLIED)
            && let Value::Object(annotations) =
                metadata.entry("annotations").or_insert(Map::new().into())
        {
            annotations.insert(LAST_APPLIED.into(), text.into());
        }
    }
    (live, merged)
}

/// Who set one value, and all below it.
struct Past<'a> {
    merges_lists: bool,
    /// What client-side apply last sent here.
    last_applied: Option<&'a Value>,
    /// The field sets of server-side appliers, and of every other manager.
    own: Vec<&'a Value>,
    others: Vec<&'a Value>,
}

impl<'a> Past<'a> {
    fn merge(&self, live: &Value, new: &Value) -> Value {
        // A server-side applier owns a map or list without owning its parts only if it is atomic.
        let is_leaf = |set: &&Value| set.as_object().is_some_and(Map::is_empty);
        let is_atomic = !self.own.is_empty() && self.own.iter().chain(&self.others).all(is_leaf);
        match (live, new) {
            (Value::Object(live), Value::Object(new)) if !is_atomic => self.merge_maps(live, new),
            (Value::Array(live), Value::Array(items)) if self.merges_lists => match self.list_key()
            {
                Some(key) => self.merge_lists(&key, live, items),
                None => new.clone(),
            },
            _ => new.clone(),
        }
    }

    fn merge_maps(&self, live: &Map<String, Value>, new: &Map<String, Value>) -> Value {
        let mut merged = Map::new();
        for (name, value) in live.iter().filter(|(name, _)| !new.contains_key(*name)) {
            // kubectl always sends annotations, so it removes them one by one.
            let left = match self.field(name) {
                past if name == "annotations" && value.get(LAST_APPLIED).is_some() => {
                    Some(past.merge(value, &Map::new().into()))
                }
                past => past.left_of(value),
            };
            merged.extend(left.map(|left| (name.clone(), left)));
        }
        for (name, value) in new.iter().filter(|(_, value)| !value.is_null()) {
            // A change of a Deployment's strategy drops the settings of the earlier one.
            let is_replaced = |live: &&Value| {
                name == "strategy"
                    && self.merges_lists
                    && value.get("type").is_some_and(|it| *it != live["type"])
            };
            let live = live.get(name).filter(|live| !is_replaced(live));
            merged.insert(
                name.clone(),
                live.map_or_else(|| value.clone(), |live| self.field(name).merge(live, value)),
            );
        }
        merged.into()
    }

    fn merge_lists(&self, key: &ListKey, live: &[Value], new: &[Value]) -> Value {
        let by_id = |items: &'a [Value]| items.iter().map(|it| (key.of(it), it));
        let applied = self.last_applied.and_then(Value::as_array);
        let applied: HashMap<_, _> = applied.into_iter().flat_map(|it| by_id(it)).collect();
        let item =
            |live: &Value| self.below(&key.member(live), applied.get(&key.of(live)).copied());
        let stored: HashMap<_, _> = live.iter().map(|it| (key.of(it), it)).collect();
        let given: HashSet<_> = new.iter().map(|it| key.of(it)).collect();
        let mut new = new.iter().map(|new| match stored.get(&key.of(new)) {
            Some(live) => item(live).merge(live, new),
            None => new.clone(),
        });
        // Items that others added, such as an injected container, keep their places.
        let slot = |live: &Value| {
            if given.contains(&key.of(live)) {
                new.next()
            } else {
                item(live).left_of(live)
            }
        };
        let mut merged: Vec<Value> = live.iter().filter_map(slot).collect();
        merged.extend(new);
        merged.into()
    }

    /// What stays of a live value that the manifest does not have.
    fn left_of(&self, live: &Value) -> Option<Value> {
        if self.last_applied.is_some() || (!self.own.is_empty() && self.others.is_empty()) {
            return None;
        }
        Some(match live {
            Value::Object(fields) if !self.own.is_empty() => self.merge_maps(fields, &Map::new()),
            Value::Array(items)
                if !self.own.is_empty()
                    && let Some(key) = self.list_key() =>
            {
                self.merge_lists(&key, items, &[])
            }
            _ => live.clone(),
        })
    }

    fn field(&self, name: &str) -> Self {
        self.below(
            &format!("f:{name}"),
            self.last_applied.and_then(|it| it.get(name)),
        )
    }

    fn below(&self, member: &str, last_applied: Option<&'a Value>) -> Self {
        let narrow = |sets: &[&'a Value]| sets.iter().filter_map(|set| set.get(member)).collect();
        Self {
            merges_lists: self.merges_lists,
            last_applied,
            own: narrow(&self.own),
            others: narrow(&self.others),
        }
    }

    /// The field sets spell out how the server tells a list's items apart, if it does.
    fn list_key(&self) -> Option<ListKey> {
        let sets = self
            .own
            .iter()
            .chain(&self.others)
            .filter_map(|set| set.as_object());
        sets.flat_map(Map::keys)
            .find_map(|member| match member.split_once(':')? {
                ("v", _) => Some(ListKey::Whole),
                ("k", key) => {
                    let key: Map<String, Value> = serde_json::from_str(key).ok()?;
                    Some(ListKey::Fields(
                        key.into_iter().map(|(name, _)| name).collect(),
                    ))
                }
                _ => None,
            })
    }
}

enum ListKey {
    Whole,
    Fields(Vec<String>),
}

impl ListKey {
    fn of(&self, item: &Value) -> Value {
        let field = |name: &String| match &item[name] {
            // The one key of a built-in list that has a default.
            Value::Null if name == "protocol" => (name.clone(), "TCP".into()),
            value => (name.clone(), value.clone()),
        };
        match self {
            Self::Whole => item.clone(),
            Self::Fields(names) => names.iter().map(field).collect(),
        }
    }

    /// The item's name in a field set.
    fn member(&self, item: &Value) -> String {
        let prefix = if matches!(self, Self::Whole) {
            "v"
        } else {
            "k"
        };
        format!("{prefix}:{}", self.of(item))
    }
}
