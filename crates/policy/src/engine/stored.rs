//! Objects from files, as rules would find them in a cluster.

use std::collections::BTreeSet;

use holdfast_core::{Decision, Gvk, Object, Request};
use holdfast_facts::Facts;
use serde_json::Value;

use super::describe;
use crate::{FieldPolicy, PolicySet};

/// Rules read stored objects, so each gets the namespace and the defaults that it would have.
pub fn facts_of(set: &PolicySet, objects: impl IntoIterator<Item = Value>) -> Facts {
    let guarded: BTreeSet<_> = set.guards().map(FieldPolicy::guarded_objects).collect();
    let sources: Vec<_> = set.fact_sources().iter().cloned().chain(guarded).collect();
    let is_read = |object: &Value| sources.iter().any(|it| it.has_kind_of(object));
    let stored = |object: Value| {
        let (resource, namespace) = describe(set, &object);
        let mut request = Request {
            kind: Gvk::of(&object),
            object: Some(in_namespace(object, &namespace)),
            resource,
            namespace,
            ..Request::default()
        };
        set.schemas()
            .prepare(&mut request, &mut Decision::default());
        request.object
    };
    let objects = objects.into_iter().filter(is_read).filter_map(stored);
    Facts::from_objects(&sources, objects)
}

pub fn in_namespace(mut object: Value, namespace: &str) -> Value {
    if object.namespace() != namespace
        && let Some(Value::Object(metadata)) = object.get_mut("metadata")
    {
        metadata.insert("namespace".into(), namespace.into());
    }
    object
}
