//! Two more renders of a chart that calls `lookup`, which show what hangs on the cluster.

use std::collections::HashMap;
use std::sync::Arc;

use holdfast_core::{FieldPath, Identity, Object as _, Step};
use holdfast_source::Content;

use super::assume::{self, Assumption};
use super::{Habits, twin};
use crate::root::Object;
use crate::tools::{Job, Tools};
use crate::unknown::{self, has_stand_in};

pub const CONSULTS_CLUSTER: &str =
    "its template calls `lookup`, so the cluster may get something else";

/// One of them takes another branch than the plain render, whichever that took.
const ASSUMPTIONS: [Assumption; 2] = [
    Assumption {
        holds: true,
        word: "hfvarfound",
    },
    Assumption {
        holds: false,
        // So that `int` tells it from the other.
        word: "17",
    },
];

/// Each job with its output, if both succeed.
pub fn render(tools: &Tools, job: &Job) -> Option<Vec<(Job, Arc<str>)>> {
    let render = |assumption| {
        let mut job = job.clone();
        for (path, content) in &mut job.files {
            let text = content.text();
            if path.iter().any(|it| it == "templates") && text.contains("lookup") {
                *content = Content::new(assume::rewrite(&text, assumption)?);
            }
        }
        let output = tools.run(&job).ok()?;
        Some((job, output))
    };
    ASSUMPTIONS.into_iter().map(render).collect()
}

/// Adds the objects that exist only if `lookup` finds something, and marks what hangs on it.
pub fn take_in(objects: &mut Vec<Object>, renders: &[Vec<Object>], habits: &Habits) {
    let found = renders.iter().take(1).flatten();
    let named = found.filter(|it| !has_stand_in(it.value().name()));
    let more = twin::new_among(named.cloned(), objects, habits);
    objects.extend(more.into_iter().map(|object| Object {
        uncertain: Some(CONSULTS_CLUSTER),
        ..object
    }));
    mark_differences(objects, renders);
}

/// An object that is in all renders is certain in the fields that differ in none.
fn mark_differences(objects: &mut [Object], renders: &[Vec<Object>]) {
    let by_identity = |it| (Identity::of(Object::value(it)), it);
    let renders: Vec<HashMap<_, _>> = (renders.iter())
        .map(|objects| objects.iter().map(by_identity).collect())
        .collect();
    for object in objects {
        let identity = Identity::of(object.value());
        let twins: Vec<_> = renders.iter().filter_map(|it| it.get(&identity)).collect();
        if twins.len() == renders.len() {
            object.uncertain = None;
        }
        for twin in twins {
            unknown::mark_differences(object, twin);
        }
        unknown::mark_stand_ins(object);
        // A map with a key that is looked up may have any key.
        let keyed = object.unknown.iter().filter_map(|path| {
            let is_key =
                |it: &Step| matches!(it, Step::Field(name) | Step::Key(name) if has_stand_in(name));
            Some(FieldPath(path.0[..path.0.iter().position(is_key)?].into()))
        });
        let keyed: Vec<_> = keyed.filter(|it| !it.0.is_empty()).collect();
        unknown::add(&mut object.unknown, keyed);
    }
}
