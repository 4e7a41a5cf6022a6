//! Edits of untrusted JSON. Where a parent is not an object they do nothing.

use serde_json::{Map, Value};

pub trait Edit {
    fn set(&mut self, key: &str, value: impl Into<Value>);
    /// Sets the key unless it is there.
    fn fill(&mut self, key: &str, value: impl Into<Value>);
    /// Makes the key what it is in `source`, which may mean absent.
    fn copy(&mut self, key: &str, source: &Value);
    fn unset(&mut self, key: &str) -> Option<Value>;
    /// Edits the key's value, which starts as an empty object if it is absent.
    fn within(&mut self, key: &str, edit: impl FnOnce(&mut Value));
    fn items_mut(&mut self, key: &str) -> impl Iterator<Item = &mut Value>;
    fn values_mut(&mut self) -> impl Iterator<Item = &mut Value>;
    /// Adds to the key's list, which starts empty if it is absent.
    fn push_to(&mut self, key: &str, item: Value);
    /// Filters the key's list, and drops it if that leaves it empty.
    fn retain(&mut self, key: &str, keep: impl FnMut(&Value) -> bool);
}

impl Edit for Value {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(fields) = self.as_object_mut() {
            fields.insert(key.into(), value.into());
        }
    }

    fn fill(&mut self, key: &str, value: impl Into<Value>) {
        if self.get(key).is_none() {
            self.set(key, value);
        }
    }

    fn copy(&mut self, key: &str, source: &Value) {
        match source.get(key) {
            Some(value) => self.set(key, value.clone()),
            None => drop(self.unset(key)),
        }
    }

    fn unset(&mut self, key: &str) -> Option<Value> {
        self.as_object_mut()?.remove(key)
    }

    fn within(&mut self, key: &str, edit: impl FnOnce(&mut Value)) {
        self.fill(key, Map::new());
        if let Some(value) = self.get_mut(key) {
            edit(value);
        }
    }

    fn items_mut(&mut self, key: &str) -> impl Iterator<Item = &mut Value> {
        let items = self.get_mut(key).and_then(Value::as_array_mut);
        items.into_iter().flatten()
    }

    fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.as_object_mut().into_iter().flat_map(Map::values_mut)
    }

    fn push_to(&mut self, key: &str, item: Value) {
        match self.get_mut(key).and_then(Value::as_array_mut) {
            Some(items) => items.push(item),
            None => self.set(key, [item]),
        }
    }

    fn retain(&mut self, key: &str, keep: impl FnMut(&Value) -> bool) {
        if let Some(items) = self.get_mut(key).and_then(Value::as_array_mut) {
            items.retain(keep);
            if items.is_empty() {
                self.unset(key);
            }
        }
    }
}
