//! Pairs each value with its earlier self, for `oldSelf` and for ratcheting.

use std::collections::HashMap;

use holdfast_core::Loose;
use serde_json::Value;

use super::node::{ListType, Node};

/// The items of an earlier list, by key. Only a map list has any.
pub struct EarlierItems<'a> {
    keys: &'a [String],
    items: HashMap<String, &'a Value>,
}

impl<'a> EarlierItems<'a> {
    pub fn new(list: &'a Node, old: Option<&'a Value>) -> Self {
        let mut earlier = Self {
            keys: &[],
            items: HashMap::new(),
        };
        if let (ListType::Map(keys), Some(old)) = (&list.list_type, old) {
            earlier.keys = keys;
            // Of two items with one key the first counts.
            for item in old.items().iter().rev() {
                earlier
                    .items
                    .extend(earlier.key(item).map(|key| (key, item)));
            }
        }
        earlier
    }

    fn key(&self, item: &Value) -> Option<String> {
        let parts = self
            .keys
            .iter()
            .map(|key| Some(format!("{},", item.get(key)?)));
        parts.collect()
    }

    pub fn find(&self, item: &Value) -> Option<&'a Value> {
        self.items.get(&self.key(item)?).copied()
    }
}

/// Whether the server takes the value for unchanged, and so lets its faults stand.
///
/// It compares by schema, so an object with a member that has none always counts as changed.
pub fn unchanged(node: &Node, new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            new.len() == old.len()
                && new.iter().all(|(name, new)| {
                    let earlier = node.member(name).zip(old.get(name));
                    earlier.is_some_and(|(node, old)| unchanged(node, new, old))
                })
        }
        (Value::Array(items), Value::Array(old_items))
            if matches!(node.list_type, ListType::Map(_)) =>
        {
            let earlier = EarlierItems::new(node, Some(old));
            items.len() == old_items.len()
                && items.iter().all(|new| {
                    let earlier = node.items.as_deref().zip(earlier.find(new));
                    earlier.is_some_and(|(node, old)| unchanged(node, new, old))
                })
        }
        _ => new == old,
    }
}
