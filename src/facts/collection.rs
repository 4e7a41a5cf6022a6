//! The objects of one fact source.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::object::Object;

/// Ordered by namespace and name, so that files and watches give the same answers.
#[derive(Clone, Default)]
pub struct Collection {
    namespaces: BTreeMap<String, BTreeMap<String, Arc<Value>>>,
}

impl Collection {
    pub fn insert(&mut self, object: Value) {
        let names = self
            .namespaces
            .entry(object.namespace().into())
            .or_default();
        names.insert(object.name().into(), Arc::new(object));
    }

    /// The namespace of a cluster-scoped object is empty.
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Value> {
        self.namespaces.get(namespace)?.get(name).map(Arc::as_ref)
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Value> {
        self.namespaces
            .get(namespace)
            .into_iter()
            .flat_map(BTreeMap::values)
            .map(Arc::as_ref)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.namespaces
            .values()
            .flat_map(BTreeMap::values)
            .map(Arc::as_ref)
    }
}
