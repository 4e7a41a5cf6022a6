//! What the controllers of Pods have in common.

use super::pod_spec::{self, Owner};
use super::pod_warnings;
use crate::validation::{Errors, Field, names, selector};

/// Where most workloads have their pod spec.
pub const POD_SPEC: &str = "/spec/template/spec";

/// The spec of a Deployment, ReplicaSet or DaemonSet.
pub fn validate(kind: &str, spec: Field, errors: &mut Errors) {
    counts(spec, errors);
    errors.non_negative(spec.at("revisionHistoryLimit"));
    selects_own_pods(kind, spec, errors);
    pod_spec::template(spec.at("template"), Owner::Template, errors);
    runs_for_ever(kind, spec.at("template").at("spec"), errors);
}

pub fn counts(spec: Field, errors: &mut Errors) {
    errors.non_negative(spec.at("replicas"));
    errors.non_negative(spec.at("minReadySeconds"));
}

pub fn selects_own_pods(kind: &str, spec: Field, errors: &mut Errors) {
    let selector = spec.at("selector");
    if selector.is_set() && selector::is_empty(selector) {
        errors.invalid(
            selector,
            format!("empty selector is invalid for {}", kind.to_lowercase()),
        );
    }
    selects_template(spec, errors);
}

/// Returns whether the selector is well-formed.
pub fn selects_template(spec: Field, errors: &mut Errors) -> bool {
    let (selector, labels) = (
        spec.at("selector"),
        spec.at("template").at("metadata").at("labels"),
    );
    errors.require_set(selector, "");
    let is_valid = errors.passes(|errors| selector::label_selector(selector, errors));
    if is_valid && !selector::matches(selector, |key| labels.value()[key].as_str()) {
        misses_template(labels, errors);
    }
    is_valid
}

pub fn misses_template(labels: Field, errors: &mut Errors) {
    errors.invalid(labels, "`selector` does not match template `labels`");
}

pub fn runs_for_ever(kind: &str, pod: Field, errors: &mut Errors) {
    let policy = pod.at("restartPolicy");
    // Any other text has been refused with the pod spec.
    if matches!(policy.text(), "OnFailure" | "Never") {
        errors.unsupported(policy, &["Always"]);
    }
    if let Some(deadline) = pod.at("activeDeadlineSeconds").present() {
        errors.forbidden(
            deadline,
            format!("activeDeadlineSeconds in {kind} is not Supported"),
        );
    }
}

/// The server repeats its warnings about a template only when the object's generation grows.
pub fn is_new_generation(object: Field, old: Option<Field>) -> bool {
    let generation = |it: Field| it.at("metadata").at("generation").int();
    old.is_none_or(|old| generation(old) != generation(object))
}

pub fn warn_of_name(object: Field, use_of_name: &str, errors: &mut Errors) {
    let name = object.at("metadata").at("name");
    let faults = names::label(name.text());
    if !faults.is_empty() {
        let advice = format!("a DNS label is recommended: [{}]", faults.join(" "));
        errors.warn(
            name,
            format!(
                "this is used in {use_of_name}, which can result in surprising behavior; {advice}"
            ),
        );
    }
}

/// For a kind whose name becomes part of its Pods' names.
pub fn warn(object: Field, old: Option<Field>, template: Field, errors: &mut Errors) {
    if old.is_none() {
        warn_of_name(object, "Pod names and hostnames", errors);
    }
    if is_new_generation(object, old) {
        pod_warnings::template(template, errors);
    }
}
