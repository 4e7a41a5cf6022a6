//! The rules and selectors that pick requests.

use std::collections::HashSet;

use crate::validation::{Errors, Field, names, selector};

pub const OPERATIONS: [&str; 5] = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];

pub fn failure_policy(parent: Field, errors: &mut Errors) {
    errors.one_of(parent.at("failurePolicy"), &["Fail", "Ignore"]);
}

/// What a webhook and a policy's or binding's match have in common.
pub fn selectors(parent: Field, errors: &mut Errors) {
    errors.one_of(parent.at("matchPolicy"), &["Equivalent", "Exact"]);
    selector::label_selector(parent.at("namespaceSelector"), errors);
    selector::label_selector(parent.at("objectSelector"), errors);
}

/// `operations` are those that the rules may name to pick a request.
pub fn resources(given: Field, operations: &[&str], errors: &mut Errors) {
    selectors(given, errors);
    for (list, operations) in [
        ("resourceRules", operations),
        ("excludeResourceRules", &OPERATIONS),
    ] {
        for item in given.at(list).items() {
            rule(item, operations, errors);
            errors.unique(item.at("resourceNames").items());
            for name in item.at("resourceNames").items() {
                errors.format(name, names::path_segment);
            }
        }
    }
}

pub fn rule(rule: Field, operations: &[&str], errors: &mut Errors) {
    for (name, everything, plural) in [
        ("operations", "*", "operations"),
        ("apiGroups", "*", "API groups"),
        ("apiVersions", "*", "API versions"),
        ("resources", "*/*", "resources"),
    ] {
        let list = rule.at(name);
        errors.require(list);
        if list.len() > 1 && list.texts().any(|it| it == everything) {
            errors.invalid(
                list,
                format!("if '{everything}' is present, must not specify other {plural}"),
            );
        }
    }
    for operation in rule.at("operations").items() {
        errors.one_of(operation, operations);
    }
    for item in rule
        .at("apiVersions")
        .items()
        .chain(rule.at("resources").items())
    {
        errors.require(item);
    }
    covered_resources(rule.at("resources"), errors);
    errors.one_of(rule.at("scope"), &["*", "Cluster", "Namespaced"]);
}

/// The server looks only backwards for a wildcard, and for a bare `*` only at the last plain resource.
fn covered_resources(list: Field, errors: &mut Errors) {
    let mut earlier = HashSet::new();
    for item in list.items() {
        let Some((resource, subresource)) = item.text().split_once('/') else {
            continue;
        };
        for wildcard in [(resource, "*"), ("*", subresource)]
            .iter()
            .filter(|it| earlier.contains(*it))
        {
            let ((resource, subresource), given) = (wildcard, item.text());
            errors.invalid(
                item,
                format!("if '{resource}/{subresource}' is present, must not specify {given}"),
            );
        }
        earlier.insert((resource, subresource));
    }
    let last_plain = list
        .texts()
        .filter(|it| !it.is_empty() && !it.contains('/'))
        .last();
    if last_plain.is_some_and(|it| it != "*") && list.texts().any(|it| it == "*") {
        errors.invalid(
            list,
            "if '*' is present, must not specify other resources without subresources",
        );
    }
}
