//! Other objects that rules read, as one snapshot for files and watches alike.

mod collection;
mod packed;
mod view;

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet};
use serde_json::Value;

pub use collection::Collection;
pub use packed::Packed;
pub use view::{Index, View};

use holdfast_core::{Gvk, Object, Selector};

/// A set of objects that some rule reads: one list or watch on a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FactSource {
    pub kind: Gvk,
    /// The plural, for watches and RBAC.
    pub resource: String,
    /// `None` is every namespace.
    pub namespace: Option<String>,
    pub selector: Selector,
}

impl FactSource {
    pub fn namespaces() -> Self {
        Self {
            kind: Gvk::new("v1", "Namespace"),
            resource: "namespaces".into(),
            ..Self::default()
        }
    }

    fn selects(&self, object: &Packed) -> bool {
        let labels = || object.unpack_at(["metadata", "labels"]);
        self.namespace
            .as_ref()
            .is_none_or(|namespace| namespace == object.text(&["metadata", "namespace"]))
            && (self.selector.is_empty() || self.selector.matches(labels().as_object()))
    }

    /// Cheap, so that it can be asked of every checked object.
    pub fn has_kind_of(&self, object: &Value) -> bool {
        self.has_kind(object.api_version(), object.kind())
    }

    fn has_kind(&self, api_version: &str, kind: &str) -> bool {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        self.kind.kind == kind && self.kind.group == group
    }
}

#[derive(Clone, Default)]
pub struct Facts {
    known: HashMap<FactSource, Arc<Collection>>,
    unreadable: HashSet<FactSource>,
}

impl Facts {
    /// A source is known once any object of its kind is given. Of two objects of one name, the later wins.
    pub fn from_packed(sources: &[FactSource], objects: impl Iterator<Item = Arc<Packed>>) -> Self {
        let mut known: HashMap<&FactSource, Collection> = HashMap::new();
        for object in objects {
            let (api_version, kind) = (object.text(&["apiVersion"]), object.text(&["kind"]));
            for source in sources.iter().filter(|it| it.has_kind(api_version, kind)) {
                let collection = known.entry(source).or_default();
                if source.selects(&object) {
                    collection.put(object.clone());
                }
            }
        }
        let known = known
            .into_iter()
            .map(|(source, it)| (source.clone(), Arc::new(it)));
        Self {
            known: known.collect(),
            ..Self::default()
        }
    }

    /// Makes the source known, even if it holds nothing.
    pub fn set(&mut self, source: FactSource, collection: impl Into<Arc<Collection>>) {
        self.known.insert(source, collection.into());
    }

    /// As they will be once the namespace is emptied.
    pub fn without_namespace(&self, namespace: &str) -> Self {
        let mut facts = self.clone();
        for (source, all) in &self.known {
            let mut rest = Collection::clone(all);
            all.packed_in(namespace).for_each(|it| _ = rest.remove(it));
            facts.set(source.clone(), rest);
        }
        facts
    }

    /// The cluster may well hold such objects, so they must not be taken for missing.
    pub fn set_unreadable(&mut self, source: FactSource) {
        self.unreadable.insert(source);
    }

    pub fn is_unreadable(&self, source: &FactSource) -> bool {
        self.unreadable.contains(source)
    }

    /// `None` is "not known"; an object that a known collection lacks is absent.
    pub fn get(&self, source: &FactSource) -> Option<&Collection> {
        self.known.get(source).map(Arc::as_ref)
    }
}
