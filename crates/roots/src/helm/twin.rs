//! A second render of one chart, in which all that is not known differs. So does what comes of it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use holdfast_core::{Identity, Object as _};
use holdfast_source::Content;
use holdfast_yaml as yaml;
use regex::{Captures, Regex};

use super::{Habits, Release};
use crate::root::Object;
use crate::tools::{Clock, Job};
use crate::unknown::{self, has_stand_in, pattern, with_other_values};
use crate::values::rewrite_texts;

/// The job at another time, with other values for the unknown ones, and perhaps as an upgrade.
pub fn of(mut job: Job, is_upgrade: bool) -> Job {
    // No flag sets the revision, and with `--is-upgrade` many charts ask for their old passwords.
    static HISTORY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[$\w.]*\.Release\.(Revision|IsInstall)\b"));
    for (path, content) in &mut job.files {
        let text = content.text();
        *content = if path.starts_with("values") && has_stand_in(&text) {
            let mut values = yaml::parse_value(&text).unwrap_or_default();
            rewrite_texts(&mut values, &mut |it| {
                has_stand_in(it).then(|| with_other_values(it))
            });
            Release::values_file(&values)
        } else if is_upgrade && HISTORY.is_match(&text) {
            let later = |found: &Captures| {
                if &found[1] == "Revision" {
                    "2"
                } else {
                    "false"
                }
            };
            Content::new(HISTORY.replace_all(&text, later).as_bytes())
        } else {
            continue;
        };
    }
    job.args
        .iter_mut()
        .for_each(|it| *it = with_other_values(it));
    // Random values alone would leave it the same job, which is run only once.
    job.files.insert("twin".into(), Content::new(""));
    if job.clock == Clock::Read {
        job.clock = Clock::Shifted;
    }
    job
}

pub fn mark_differences(objects: &mut [Object], twins: &[Object], is_upgrade: bool) {
    let is_aligned = objects.len() == twins.len()
        && (objects.iter().zip(twins)).all(|(a, b)| a.value().kind() == b.value().kind());
    let by_identity: HashMap<_, _> = twins
        .iter()
        .map(|it| (Identity::of(it.value()), it))
        .collect();
    for (index, object) in objects.iter_mut().enumerate() {
        let value = &object.document.value;
        let namesake = by_identity.get(&Identity::of(value)).copied();
        let Some(twin) = namesake.or(twins.get(index).filter(|_| is_aligned)) else {
            object.marks.create_only |= is_upgrade && !has_stand_in(value.name());
            continue;
        };
        // With a new name each time, it is a new object each time.
        object.marks.hook = value.name() != twin.value().name() && !has_stand_in(value.name());
        unknown::mark_differences(object, twin);
    }
}

/// The objects of another render that `known` lacks.
pub fn new_among(
    others: impl IntoIterator<Item = Object>,
    known: &[Object],
    habits: &Habits,
) -> Vec<Object> {
    let known: HashSet<_> = known.iter().map(|it| Identity::of(it.value())).collect();
    // What differs from run to run is not told apart here, so only a hook is sure to be new.
    let is_steady = |it: &Object| {
        !(habits.is_random || habits.reads_clock) || it.value().annotation("helm.sh/hook").is_some()
    };
    let is_new = |it: &Object| !known.contains(&Identity::of(it.value())) && is_steady(it);
    others.into_iter().filter(is_new).collect()
}
