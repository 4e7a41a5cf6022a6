//! The resources of a whole Pod, and how they bound its containers'.

use std::collections::BTreeMap;

use holdfast_core::Quantity;
use serde_json::Value;

use super::container::is_sidecar;
use super::pod_spec::Pod;
use super::resources::{self, is_huge_pages};
use crate::edit::Edit;
use crate::validation::{Errors, Field, MENTION, amount, names};

fn is_supported(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

fn pod_resource(name: &str) -> Vec<String> {
    let mut faults = names::qualified(name);
    faults.extend(names::faults([(
        !is_supported(name),
        "a Pod's own resources are cpu, memory and hugepages-*",
    )]));
    faults
}

/// The most that the containers take at once. Sidecars run beside all that start after them.
fn peak<'a>(spec: Field<'a>, side: &'a str) -> BTreeMap<&'a str, Quantity> {
    let (mut running, mut peak) = (
        BTreeMap::<_, Quantity>::new(),
        BTreeMap::<_, Quantity>::new(),
    );
    let init = spec
        .at("initContainers")
        .items()
        .map(|it| (it, is_sidecar(it)));
    for (container, stays) in init.chain(spec.at("containers").items().map(|it| (it, true))) {
        for (name, own) in container.at("resources").at(side).entries() {
            let total = amount::of(own).and_then(|own| {
                running
                    .get(name)
                    .map_or(Some(own.clone()), |sum| sum.checked_add(&own))
            });
            let Some(total) = total else { continue };
            if peak.get(name).is_none_or(|most| *most < total) {
                peak.insert(name, total.clone());
            }
            if stays {
                running.insert(name, total);
            }
        }
    }
    peak
}

/// A Pod that has limits of its own requests what its containers do, or else its limits.
pub fn default(spec: &mut Value) {
    let Some(own) = spec
        .get("resources")
        .filter(|own| !Field::root(own).is_empty())
    else {
        return;
    };
    let mut own = own.clone();
    for (name, total) in peak(Field::root(spec), "limits") {
        if is_huge_pages(name) && own["requests"].get(name).is_none() {
            own.within("limits", |limits| limits.fill(name, total.canonical()));
        }
    }
    if let Some(limits) = own.get("limits").cloned() {
        let summed = peak(Field::root(spec), "requests")
            .into_iter()
            .filter(|(name, _)| !is_huge_pages(name));
        let summed = summed.map(|(name, total)| (name, total.canonical()));
        let limits = Field::root(&limits)
            .entries()
            .map(|(name, limit)| (name, limit.text().to_owned()));
        for (name, request) in summed.chain(limits).filter(|(name, _)| is_supported(name)) {
            own.within("requests", |requests| requests.fill(name, request));
        }
    }
    spec.set("resources", own);
}

pub fn validate(pod: &Pod, errors: &mut Errors) {
    let Some(own) = pod.spec.at("resources").present() else {
        return;
    };
    if pod.spec.at("os").at("name").is("windows") {
        return errors.forbidden(own, "may not be set for a windows pod");
    }
    errors.forbid(
        own.at("claims"),
        "claims may not be set for Resources at pod-level",
    );
    resources::claims(own.at("claims"), &pod.claims, errors);
    resources::requirements(own, pod_resource, errors);
    for side in ["requests", "limits"] {
        for (name, total) in peak(pod.spec, side) {
            let bound = own.at(side).key(name);
            if (side == "requests" || is_huge_pages(name))
                && amount::of(bound).is_some_and(|bound| bound < total)
            {
                errors.invalid(
                    bound,
                    format!(
                        "must be greater than or equal to aggregate container {side} of {}",
                        total.canonical()
                    ),
                );
            }
        }
    }
    for (name, limit) in pod
        .spec
        .at("containers")
        .each("resources")
        .flat_map(|it| it.at("limits").entries())
    {
        let bound = own.at("limits").key(name);
        if amount::exceeds(limit, bound) {
            errors.invalid(
                bound,
                format!(
                    "must be greater than or equal to {MENTION}, which is {}",
                    limit.text()
                ),
            );
            errors.mention(limit);
        }
    }
}
