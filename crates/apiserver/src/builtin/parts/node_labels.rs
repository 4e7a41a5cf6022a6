//! Warnings about the labels of nodes that newer ones have replaced.

use crate::validation::{Errors, Field, names};

fn deprecation(key: &str) -> Option<&'static str> {
    Some(match key {
        "beta.kubernetes.io/arch" => r#"deprecated since v1.14; use "kubernetes.io/arch" instead"#,
        "beta.kubernetes.io/os" => r#"deprecated since v1.14; use "kubernetes.io/os" instead"#,
        "beta.kubernetes.io/instance-type" => {
            r#"deprecated since v1.17; use "node.kubernetes.io/instance-type" instead"#
        }
        "failure-domain.beta.kubernetes.io/region" => {
            r#"deprecated since v1.17; use "topology.kubernetes.io/region" instead"#
        }
        "failure-domain.beta.kubernetes.io/zone" => {
            r#"deprecated since v1.17; use "topology.kubernetes.io/zone" instead"#
        }
        "app.kubernetes.io/created-by" => "deprecated since v1.9",
        "scheduler.alpha.kubernetes.io/preferAvoidPods" => {
            "deprecated since v1.22; use Taints and Tolerations instead"
        }
        "node-role.kubernetes.io/master" => {
            r#"use "node-role.kubernetes.io/control-plane" instead"#
        }
        _ => return None,
    })
}

pub fn warn_of_labels(labels: Field, errors: &mut Errors) {
    for (key, label) in labels.entries() {
        if let Some(advice) = deprecation(key) {
            errors.warn(label, advice);
        }
    }
}

pub fn warn_of_key(key: Field, errors: &mut Errors) {
    if let Some(advice) = deprecation(key.text()) {
        errors.warn(key, format!("{} is {advice}", key.text()));
    }
}

/// Of a label selector or a node selector's term.
pub fn warn_of_expressions(term: Field, errors: &mut Errors) {
    term.at("matchExpressions")
        .each("key")
        .for_each(|key| warn_of_key(key, errors));
}

pub fn warn_of_preference(term: Field, errors: &mut Errors) {
    warn_of_expressions(term, errors);
    for value in term
        .at("matchExpressions")
        .each("values")
        .flat_map(Field::items)
    {
        for detail in names::label_value(value.text()) {
            errors.warn(value, format!("{} is invalid, {detail}", value.text()));
        }
    }
}
