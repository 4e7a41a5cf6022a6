//! Editing settings that are kept as plain JSON.

use holdfast_core::{FieldPath, Step};
use serde_json::{Map, Value};

pub trait Grow {
    /// The entry of this map, which is made a map if it is none.
    fn slot(&mut self, key: &str) -> &mut Value;
    /// Appends to this list, which is made a list if it is none.
    fn append(&mut self, items: impl IntoIterator<Item = Value>);
}

impl Grow for Value {
    fn slot(&mut self, key: &str) -> &mut Value {
        if !self.is_object() {
            *self = Map::new().into();
        }
        &mut self[key]
    }

    fn append(&mut self, items: impl IntoIterator<Item = Value>) {
        match self {
            Value::Array(list) => list.extend(items),
            other => *other = items.into_iter().collect(),
        }
    }
}

/// As Helm merges values files: maps key by key, and anything else whole.
pub fn merge(into: &mut Value, over: &Value) {
    match (into, over) {
        (Value::Object(into), Value::Object(over)) => {
            for (key, value) in over {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (into, over) => *into = over.clone(),
    }
}

/// A scalar as a template would print it.
pub fn printed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The step to a map's entry, spelled as the API server would.
pub fn step_to(parent: &FieldPath, key: &str) -> Step {
    let holds_keys = matches!(parent.0.last(), Some(Step::Field(name))
        if ["labels", "annotations", "matchLabels", "data", "stringData"].contains(&&**name));
    if holds_keys || !key.chars().all(|c| c.is_alphanumeric() || c == '_') {
        Step::Key(key.into())
    } else {
        Step::Field(key.into())
    }
}

/// Calls `visit` with each deepest place where two values differ. An absent value is null.
pub fn differences<'a>(
    path: &mut FieldPath,
    one: &'a Value,
    other: &'a Value,
    visit: &mut impl FnMut(&FieldPath, &'a Value, &'a Value),
) {
    let steps: Vec<_> = match (one, other) {
        _ if one == other => return,
        (Value::Object(one), Value::Object(other)) => {
            let added = other.keys().filter(|key| !one.contains_key(*key));
            let keys = one.keys().chain(added);
            keys.map(|key| step_to(path, key)).collect()
        }
        (Value::Array(one), Value::Array(other)) => {
            (0..one.len().max(other.len())).map(Step::Index).collect()
        }
        _ => return visit(path, one, other),
    };
    for step in steps {
        let [one, other] = [one, other].map(|it| step.get(it).unwrap_or(&Value::Null));
        path.0.push(step);
        differences(path, one, other, visit);
        path.0.pop();
    }
}

/// Rewrites every string and key for which `rewrite` has another, and gives their paths.
pub fn rewrite_texts(
    value: &mut Value,
    rewrite: &mut impl FnMut(&str) -> Option<String>,
) -> Vec<FieldPath> {
    fn walk(value: &mut Value, rewrite: &mut impl FnMut(&str) -> Option<String>) -> Vec<Vec<Step>> {
        // Paths are built from their ends, so that only those that are found cost anything.
        let mut found = Vec::new();
        let mut add = |step: Step, paths: Vec<Vec<Step>>| {
            found.extend(paths.into_iter().map(|mut path| {
                path.push(step.clone());
                path
            }));
        };
        match value {
            Value::String(text) => {
                if let Some(new) = rewrite(text) {
                    *text = new;
                    return vec![Vec::new()];
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    add(Step::Index(index), walk(item, rewrite));
                }
            }
            Value::Object(map) => {
                let mut renamed = Vec::new();
                for (key, item) in map.iter_mut() {
                    let below = walk(item, rewrite);
                    match rewrite(key) {
                        Some(new) => renamed.push((key.clone(), new)),
                        None if below.is_empty() => {}
                        None => add(Step::Key(key.clone()), below),
                    }
                }
                for (old, new) in renamed {
                    add(Step::Key(new.clone()), vec![Vec::new()]);
                    let item = map.remove(&old).unwrap_or_default();
                    map.insert(new, item);
                }
            }
            _ => {}
        }
        found
    }
    let spell = |path: FieldPath, step| match step {
        Step::Key(key) => {
            let step = step_to(&path, &key);
            path.with(step)
        }
        step => path.with(step),
    };
    let paths = walk(value, rewrite).into_iter();
    paths
        .map(|steps| steps.into_iter().rev().fold(FieldPath::default(), spell))
        .collect()
}

/// The path of a JSON pointer, as far as the value tells lists from maps.
pub fn pointed_at(mut value: &Value, pointer: &str) -> FieldPath {
    let mut path = FieldPath::default();
    for part in pointer.split('/').skip(1) {
        let step = match part.parse() {
            Ok(index) if value.is_array() => Step::Index(index),
            _ => step_to(&path, &part.replace("~1", "/").replace("~0", "~")),
        };
        value = step.get(value).unwrap_or(&Value::Null);
        path.0.push(step);
    }
    path
}
