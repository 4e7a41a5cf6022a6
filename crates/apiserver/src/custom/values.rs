//! Validation against the OpenAPI schema. The faults of an unchanged value are forgiven.

use std::fmt::Arguments;

use holdfast_core::FieldPath;
use serde_json::{Map, Value};

use super::correlate::{EarlierItems, unchanged};
use super::node::{Additional, Bounds, Node};
use super::scalars;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;
use crate::release::Release;

/// Messages are worded from `place`, as the server words those of a write to `/status`.
pub fn validate(
    node: &Node,
    value: &Value,
    old: Option<&Value>,
    place: &Place,
    release: &Release,
    faults: &mut Vec<FieldError>,
) {
    let unsaid = place.path().0.len();
    check(
        node,
        &Subject {
            value,
            old,
            place,
            unsaid,
            release,
        },
        faults,
    );
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub value: &'a Value,
    old: Option<&'a Value>,
    pub place: &'a Place<'a>,
    pub release: &'a Release,
    /// How many leading steps a message leaves out.
    unsaid: usize,
}

impl Subject<'_> {
    pub fn name(&self) -> FieldPath {
        FieldPath(self.place.path().0.into_iter().skip(self.unsaid).collect())
    }

    pub fn says(&self, complaint: Arguments) -> String {
        format!("{} in body {complaint}", self.name())
    }

    pub fn invalid(&self, complaint: Arguments) -> FieldError {
        FieldError::invalid(self.place, self.value, self.says(complaint))
    }

    fn fails_junctor(&self, complaint: &str) -> FieldError {
        let detail = format!("{:?} {complaint}", self.name().to_string());
        FieldError::invalid(self.place, &"".into(), detail)
    }
}

/// How many of its checks a value went through. Of several failing alternatives the server
/// explains the one that got furthest, so the steps are counted as it counts them.
type Progress = usize;

fn check(node: &Node, subject: &Subject, faults: &mut Vec<FieldError>) -> Progress {
    let before = faults.len();
    let progress = check_afresh(node, subject, faults);
    if faults.len() > before
        && subject
            .old
            .is_some_and(|old| unchanged(node, subject.value, old))
    {
        faults.truncate(before);
        return 0;
    }
    progress
}

fn check_afresh(node: &Node, subject: &Subject, faults: &mut Vec<FieldError>) -> Progress {
    let type_fault = scalars::type_fault(node, subject);
    let typed = Progress::from(type_fault.is_none());
    faults.extend(type_fault);
    if subject.value.is_null() {
        faults.extend(scalars::enum_fault(node, subject));
        return typed;
    }
    let has_type = !node.type_name.is_empty() || node.int_or_string || node.format.is_some();
    let mut progress =
        4 + Progress::from(has_type) * (1 + typed) + check_junctors(node, subject, faults);
    match subject.value {
        Value::String(text) => {
            faults.extend(scalars::string_fault(node, text, subject));
            faults.extend(scalars::format_fault(node, text, subject));
            progress += 1 + Progress::from(node.format.is_some());
        }
        Value::Number(_) => {
            faults.extend(scalars::range_faults(node, subject));
            faults.extend(scalars::number_faults(node, subject));
            progress += 2;
        }
        Value::Array(items) => progress += 2 + check_items(node, items, subject, faults),
        Value::Object(members) => progress += 1 + check_members(node, members, subject, faults),
        Value::Null | Value::Bool(_) => {}
    }
    faults.extend(scalars::enum_fault(node, subject));
    progress
}

fn check_items(
    node: &Node,
    items: &[Value],
    subject: &Subject,
    faults: &mut Vec<FieldError>,
) -> Progress {
    let mut progress = 0;
    if let Some(item_node) = &node.items {
        let earlier = EarlierItems::new(node, subject.old);
        for (index, value) in items.iter().enumerate() {
            let (old, place) = (earlier.find(value), &subject.place.index(index));
            progress += check(
                item_node,
                &Subject {
                    value,
                    old,
                    place,
                    ..*subject
                },
                faults,
            );
        }
    }
    check_count(&node.item_count, items.len(), "items", subject, faults);
    progress
}

fn check_members(
    node: &Node,
    members: &Map<String, Value>,
    subject: &Subject,
    faults: &mut Vec<FieldError>,
) -> Progress {
    check_count(
        &node.property_count,
        members.len(),
        "properties",
        subject,
        faults,
    );
    let mut progress = 0;
    for (name, value) in members {
        let (old, place) = (
            subject.old.and_then(|old| old.get(name)),
            &subject.place.field(name),
        );
        let member = Subject {
            value,
            old,
            place,
            ..*subject
        };
        match node.member(name) {
            Some(node) => progress += check(node, &member, faults),
            None if matches!(node.additional, Additional::Allowed(false)) => {
                let detail = member.says(format_args!("is a forbidden property"));
                faults.push(FieldError::invalid(
                    subject.place,
                    &name.as_str().into(),
                    detail,
                ));
            }
            None => {}
        }
    }
    let missing = node
        .required
        .iter()
        .filter(|name| !members.contains_key(*name));
    faults.extend(missing.map(|name| FieldError::required(&subject.place.field(name), "")));
    progress
}

fn check_count(
    bounds: &Bounds,
    count: usize,
    noun: &str,
    subject: &Subject,
    faults: &mut Vec<FieldError>,
) {
    if let Some(min) = bounds.min.filter(|min| (count as u64) < *min) {
        let detail = subject.says(format_args!("should have at least {min} {noun}"));
        faults.push(FieldError::invalid(subject.place, &count.into(), detail));
    }
    if let Some(max) = bounds.max.filter(|max| count as u64 > *max) {
        let detail = format!(
            "must have at most {max} {}",
            if max == 1 { "item" } else { "items" }
        );
        faults.push(FieldError::new(Reason::TooMany, subject.place, detail).of(&count.into()));
    }
}

struct Attempt {
    faults: Vec<FieldError>,
    progress: Progress,
}

/// Nothing inside an alternative is ratcheted.
fn attempt(node: &Node, subject: &Subject) -> Attempt {
    let mut faults = Vec::new();
    let progress = check_afresh(
        node,
        &Subject {
            old: None,
            ..*subject
        },
        &mut faults,
    );
    Attempt { faults, progress }
}

/// The attempts that passed, and those that failed.
fn attempts(nodes: &[Node], subject: &Subject) -> (Vec<Attempt>, Vec<Attempt>) {
    let all = nodes.iter().map(|node| attempt(node, subject));
    all.partition(|attempt| attempt.faults.is_empty())
}

fn check_junctors(node: &Node, subject: &Subject, faults: &mut Vec<FieldError>) -> Progress {
    let mut progress = 0;
    let mut conclude = |complaint: Option<&str>, explained: Vec<Attempt>| {
        faults.extend(complaint.map(|complaint| subject.fails_junctor(complaint)));
        for attempt in explained {
            progress += attempt.progress;
            faults.extend(attempt.faults);
        }
    };
    let furthest = |failed: Vec<Attempt>| {
        Vec::from_iter(
            failed
                .into_iter()
                .rev()
                .max_by_key(|attempt| attempt.progress),
        )
    };
    if !node.any_of.is_empty() {
        match attempts(&node.any_of, subject) {
            (passed, failed) if passed.is_empty() => {
                conclude(
                    Some("must validate at least one schema (anyOf)"),
                    furthest(failed),
                );
            }
            (passed, _) => conclude(None, passed.into_iter().take(1).collect()),
        }
    }
    if !node.one_of.is_empty() {
        let (passed, failed) = attempts(&node.one_of, subject);
        let complaint =
            |found: &str| format!("must validate one and only one schema (oneOf). Found {found}");
        match passed.len() {
            0 => conclude(Some(&complaint("none valid")), furthest(failed)),
            1 => conclude(None, passed),
            many => conclude(
                Some(&complaint(&format!("{many} valid alternatives"))),
                Vec::new(),
            ),
        }
    }
    let (passed, failed) = attempts(&node.all_of, subject);
    let complaint = match (passed.len(), failed.len()) {
        (_, 0) => None,
        (0, _) => Some("must validate all the schemas (allOf). None validated"),
        _ => Some("must validate all the schemas (allOf)"),
    };
    conclude(complaint, passed.into_iter().chain(failed).collect());
    if node
        .not
        .as_ref()
        .is_some_and(|node| attempt(node, subject).faults.is_empty())
    {
        conclude(Some("must not validate the schema (not)"), Vec::new());
    }
    progress
}
