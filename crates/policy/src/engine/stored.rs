//! Objects from files, as rules would find them in a cluster.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::sync::Arc;

use holdfast_core::{Decision, Gvk, Object, Request};
use holdfast_facts::{FactSource, Facts, Packed};
use serde_json::Value;

use super::describe;
use crate::{FieldPolicy, PolicySet};

pub fn facts_of(set: &PolicySet, objects: impl IntoIterator<Item = impl Borrow<Value>>) -> Facts {
    let sources = stored_sources(set);
    Facts::from_packed(&sources, stored_among(set, &sources, objects))
}

/// Those of the sources' kinds, as they would be stored.
pub fn stored_among(
    set: &PolicySet,
    sources: &[FactSource],
    objects: impl IntoIterator<Item = impl Borrow<Value>>,
) -> impl Iterator<Item = Arc<Packed>> {
    objects.into_iter().filter_map(|object| {
        let object = object.borrow();
        let is_read = sources.iter().any(|it| it.has_kind_of(object));
        is_read.then(|| as_stored(set, object, &describe(set, object).1))
    })
}

/// What rules read, and what cascades may reach.
pub fn stored_sources(set: &PolicySet) -> Vec<FactSource> {
    let guarded: BTreeSet<_> = set.guards().map(FieldPolicy::guarded_objects).collect();
    set.fact_sources().iter().cloned().chain(guarded).collect()
}

/// Rules read stored objects, so it gets its namespace and the defaults that it would have.
pub fn as_stored(set: &PolicySet, object: &Value, namespace: &str) -> Arc<Packed> {
    let kind = Gvk::of(object);
    if object.namespace() == namespace && !set.schemas().has_schema(&kind) {
        return Arc::new(Packed::new(object));
    }
    let mut object = object.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        match namespace {
            "" => metadata.remove("namespace"),
            _ => metadata.insert("namespace".into(), namespace.into()),
        };
    }
    let mut request = Request {
        kind,
        object: Some(object),
        namespace: namespace.into(),
        ..Request::default()
    };
    set.schemas()
        .prepare(&mut request, &mut Decision::default());
    Arc::new(Packed::new(&request.object.unwrap_or_default()))
}
