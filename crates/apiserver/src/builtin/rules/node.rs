//! Node.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::{resources, scheduling};
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field, names, network};

pub struct Node;

/// `podCIDR` is the older name of the first of `podCIDRs`, and wins if they differ.
pub fn pair_pod_ranges(spec: &mut Value) {
    let first = spec["podCIDRs"].get(0);
    if let Some(range) = spec.get("podCIDR").or(first).cloned() {
        if first != Some(&range) {
            spec.set("podCIDRs", [range.clone()]);
        }
        spec.set("podCIDR", range);
    }
}

impl Rules for Node {
    fn complete(&self, node: &mut Value, old: Option<&Value>, _: &Release) {
        if old.is_none_or(|old| old["spec"].get("configSource").is_none()) {
            node.within("spec", |spec| drop(spec.unset("configSource")));
        }
    }

    fn validate(&self, node: Field, errors: &mut Errors) {
        let (spec, annotations) = (node.at("spec"), node.at("metadata").at("annotations"));
        taints(spec.at("taints"), errors);
        if let Some(annotated) = annotations
            .key("scheduler.alpha.kubernetes.io/taints")
            .filled()
        {
            errors.embedded(annotated, taints);
        }
        for (name, value) in ["capacity", "allocatable"]
            .into_iter()
            .flat_map(|list| node.at("status").at(list).entries())
        {
            resources::quantity(name, value, errors);
        }
        let ranges = spec.at("podCIDRs");
        for range in ranges.items() {
            network::range(range, range.text(), errors);
        }
        network::one_range_of_each_family(ranges, errors);
    }

    fn warn(&self, node: Field, _: Option<Field>, errors: &mut Errors) {
        let spec = node.at("spec");
        if let Some(id) = spec.at("externalID").filled() {
            errors.warn(id, "this field is deprecated, and is unused by Kubernetes");
        }
        spec.at("podCIDRs")
            .items()
            .for_each(|range| network::warn_of_range(range, errors));
    }
}

fn taints(list: Field, errors: &mut Errors) {
    for taint in list.items() {
        errors.require_format(taint.at("key"), names::qualified);
        errors.format(taint.at("value"), names::label_value);
        errors.require_one_of(taint.at("effect"), scheduling::TAINT_EFFECTS);
    }
    for taint in Errors::repeats(list.items(), |taint| {
        (taint.at("key").text(), taint.at("effect").text())
    }) {
        errors.duplicate_as(
            taint,
            taint.value().clone(),
            "taints must be unique by key and effect pair",
        );
    }
}
