//! The `devices` of a ResourceClaim, or of a template for one.

use std::collections::HashSet;

use holdfast_core::KubeVersion;
use serde_json::Value;

use super::devices::{self, MOST_ITEMS};
use super::gated::{self, Feature};
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field, names};

const REQUESTS: &str = "exactly|firstAvailable";

pub fn default_request(request: &mut Value) {
    if request["allocationMode"] == "ExactCount" {
        request.fill("count", 1);
    }
}

/// `pointer` leads from the object to its `devices`.
pub fn drop_gated(pointer: &str, object: &mut Value, old: Option<&Value>, release: &Release) {
    // Until 1.35 the server forgets to drop tolerations and distinct attributes.
    let features: &[Feature] = match release.version() >= KubeVersion::V1_35 {
        true => &[
            Feature(
                Gate::DRAConsumableCapacity,
                &[
                    &["requests", REQUESTS, "capacity"],
                    &["constraints", "distinctAttribute"],
                ],
            ),
            Feature(
                Gate::DRADeviceTaints,
                &[&["requests", REQUESTS, "tolerations"]],
            ),
            Feature(
                Gate::DRADerivedAttributes,
                &[&["requests", REQUESTS, "derivedAttributes"]],
            ),
        ],
        false => &[Feature(
            Gate::DRAConsumableCapacity,
            &[&["requests", REQUESTS, "capacity"]],
        )],
    };
    if let Some(devices) = object.pointer_mut(pointer) {
        gated::drop_fields(
            features,
            devices,
            old.and_then(|old| old.pointer(pointer)),
            release,
        );
    }
}

pub fn validate(claim: Field, errors: &mut Errors) {
    let [requests, constraints, config] =
        ["requests", "constraints", "config"].map(|name| claim.at(name));
    named_requests(requests, MOST_ITEMS, errors);
    let mut known = HashSet::new();
    for request in requests.items() {
        let (name, alternatives) = (request.at("name").text(), request.at("firstAvailable"));
        known.insert((name, None));
        known.extend(alternatives.each("name").map(|it| (name, Some(it.text()))));
        match (request.at("exactly").present(), alternatives.is_empty()) {
            (Some(exactly), true) => demand(exactly, errors),
            (None, false) => {
                named_requests(alternatives, 8, errors);
                alternatives.items().for_each(|it| demand(it, errors));
            }
            (None, true) => errors.required(request, "exactly one of `exactly` or `firstAvailable` is required"),
            _ => errors.invalid_unquoted(request, "exactly one of `exactly` or `firstAvailable` is required, but multiple fields are set"),
        }
    }
    for references in constraints.each("requests").chain(config.each("requests")) {
        errors.at_most_items(references, MOST_ITEMS);
        errors.unique(references.items());
        for reference in references.items() {
            let parts = reference
                .text()
                .split_once('/')
                .map_or((reference.text(), None), |(name, sub)| (name, Some(sub)));
            if !known.contains(&parts) {
                errors.invalid(reference, "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'");
            }
        }
    }
    errors.at_most_items(constraints, MOST_ITEMS);
    for constraint in constraints.items() {
        let matched = constraint.at("matchAttribute");
        errors.require_format(
            matched
                .present()
                .or(constraint.at("distinctAttribute").present())
                .unwrap_or(matched),
            attribute_with_domain,
        );
    }
    devices::configurations(config, errors);
}

fn attribute_with_domain(name: &str) -> Vec<String> {
    [
        devices::attribute_name(name),
        names::faults([(!name.contains('/'), "must include a domain")]),
    ]
    .concat()
}

fn named_requests(list: Field, most: usize, errors: &mut Errors) {
    errors.at_most_items(list, most);
    errors.unique(list.each("name"));
    list.each("name")
        .for_each(|name| errors.require_format(name, names::label));
}

fn demand(demand: Field, errors: &mut Errors) {
    let (mode, count) = (demand.at("allocationMode"), demand.at("count"));
    errors.require_format(demand.at("deviceClassName"), names::subdomain);
    devices::selectors(demand.at("selectors"), errors);
    match mode.text() {
        "All" if count.int() == 0 => {}
        "All" => errors.invalid(count, "must not be specified when allocationMode is 'All'"),
        "ExactCount" => errors.require_positive(count),
        _ => errors.unsupported(mode, &["All", "ExactCount"]),
    }
    for toleration in demand.at("tolerations").items() {
        let (operator, value) = (toleration.at("operator"), toleration.at("value"));
        errors.format(toleration.at("key"), names::qualified);
        errors.require_one_of(operator, &["Equal", "Exists"]);
        errors.format(value, names::label_value);
        if operator.is("Exists") && !value.is_empty() {
            errors.invalid(value, "must be empty for operator `Exists`");
        }
        let effects = if errors.since(KubeVersion::V1_35) {
            devices::EFFECTS
        } else {
            &["NoExecute", "NoSchedule"]
        };
        errors.one_of(toleration.at("effect"), effects);
    }
}
