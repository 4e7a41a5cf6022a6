//! Stand-ins for the values that only the cluster knows.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use holdfast_core::{FieldPath, Object, Step, Violation};
use serde_json::Value;

/// Whether it is only what a CRD's validation adds to a fault that keeps its rules from running.
pub fn is_afterthought(violation: &Violation) -> bool {
    violation
        .message
        .contains("some validation rules were not checked")
}

/// The text with a valid name for each `${VAR}`, the same wherever the variable stands.
pub fn stand_in(text: &str) -> Cow<'_, str> {
    let mut parts = text.split("${");
    let mut filled = Cow::from(parts.next().unwrap_or_default());
    for part in parts {
        let (variable, rest) = part.split_once('}').unwrap_or((part, ""));
        let mut hasher = DefaultHasher::new();
        variable.hash(&mut hasher);
        *filled.to_mut() += &format!("x{:03x}{rest}", hasher.finish() % 0x1000);
    }
    filled
}

fn name(step: &Step) -> Option<&str> {
    match step {
        Step::Field(name) | Step::Key(name) => Some(name),
        Step::Index(_) => None,
    }
}

pub fn is_at_or_under(field: &FieldPath, parent: &FieldPath) -> bool {
    let same = |(a, b): (&Step, &Step)| a == b || name(a).is_some_and(|a| Some(a) == name(b));
    field.0.len() >= parent.0.len() && field.0.iter().zip(&parent.0).all(same)
}

fn slot<'v>(object: &'v mut Value, steps: &[Step]) -> Option<&'v mut Value> {
    steps.iter().try_fold(object, |value, step| match step {
        Step::Field(name) | Step::Key(name) => value.get_mut(name),
        Step::Index(index) => value.get_mut(index),
    })
}

/// Does nothing where the parent is missing.
pub fn put(object: &mut Value, path: &FieldPath, value: Value) {
    let Some((last, parents)) = path.0.split_last() else {
        return;
    };
    match (slot(object, parents), name(last)) {
        (Some(Value::Object(fields)), Some(name)) => drop(fields.insert(name.into(), value)),
        _ => drop(slot(object, &path.0).map(|slot| *slot = value)),
    }
}

/// Whether it could be taken out. What says which object this is stays, as does a list's item.
pub fn remove(object: &mut Value, path: &FieldPath) -> bool {
    let Some((last, parents)) = path.0.split_last().filter(|_| !is_identity(path)) else {
        return false;
    };
    let fields = slot(object, parents).and_then(Value::as_object_mut);
    fields
        .zip(name(last))
        .is_some_and(|(fields, name)| fields.remove(name).is_some())
}

pub fn is_identity(path: &FieldPath) -> bool {
    matches!(
        path.0.iter().map(name).collect::<Vec<_>>()[..],
        [Some("apiVersion" | "kind" | "metadata")] | [Some("metadata"), Some("name" | "namespace")]
    )
}

/// Puts stand-ins into the texts and keys at those paths, and gives the paths as they are then.
fn fill(object: &mut Value, paths: &[FieldPath]) -> Vec<FieldPath> {
    let mut filled = paths.to_vec();
    for path in &mut filled {
        for depth in 0..path.0.len() {
            let Some(key) = name(&path.0[depth]).filter(|it| it.contains("${")) else {
                continue;
            };
            let new_key = stand_in(key).into_owned();
            if let Some(Value::Object(fields)) = slot(object, &path.0[..depth])
                && let Some(value) = fields.remove(key)
            {
                fields.insert(new_key.clone(), value);
            }
            path.0[depth] = Step::Key(new_key);
        }
        if let Some(Value::String(text)) = slot(object, &path.0) {
            *text = stand_in(text).into_owned();
        }
    }
    filled
}

/// Gives both versions one value wherever either is unknown, and gives the fields that have a stand-in.
pub fn align(
    old: Option<(&mut Value, &[FieldPath])>,
    new: &mut Value,
    unknown: &[FieldPath],
) -> Vec<FieldPath> {
    let open = fill(new, unknown);
    let Some((old, were_unknown)) = old else {
        return open;
    };
    let were_open = fill(old, were_unknown);
    for path in &were_open {
        if let Some(value) = path.get(new) {
            put(old, path, value.clone());
        }
    }
    for path in &open {
        // A stored Secret has its `stringData` among its `data`.
        if let [Step::Field(map), key] = &path.0[..]
            && (new.kind(), &**map) == ("Secret", "stringData")
            && let Some(stored) = key.get(&old["data"]).filter(|_| path.get(old).is_none())
        {
            remove(new, path);
            if !new["data"].is_object() {
                new["data"] = Value::Object(Default::default());
            }
            put(
                new,
                &FieldPath::of_fields(&["data"]).with(key.clone()),
                stored.clone(),
            );
            continue;
        }
        match (path.get(old).cloned(), path.get(new).cloned()) {
            (Some(known), _) => put(new, path, known),
            (None, Some(stand_in)) => put(old, path, stand_in),
            (None, None) => {}
        }
    }
    open
}
