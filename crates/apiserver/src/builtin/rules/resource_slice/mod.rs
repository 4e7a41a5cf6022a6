//! ResourceSlice.

use holdfast_core::KubeVersion;
use serde_json::Value;

use super::Rules;
use crate::builtin::parts::gated::Feature;
use crate::builtin::parts::{devices, gated};
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field, names, selector};

mod capacity;

pub struct ResourceSlice;

const FEATURES: &[Feature] = &[
    Feature(Gate::DRADeviceTaints, &[&["spec", "devices", "taints"]]),
    Feature(
        Gate::DRAPartitionableDevices,
        &[
            &["spec", "sharedCounters|perDeviceNodeSelection"],
            &[
                "spec",
                "devices",
                "consumesCounters|nodeName|nodeSelector|allNodes",
            ],
        ],
    ),
    Feature(
        Gate::DRADeviceBindingConditions,
        &[&[
            "spec",
            "devices",
            "bindingConditions|bindingFailureConditions|bindsToNode",
        ]],
    ),
    Feature(
        Gate::DRAConsumableCapacity,
        &[
            &["spec", "devices", "allowMultipleAllocations"],
            &["spec", "devices", "capacity", "*", "requestPolicy"],
        ],
    ),
    Feature(
        Gate::DRAListTypeAttributes,
        &[&[
            "spec",
            "devices",
            "attributes",
            "*",
            "bools|ints|strings|versions",
        ]],
    ),
    Feature(
        Gate::DRANodeAllocatableResources,
        &[&[
            "spec",
            "devices",
            "nodeAllocatableResourceMappings|nodeAllocatableResources",
        ]],
    ),
];
const PLACEMENTS: &[&str] = &[
    "nodeName",
    "nodeSelector",
    "allNodes",
    "perDeviceNodeSelection",
];

impl Rules for ResourceSlice {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, slice: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, slice, old, release);
    }

    fn validate(&self, slice: Field, errors: &mut Errors) {
        let spec = slice.at("spec");
        let [pool, list, counter_sets] =
            ["pool", "devices", "sharedCounters"].map(|name| spec.at(name));
        errors.require_format(spec.at("driver"), names::driver);
        errors.require_format(pool.at("name"), devices::pool_name);
        errors.require_positive(pool.at("resourceSliceCount"));
        errors.non_negative(pool.at("generation"));
        placement(
            spec,
            "`nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection`",
            errors,
        );
        let terms = spec.at("nodeSelector").at("nodeSelectorTerms");
        if terms.len() > 1 {
            errors.invalid(terms, "must have exactly one node selector term");
        }

        let is_advanced = list
            .items()
            .any(|it| it.members(&["taints", "consumesCounters"]).next().is_some());
        errors.at_most_items(list, if is_advanced { 64 } else { 128 });
        errors.unique(list.each("name"));
        list.items()
            .for_each(|it| device(it, spec.at("perDeviceNodeSelection").is_true(), errors));
        counters(counter_sets, "name", 8, errors);
        if counter_sets.is_set() && list.is_set() && errors.since(KubeVersion::V1_35) {
            errors.invalid_unquoted(spec, "only one of `sharedCounters` or `devices` is allowed");
        }
    }

    fn warn(&self, slice: Field, _: Option<Field>, errors: &mut Errors) {
        let driver = slice.at("spec").at("driver");
        if driver.text().contains(char::is_uppercase) && errors.since(KubeVersion::V1_35) {
            errors.warn(
                driver,
                format!(
                    "driver names should be lowercase; {} contains uppercase characters",
                    driver.value()
                ),
            );
        }
    }
}

/// The nodes from which a slice's devices, or one of them, can be reached.
fn placement(holder: Field, choices: &str, errors: &mut Errors) {
    let chosen = holder.members(PLACEMENTS).filter(|&(name, field)| {
        match name {
            "nodeName" => errors.require_format(field, names::subdomain),
            "nodeSelector" => selector::node_selector(field, errors),
            _ if field.is_false() => errors.invalid(field, "must be either unset or set to true"),
            _ => {}
        }
        !field.is_false()
    });
    match chosen.count() {
        0 => errors.required(holder, format!("exactly one of {choices} is required")),
        1 => {}
        _ => errors.invalid_unquoted(
            holder,
            format!("exactly one of {choices} is required, but multiple fields are set"),
        ),
    }
}

fn device(device: Field, places_itself: bool, errors: &mut Errors) {
    let (attributes, capacities) = (device.at("attributes"), device.at("capacity"));
    errors.require_format(device.at("name"), names::label);
    if attributes.len() + capacities.len() > devices::MOST_ITEMS {
        errors.invalid_unquoted(
            device,
            "the total number of attributes and capacities must not exceed 32",
        );
    }
    for (name, entry) in attributes.entries().chain(capacities.entries()) {
        errors.format_of(entry, name, devices::attribute_name);
    }
    attributes
        .entries()
        .for_each(|(_, it)| attribute(it, errors));
    capacities.entries().for_each(|(_, it)| {
        capacity::validate(it, device.at("allowMultipleAllocations").is_true(), errors)
    });
    errors.at_most_items(device.at("taints"), 16);
    device
        .at("taints")
        .items()
        .for_each(|taint| devices::taint(taint, errors));
    counters(device.at("consumesCounters"), "counterSet", 2, errors);
    if places_itself {
        placement(device, "`nodeName`, `nodeSelector`, or `allNodes`", errors);
    } else if let Some((_, field)) = device.members(PLACEMENTS).next() {
        errors.invalid(
            field,
            "can only be set if `perDeviceNodeSelection` is set to true in the ResourceSlice spec",
        );
    }
    binding_conditions(device, errors);
}

fn attribute(attribute: Field, errors: &mut Errors) {
    if attribute.len() != 1 {
        errors.invalid(attribute, "exactly one value must be specified");
    }
    errors.at_most_bytes(attribute.at("string"), 64);
    errors.at_most_bytes(attribute.at("version"), 64);
    errors.format(attribute.at("version"), semantic_version);
}

fn semantic_version(text: &str) -> Vec<String> {
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let is_digits = |part: &str| part.chars().all(|c| c.is_ascii_digit());
    let is_unpadded =
        |part: &str| is_word(part) && !(is_digits(part) && part.len() > 1 && part.starts_with('0'));
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    let (core, preview) = text.split_once('-').unwrap_or((text, "0"));
    let is_valid = core.split('.').count() == 3
        && core
            .split('.')
            .all(|part| is_digits(part) && is_unpadded(part))
        && preview.split('.').all(is_unpadded)
        && build.split('.').all(is_word);
    names::faults([(
        !is_valid,
        "must be a string compatible with semver.org spec 2.0.0",
    )])
}

fn counters(sets: Field, key: &str, most: usize, errors: &mut Errors) {
    errors.at_most_items(sets, most);
    errors.unique(sets.each(key));
    for set in sets.items() {
        let counters = set.at("counters");
        errors.require_format(set.at(key), names::label);
        errors.require(counters);
        errors.at_most_items(counters, devices::MOST_ITEMS);
        counters
            .entries()
            .for_each(|(name, counter)| errors.format_of(counter, name, names::label));
    }
}

fn binding_conditions(device: Field, errors: &mut Errors) {
    let lists = [
        device.at("bindingConditions"),
        device.at("bindingFailureConditions"),
    ];
    if lists.iter().all(|list| list.is_empty()) {
        return;
    }
    errors.unique(lists.iter().flat_map(|list| list.items()));
    for list in lists {
        errors.require_with(
            list,
            "bindingConditions and bindingFailureConditions are used together",
        );
        errors.at_most_items(list, 4);
        list.items()
            .for_each(|condition| errors.format(condition, names::qualified));
    }
}
