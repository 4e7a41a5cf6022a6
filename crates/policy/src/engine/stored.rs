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
    let is_read = |object: &Value| sources.iter().any(|it| it.has_kind_of(object));
    let read = objects.into_iter().filter(|it| is_read(it.borrow()));
    let stored = |object: &Value| as_stored(set, object, &describe(set, object).1);
    Facts::from_packed(&sources, read.map(|it| stored(it.borrow())))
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
