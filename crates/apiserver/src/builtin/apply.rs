//! An update as client-side `kubectl apply` makes it: a three-way merge of the manifest that was
//! applied before, the stored object and the new manifest.

use std::collections::HashMap;

use holdfast_core::Quantity;
use serde_json::{Map, Value};

use super::shape::Shape;
use crate::edit::{Edit, Read};

/// Unions, of which kubectl keeps only the members that the new manifest names.
const UNIONS: [&str; 2] = ["DeploymentStrategy", "Volume"];

/// Keeps what the server added and neither manifest mentions, so a default is not computed twice.
pub fn keep_unmentioned(shape: &Shape, applied: &Value, stored: &Value, new: &mut Value) {
    let is_union = matches!(shape, Shape::Struct(layout) if UNIONS.contains(&layout.name));
    for (name, kept) in stored.entries() {
        let Some(child) = new.get_mut(name) else {
            if applied[name].is_null() && !is_union {
                new.set(name, kept.clone());
            }
            continue;
        };
        let Some(field) = shape.field(name) else {
            continue;
        };
        match (&field.shape, field.merge_key) {
            (Shape::List(shape), Some(key)) => {
                let (applied, kept) = (by_key(&applied[name], key), by_key(kept, key));
                for item in child.as_array_mut().into_iter().flatten() {
                    let id = item[key].to_string();
                    if let (Some(applied), Some(kept)) = (applied.get(&id), kept.get(&id)) {
                        keep_unmentioned(shape, applied, kept, item);
                    }
                }
            }
            (shape, _) => keep_unmentioned(shape, &applied[name], kept, child),
        }
    }
}

fn by_key<'a>(list: &'a Value, key: &str) -> HashMap<String, &'a Value> {
    let keyed = |item: &'a Value| (item[key].to_string(), item);
    list.items().iter().map(keyed).collect()
}

/// Gives a quantity its stored spelling if the amount is the same, as the server compares amounts.
pub fn keep_spelling(shape: &Shape, stored: &Value, new: &mut Value) {
    match (shape, new) {
        (Shape::Quantity, new) if new != stored => {
            let amount = |value: &Value| Quantity::parse(value.text()).ok();
            if amount(new)
                .zip(amount(stored))
                .is_some_and(|(a, b)| a.cmp(&b).is_eq())
            {
                new.clone_from(stored);
            }
        }
        (Shape::List(shape), Value::Array(items)) => {
            for (item, stored) in items.iter_mut().zip(stored.items()) {
                keep_spelling(shape, stored, item);
            }
        }
        (Shape::Map(shape), Value::Object(entries)) => {
            for (key, entry) in entries {
                keep_spelling(shape, &stored[key], entry);
            }
        }
        (Shape::Struct(layout), Value::Object(fields)) => {
            for (name, value) in fields {
                if let Some(field) = layout.field(name) {
                    keep_spelling(&field.shape, &stored[name], value);
                }
            }
        }
        _ => {}
    }
}

/// Frozen maps whose `{}` the server compares before it drops it, and so takes for a change.
pub fn empty_maps_that_count(kind: &str, stored: &Value, new: &Value) -> Vec<&'static str> {
    let frozen: &[&str] = match kind {
        "StorageClass" => &["parameters"],
        "ConfigMap" if stored["immutable"] == true => &["data", "binaryData"],
        "Secret" if stored["immutable"] == true => &["data"],
        _ => &[],
    };
    let is_empty = |key: &&str| new[key].as_object().is_some_and(Map::is_empty);
    frozen.iter().copied().filter(is_empty).collect()
}
