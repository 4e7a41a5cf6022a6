//! The server silently drops a field whose feature gate is off, unless the stored object uses the feature.

use serde_json::Value;

use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;

/// Names that lead to a field. Lists are stepped through, `*` is each entry of a map, and `a|b` is either name.
pub type Path = &'static [&'static str];

/// A gate and the fields behind it.
pub struct Feature(pub Gate, pub &'static [Path]);

impl Feature {
    /// Whether the server would drop any of the feature's fields from `value`.
    pub fn is_dropped(&self, value: &Value, old: Option<&Value>, release: &Release) -> bool {
        let is_used_in = |value| self.1.iter().any(|path| is_set(value, path));
        is_used_in(value) && !old.is_some_and(is_used_in) && !release.has(self.0)
    }
}

pub fn drop_fields(
    features: &[Feature],
    value: &mut Value,
    old: Option<&Value>,
    release: &Release,
) {
    for feature in features {
        if feature.is_dropped(value, old, release) {
            feature.1.iter().for_each(|path| unset(value, path));
        }
    }
}

fn is_set(value: &Value, path: &[&str]) -> bool {
    match (value, path) {
        (_, []) => !value.is_null(),
        (Value::Array(items), _) => items.iter().any(|item| is_set(item, path)),
        (Value::Object(entries), ["*", rest @ ..]) => {
            entries.values().any(|entry| is_set(entry, rest))
        }
        (Value::Object(fields), [names, rest @ ..]) => {
            (names.split('|').filter_map(|name| fields.get(name))).any(|field| is_set(field, rest))
        }
        _ => false,
    }
}

fn unset(value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| unset(item, path)),
        (Value::Object(entries), ["*", rest @ ..]) => {
            entries.values_mut().for_each(|entry| unset(entry, rest))
        }
        (value, [names]) => names.split('|').for_each(|name| drop(value.unset(name))),
        (value, [names, rest @ ..]) => {
            for name in names.split('|') {
                value
                    .get_mut(name)
                    .into_iter()
                    .for_each(|field| unset(field, rest));
            }
        }
        (_, []) => {}
    }
}
