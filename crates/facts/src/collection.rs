//! The objects of one fact source.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use rpds::RedBlackTreeMapSync;
use serde_json::Value;

use super::{Index, Packed, View};

/// A namespace and a name, joined so that they sort as the pair does.
pub(super) type Id = Arc<str>;

type Indexes = HashMap<View, Arc<Index>>;

/// Ordered by namespace and name, so that files and watches give the same answers. A copy shares
/// all its objects, so a request can keep one while the original follows the cluster.
#[derive(Default)]
pub struct Collection {
    objects: RedBlackTreeMapSync<Id, Arc<Packed>>,
    indexes: Mutex<Indexes>,
}

fn id(namespace: &str, name: &str) -> String {
    [namespace, "\0", name].concat()
}

fn id_of(object: &Packed) -> Id {
    let [namespace, name] = ["namespace", "name"].map(|key| object.text(&["metadata", key]));
    id(namespace, name).into()
}

impl Collection {
    pub fn insert(&mut self, object: Value) {
        self.put(Arc::new(Packed::new(&object)));
    }

    /// False if it held this very object already.
    pub fn put(&mut self, object: Arc<Packed>) -> bool {
        let id = id_of(&object);
        let earlier = self.objects.get(&id);
        if earlier == Some(&object) {
            return false;
        }
        for index in self.indexes().values_mut().map(Arc::make_mut) {
            earlier.into_iter().for_each(|it| index.remove(&id, it));
            index.add(&id, &object);
        }
        self.objects.insert_mut(id, object);
        true
    }

    /// Removes the object of that namespace and name. False if there is none.
    pub fn remove(&mut self, object: &Packed) -> bool {
        let id = id_of(object);
        let Some(earlier) = self.objects.get(&id) else {
            return false;
        };
        for index in self.indexes().values_mut().map(Arc::make_mut) {
            index.remove(&id, earlier);
        }
        self.objects.remove_mut(&id)
    }

    /// The object that it holds if that is equal, so that a new list takes no memory of its own.
    pub fn shared(&self, object: Arc<Packed>) -> Arc<Packed> {
        let held = self.objects.get(&id_of(&object));
        held.filter(|it| **it == object).cloned().unwrap_or(object)
    }

    /// Built on first use, and kept in step with the collection from then on.
    pub fn view(&self, view: &View) -> Arc<Index> {
        let mut indexes = self.indexes();
        if let Some(built) = indexes.get(view) {
            return built.clone();
        }
        let mut index = Index::new(view);
        self.objects.iter().for_each(|(id, it)| index.add(id, it));
        let built = Arc::new(index);
        indexes.insert(view.clone(), built.clone());
        built
    }

    /// Builds these views, and drops any other.
    pub fn keep_views(&self, views: &HashSet<View>) {
        self.indexes().retain(|view, _| views.contains(view));
        views.iter().for_each(|view| drop(self.view(view)));
    }

    fn indexes(&self) -> MutexGuard<'_, Indexes> {
        self.indexes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The namespace of a cluster-scoped object is empty.
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Value> {
        Some(self.objects.get(id(namespace, name).as_str())?.json())
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Value> {
        self.packed_in(namespace).map(Packed::json)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.packed().map(Packed::json)
    }

    pub fn packed_in(&self, namespace: &str) -> impl Iterator<Item = &Packed> + use<'_> {
        let [first, beyond] = ["\0", "\u{1}"].map(|end| Id::from([namespace, end].concat()));
        let objects = self.objects.range::<Id, _>(first..beyond);
        objects.map(|(_, object)| &**object)
    }

    pub fn packed(&self) -> impl Iterator<Item = &Packed> {
        self.objects.values().map(Arc::as_ref)
    }
}

impl Clone for Collection {
    fn clone(&self) -> Self {
        Self {
            objects: self.objects.clone(),
            indexes: Mutex::new(self.indexes().clone()),
        }
    }
}

impl FromIterator<Value> for Collection {
    fn from_iter<I: IntoIterator<Item = Value>>(objects: I) -> Self {
        let mut collection = Self::default();
        objects
            .into_iter()
            .for_each(|object| collection.insert(object));
        collection
    }
}

#[cfg(test)]
mod tests {
    use holdfast_core::Object;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_namespace_holds_only_its_own_objects() {
        let places = [("", "x"), ("a", "b-c"), ("a", "a"), ("a-b", "c")];
        let objects: Collection = places
            .map(|(namespace, name)| json!({"metadata": {"namespace": namespace, "name": name}}))
            .into_iter()
            .collect();
        let names = |namespace| Vec::from_iter(objects.in_namespace(namespace).map(Object::name));
        assert_eq!(names("a"), ["a", "b-c"]);
        assert_eq!(names(""), ["x"]);
        assert!(objects.get("a-b", "c").is_some() && objects.get("a", "c").is_none());
    }
}
