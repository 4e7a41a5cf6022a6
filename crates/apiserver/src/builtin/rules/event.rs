//! Event, in its two groups, which give some of the same fields different names.

use super::Rules;
use crate::release::Release;
use crate::validation::{Errors, Field, names};

pub struct CoreEvent;

/// Of `events.k8s.io`.
pub struct Event;

impl Rules for CoreEvent {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::path_segment(name)
    }

    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, event: Field, errors: &mut Errors) {
        common(
            event,
            ["involvedObject", "reportingComponent", "message"],
            errors,
        );
    }
}

impl Rules for Event {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn validate(&self, event: Field, errors: &mut Errors) {
        common(event, ["regarding", "reportingController", "note"], errors);
        if let Some(series) = event.at("series").present() {
            errors.tolerable("the series", |errors| {
                if series.at("count").int() < 2 {
                    errors.invalid(series.at("count"), "should be at least 2");
                }
                errors.require(series.at("lastObservedTime"));
            });
        }
    }

    fn validate_create(&self, event: Field, errors: &mut Errors) {
        errors.require(event.at("eventTime"));
        errors.require_one_of(event.at("type"), &["Normal", "Warning"]);
        for (_, field) in event.members(&[
            "deprecatedFirstTimestamp",
            "deprecatedLastTimestamp",
            "deprecatedCount",
            "deprecatedSource",
        ]) {
            if !field.is_empty() || field.int() != 0 {
                errors.invalid(field, "needs to be unset");
            }
        }
    }
}

fn common(event: Field, [subject, controller, message]: [&str; 3], errors: &mut Errors) {
    let (own, other) = (
        event.at("metadata").at("namespace").text(),
        event.at(subject).at("namespace"),
    );
    let is_timed = event.at("eventTime").is_set();
    let fits = match other.text() {
        "" => own == "default" || is_timed && own == "kube-system",
        other => is_timed || own == other,
    };
    if !fits {
        errors.invalid(other, "does not match event.namespace");
    }
    if is_timed {
        errors.require_format(event.at(controller), names::qualified);
        errors.at_most_bytes(event.at(message), 1024);
        for name in ["reportingInstance", "action", "reason"] {
            errors.require(event.at(name));
            errors.at_most_bytes(event.at(name), 128);
        }
    }
}
