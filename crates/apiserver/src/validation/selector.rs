//! Labels, annotations, and the selectors of objects and nodes.

use super::{Errors, Field, names};

/// The label of the rule that a selector's values are label values.
pub const VALUES: &str = "selector values";

const ANNOTATION_BYTES: usize = 256 * 1024;

pub fn labels(map: Field, errors: &mut Errors) {
    for (key, value) in map.entries() {
        errors.format_of(value, key, names::qualified);
        errors.format(value, names::label_value);
    }
}

pub fn annotations(map: Field, errors: &mut Errors) {
    let mut bytes = 0;
    for (key, value) in map.entries() {
        errors.format_of(value, key, names::qualified_in_any_case);
        bytes += key.len() + value.len();
    }
    if bytes > ANNOTATION_BYTES {
        errors.too_long(map, ANNOTATION_BYTES);
    }
}

/// The metadata of a template for a claim, which holds labels and annotations alone.
pub fn template_metadata(metadata: Field, errors: &mut Errors) {
    for (name, _) in metadata.entries() {
        match name {
            "labels" => labels(metadata.at(name), errors),
            "annotations" => annotations(metadata.at(name), errors),
            _ => errors.forbid(metadata.at(name), "cannot be set"),
        }
    }
}

pub fn label_selector(selector: Field, errors: &mut Errors) {
    labels(selector.at("matchLabels"), errors);
    for requirement in selector.at("matchExpressions").items() {
        key_and_operator(requirement, errors);
        errors.tolerable(VALUES, |errors| label_values(requirement, errors));
    }
}

fn label_values(requirement: Field, errors: &mut Errors) {
    for value in requirement.at("values").items() {
        errors.format(value, names::label_value);
    }
}

fn key_and_operator(requirement: Field, errors: &mut Errors) {
    let (operator, values) = (requirement.at("operator"), requirement.at("values"));
    errors.require_format(requirement.at("key"), names::qualified);
    match operator.text() {
        "In" | "NotIn" => {
            errors.require_with(
                values,
                "must be specified when `operator` is 'In' or 'NotIn'",
            );
        }
        "Exists" | "DoesNotExist" if values.is_empty() => {}
        "Exists" | "DoesNotExist" => {
            errors.forbidden(
                values,
                "may not be specified when `operator` is 'Exists' or 'DoesNotExist'",
            );
        }
        _ => errors.invalid(operator, "not a valid selector operator"),
    }
}

pub fn is_empty(selector: Field) -> bool {
    selector.at("matchLabels").is_empty() && selector.at("matchExpressions").is_empty()
}

/// Whether a valid selector picks what has the labels. One that is not set picks nothing.
pub fn matches<'a>(selector: Field<'a>, label: impl Fn(&'a str) -> Option<&'a str>) -> bool {
    let holds = |requirement: Field<'a>| {
        let value = label(requirement.at("key").text());
        let is_listed = || requirement.at("values").texts().any(|it| Some(it) == value);
        match requirement.at("operator").text() {
            "In" => is_listed(),
            "NotIn" => !is_listed(),
            "Exists" => value.is_some(),
            _ => value.is_none(),
        }
    };
    selector.is_set()
        && selector
            .at("matchLabels")
            .entries()
            .all(|(key, value)| label(key) == Some(value.text()))
        && selector.at("matchExpressions").items().all(holds)
}

pub fn node_selector(selector: Field, errors: &mut Errors) {
    let terms = selector.at("nodeSelectorTerms");
    errors.require_with(terms, "must have at least one node selector term");
    for term in terms.items() {
        node_term(term, errors);
        for requirement in term.at("matchExpressions").items() {
            errors.tolerable("node selector values", |errors| {
                label_values(requirement, errors)
            });
        }
    }
}

/// A term but for the format of its values, which a preference may break.
pub fn node_term(term: Field, errors: &mut Errors) {
    for requirement in term.at("matchExpressions").items() {
        if !matches!(requirement.at("operator").text(), "Gt" | "Lt") {
            key_and_operator(requirement, errors);
            continue;
        }
        errors.require_format(requirement.at("key"), names::qualified);
        if requirement.at("values").len() != 1 {
            errors.required(
                requirement.at("values"),
                "must be specified single value when `operator` is 'Lt' or 'Gt'",
            );
        }
    }
    for requirement in term.at("matchFields").items() {
        let [key, operator, values] =
            ["key", "operator", "values"].map(|name| requirement.at(name));
        if !matches!(operator.text(), "In" | "NotIn") {
            errors.invalid(operator, "not a valid selector operator");
        } else if values.len() != 1 {
            errors.required(
                values,
                "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
            );
        }
        match key.is("metadata.name") {
            true => values
                .items()
                .for_each(|name| errors.format(name, names::subdomain)),
            false => errors.invalid(key, "not a valid field selector key"),
        }
    }
}
