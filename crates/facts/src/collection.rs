//! The objects of one fact source.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use holdfast_core::Object;
use serde_json::Value;

use super::View;

/// Ordered by namespace and name, so that files and watches give the same answers.
#[derive(Default)]
pub struct Collection {
    namespaces: BTreeMap<String, BTreeMap<String, Arc<Value>>>,
    views: Mutex<HashMap<View, Arc<Value>>>,
}

impl Collection {
    pub fn insert(&mut self, object: impl Into<Arc<Value>>) {
        let object = object.into();
        self.views = Mutex::default();
        let names = self
            .namespaces
            .entry(object.namespace().into())
            .or_default();
        names.insert(object.name().into(), object);
    }

    /// Built on first use and kept for as long as the collection stays the same.
    pub fn view(&self, view: &View) -> Arc<Value> {
        let mut views = self.views.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(built) = views.get(view) {
            return built.clone();
        }
        let built = Arc::new(view.of(self.iter()));
        views.insert(view.clone(), built.clone());
        built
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

impl<T: Into<Arc<Value>>> FromIterator<T> for Collection {
    fn from_iter<I: IntoIterator<Item = T>>(objects: I) -> Self {
        let mut collection = Self::default();
        objects
            .into_iter()
            .for_each(|object| collection.insert(object));
        collection
    }
}
