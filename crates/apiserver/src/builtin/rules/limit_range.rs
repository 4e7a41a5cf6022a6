//! LimitRange.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::resources;
use crate::edit::Edit;
use crate::validation::{Errors, Field, amount};

pub struct LimitRange;

/// Pairs of bounds of which the first may not exceed the second, and the one that is at fault if it does.
const ORDER: [(&str, &str, &str); 6] = [
    ("min", "max", "min"),
    ("min", "defaultRequest", "defaultRequest"),
    ("defaultRequest", "max", "defaultRequest"),
    ("defaultRequest", "default", "defaultRequest"),
    ("min", "default", "default"),
    ("default", "max", "default"),
];
const BOUNDS: &[&str] = &[
    "min",
    "max",
    "default",
    "defaultRequest",
    "maxLimitRequestRatio",
];

pub fn default_container_limits(limits: &mut Value) {
    for (from, to) in [
        ("max", "default"),
        ("default", "defaultRequest"),
        ("min", "defaultRequest"),
    ] {
        for (resource, amount) in Field::root(&limits[from].clone()).entries() {
            limits.within(to, |amounts| amounts.fill(resource, amount.value().clone()));
        }
    }
}

impl Rules for LimitRange {
    fn validate(&self, range: Field, errors: &mut Errors) {
        let limits = range.at("spec").at("limits");
        errors.unique(limits.each("type"));
        limits.items().for_each(|it| limit(it, errors));
    }
}

fn limit_type(name: &str) -> Vec<String> {
    let is_standard = matches!(name, "Pod" | "Container" | "PersistentVolumeClaim");
    resources::qualified_or(
        name,
        is_standard,
        "must be a standard limit type or fully qualified",
    )
}

fn limit(limit: Field, errors: &mut Errors) {
    let kind = limit.at("type");
    errors.require_format(kind, limit_type);
    let format = match kind.text() {
        "Pod" | "Container" => resources::container_resource,
        _ => resources::any_resource,
    };
    for (bound, amounts) in limit.members(BOUNDS) {
        amounts
            .entries()
            .for_each(|(name, value)| errors.format_of(value, name, format));
        if kind.is("Pod") && bound.starts_with("default") {
            errors.forbidden(amounts, "may not be specified when `type` is 'Pod'");
        }
    }
    if kind.is("PersistentVolumeClaim") && !limit.at("min").key("storage").is_set() {
        errors.require_set(
            limit.at("max").key("storage"),
            "either minimum or maximum storage value is required, but neither was provided",
        );
    }
    for (lower, upper, at_fault) in ORDER {
        for (name, low) in limit.at(lower).entries() {
            let high = limit.at(upper).key(name);
            if amount::exceeds(low, high) {
                let detail = format!(
                    "{lower} value {} is greater than {upper} value {}",
                    low.text(),
                    high.text()
                );
                errors.invalid(limit.at(at_fault).key(name), detail);
            }
        }
    }
    for (name, request) in limit.at("defaultRequest").entries() {
        let default = limit.at("default").key(name);
        if !resources::can_be_overcommitted(name) && amount::exceeds(default, request) {
            errors.invalid(
                request,
                format!(
                    "default value {} must equal to defaultRequest value {} in {name}",
                    default.text(),
                    request.text()
                ),
            );
        }
    }
    limit
        .at("maxLimitRequestRatio")
        .entries()
        .for_each(|(name, it)| ratio(it, name, limit, errors));
}

fn ratio(ratio: Field, resource: &str, limit: Field, errors: &mut Errors) {
    let thousandths = |field| amount::of(field).map(|it| (it.approximate() * 1000.0).round());
    let Some(value) = thousandths(ratio).map(|it| it / 1000.0) else {
        return;
    };
    let bounds =
        thousandths(limit.at("max").key(resource)).zip(thousandths(limit.at("min").key(resource)));
    if value < 1.0 {
        errors.invalid(ratio, format!("ratio {} is less than 1", ratio.text()));
    }
    if let Some(widest) = bounds
        .map(|(max, min)| max / min)
        .filter(|widest| value > *widest)
    {
        errors.invalid(
            ratio,
            format!(
                "ratio {} is greater than max/min = {widest:.6}",
                ratio.text()
            ),
        );
    }
}
