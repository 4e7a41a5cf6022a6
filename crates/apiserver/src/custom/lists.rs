//! Uniqueness in lists of type `set` and `map`.

use std::collections::HashMap;

use holdfast_core::Loose;
use serde_json::Value;

use super::node::{ListType, Node};
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

pub fn duplicates(root: &Node, object: &Value) -> Vec<FieldError> {
    let mut faults = Vec::new();
    root.walk(
        object,
        &Place::Root,
        &mut |node, list, place| match &node.list_type {
            ListType::Atomic => {}
            ListType::Set => repeats(list.items().iter().cloned(), place, &mut faults),
            ListType::Map(keys) => keyed_repeats(list.items(), keys, place, &mut faults),
        },
    );
    faults
}

fn keyed_repeats(items: &[Value], keys: &[String], place: &Place, faults: &mut Vec<FieldError>) {
    let is_stray = |(_, item): &(usize, &Value)| !item.is_null() && !item.is_object();
    if let Some((index, item)) = items.iter().enumerate().find(is_stray) {
        let detail = "must be an object for an array of list-type map";
        return faults.push(FieldError::invalid(&place.index(index), item, detail));
    }
    let identity = |item: &Value| {
        let parts = keys
            .iter()
            .filter_map(|key| Some((key, item.get(key)?.clone())));
        parts.collect()
    };
    repeats(items.iter().map(identity), place, faults);
}

/// Reports the second of each run of equals.
fn repeats(identities: impl Iterator<Item = Value>, place: &Place, faults: &mut Vec<FieldError>) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (index, identity) in identities.enumerate() {
        let count = counts.entry(identity.to_string()).or_default();
        *count += 1;
        if *count == 2 {
            faults.push(FieldError::new(Reason::Duplicate, &place.index(index), "").of(&identity));
        }
    }
}
