//! The names of resources, and requests and limits.

use std::collections::HashSet;

use holdfast_core::Quantity;
use serde_json::Value;

use crate::edit::Edit;
use crate::validation::names::{self, Format};
use crate::validation::{Errors, Field, amount};

const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const COUNTED: [&str; 9] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

pub fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

pub fn is_extended(name: &str) -> bool {
    !is_native(name)
        && !name.starts_with("requests.")
        && names::qualified(&format!("requests.{name}")).is_empty()
}

/// Whether a request may be less than its limit.
pub fn can_be_overcommitted(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

pub fn is_standard_for_quota(name: &str) -> bool {
    match name.split_once('.') {
        Some(("requests", name)) => {
            COMPUTE.contains(&name) || name == "storage" || is_huge_pages(name)
        }
        Some(("limits", name)) => COMPUTE.contains(&name),
        _ => COMPUTE.contains(&name) || COUNTED.contains(&name) || is_huge_pages(name),
    }
}

/// A qualified name that has a domain or is one of the standard ones.
pub fn qualified_or(name: &str, is_standard: bool, detail: &str) -> Vec<String> {
    let faults = names::qualified(name);
    match faults.is_empty() && !is_standard && !name.contains('/') {
        true => vec![detail.into()],
        false => faults,
    }
}

pub fn any_resource(name: &str) -> Vec<String> {
    let is_standard = name == "storage" || is_standard_for_quota(name);
    qualified_or(
        name,
        is_standard,
        "must be a standard resource type or fully qualified",
    )
}

pub fn container_resource(name: &str) -> Vec<String> {
    let is_standard = COMPUTE.contains(&name) || is_huge_pages(name);
    let faults = qualified_or(
        name,
        is_standard,
        "must be a standard resource for containers",
    );
    match faults.is_empty() && !is_native(name) && !is_extended(name) {
        true => vec!["doesn't follow extended resource name standard".into()],
        false => faults,
    }
}

/// The server keeps a resource's amount to a thousandth.
pub fn round_up(requirements: &mut Value) {
    for value in requirements.values_mut().flat_map(Edit::values_mut) {
        let is_finer = value
            .as_str()
            .is_some_and(|text| text.ends_with(['u', 'n']));
        if is_finer && let Some(exact) = amount::of(Field::root(value)) {
            let thousandths = exact.approximate() * 1000.0;
            if let Ok(rounded) = Quantity::parse(&format!(
                "{}m",
                thousandths.abs().ceil().copysign(thousandths)
            )) {
                *value = rounded.canonical().into();
            }
        }
    }
}

pub fn quantity(name: &str, value: Field, errors: &mut Errors) {
    amount::non_negative(value, errors);
    if (COUNTED.contains(&name) || is_extended(name)) && amount::is_fractional(value) {
        errors.invalid(value, "must be an integer");
    }
}

fn amounts(list: Field, name_format: Format, errors: &mut Errors) {
    for (name, value) in list.entries() {
        errors.format_of(value, name, name_format);
        quantity(name, value, errors);
        if let Some(size) = name.strip_prefix("hugepages-")
            && !is_in_pages(value, size)
        {
            errors.tolerable("whole pages", |errors| {
                errors.invalid(
                    value,
                    format!(
                        "{} is not positive integer multiple of {name}",
                        value.text()
                    ),
                );
            });
        }
    }
}

fn is_in_pages(value: Field, size: &str) -> bool {
    let page = Quantity::parse(size)
        .ok()
        .filter(|page| page.approximate() > 0.0 && page.approximate().fract() == 0.0);
    page.zip(amount::of(value))
        .is_some_and(|(page, value)| amount::whole(&value) % amount::whole(&page) == 0)
}

fn huge_pages_need_company(holder: Field, lists: &[Field], errors: &mut Errors) {
    let has = |wanted: fn(&str) -> bool| {
        lists
            .iter()
            .flat_map(|list| list.entries())
            .any(|(name, _)| wanted(name))
    };
    if has(is_huge_pages) && !has(|name| matches!(name, "cpu" | "memory")) {
        errors.forbidden(holder, "HugePages require cpu or memory");
    }
}

pub fn overhead(list: Field, errors: &mut Errors) {
    amounts(list, container_resource, errors);
    huge_pages_need_company(list, &[list], errors);
}

pub fn requirements(resources: Field, name_format: Format, errors: &mut Errors) {
    let (requests, limits) = (resources.at("requests"), resources.at("limits"));
    amounts(limits, name_format, errors);
    amounts(requests, name_format, errors);
    huge_pages_need_company(resources, &[requests, limits], errors);
    for (name, request) in requests.entries() {
        let limit = limits.key(name);
        if can_be_overcommitted(name) {
            if amount::exceeds(request, limit) {
                errors.invalid(
                    request,
                    format!(
                        "must be less than or equal to {name} limit of {}",
                        limit.text()
                    ),
                );
            }
        } else if errors.require_set(limit, "Limit must be set for non overcommitable resources")
            && amount::differs(request, limit)
        {
            errors.invalid(
                request,
                format!("must be equal to {name} limit of {}", limit.text()),
            );
        }
    }
}

/// A container may use a claim whole, or some of its requests, each once.
pub fn claims(claims: Field, declared: &HashSet<&str>, errors: &mut Errors) {
    let (mut used, mut names_used) = (HashSet::new(), HashSet::new());
    for claim in claims.items().filter(|claim| !claim.at("name").is_empty()) {
        let (name, request) = (claim.at("name"), claim.at("request"));
        errors.format(request, names::label);
        let is_again = !names_used.insert(name.text());
        let overlaps = is_again && (request.is_empty() || used.contains(&(name.text(), "")));
        if !used.insert((name.text(), request.text())) || overlaps {
            errors.duplicate(claim);
        }
        if !declared.contains(name.text()) {
            errors.not_found(name, "must be one of the names in pod.spec.resourceClaims");
        }
    }
    claims
        .items()
        .for_each(|claim| errors.require_all(claim, &["name"]));
}
