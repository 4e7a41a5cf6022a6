//! Two more renders of a chart that calls `lookup`, which show what hangs on the cluster.

use std::collections::HashMap;
use std::sync::Arc;

use holdfast_core::Identity;
use holdfast_source::Content;

use super::assume::{self, Assumption};
use crate::root::Object;
use crate::tools::{Job, Tools};
use crate::unknown;

/// One of them takes another branch than the plain render, whichever that took.
const ASSUMPTIONS: [Assumption; 2] = [
    Assumption {
        holds: true,
        word: "hfvarfound",
    },
    Assumption {
        holds: false,
        word: "hfvarlacked",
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

/// Marks the fields that differ in some render. An object that is in all is certain in its other fields.
pub fn mark_differences(objects: &mut [Object], renders: &[Vec<Object>]) {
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
    }
}
