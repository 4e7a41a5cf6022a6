//! ResourceQuota.

use std::collections::HashSet;

use holdfast_core::KubeVersion;

use super::Rules;
use crate::builtin::parts::resources;
use crate::validation::{Errors, Field, amount};

pub struct ResourceQuota;

/// The scopes that a Pod is in or not, with no value.
const PLAIN_SCOPES: [&str; 5] = [
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "CrossNamespacePodAffinity",
];

impl Rules for ResourceQuota {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn validate(&self, quota: Field, errors: &mut Errors) {
        let spec = quota.at("spec");
        let (hard, requirements) = (
            spec.at("hard"),
            spec.at("scopeSelector").at("matchExpressions"),
        );
        for (name, value) in hard.entries() {
            errors.format_of(value, name, quota_resource);
            resources::quantity(name, value, errors);
        }
        // Of each family of names one stands for all, so that the work grows with the scopes alone.
        let names = hard
            .entries()
            .map(|(name, _)| name)
            .filter(|name| resources::is_standard_for_quota(name));
        let limited = names
            .map(|name| {
                if name.contains("hugepages-") {
                    "hugepages-"
                } else {
                    name
                }
            })
            .collect();
        scopes(spec.at("scopes").items(), &limited, errors);
        scopes(requirements.each("scopeName"), &limited, errors);
        requirements.items().for_each(|it| requirement(it, errors));
    }

    fn warn(&self, quota: Field, old: Option<Field>, errors: &mut Errors) {
        if old.is_some() || !errors.since(KubeVersion::V1_35) {
            return;
        }
        let hard = quota.at("spec").at("hard");
        for resource in ["cpu", "memory", "ephemeral-storage"] {
            let (request_name, limit_name) =
                (format!("requests.{resource}"), format!("limits.{resource}"));
            let short = hard
                .key(resource)
                .present()
                .filter(|_| resource != "ephemeral-storage");
            let (request, limit) = (
                hard.key(&request_name).present().or(short),
                hard.key(&limit_name),
            );
            if let Some(request) = request.filter(|request| amount::exceeds(*request, limit)) {
                errors.warn(
                    request,
                    format!(
                        "{} should be less than {limit_name} ({})",
                        request.text(),
                        limit.text()
                    ),
                );
            }
        }
    }
}

fn quota_resource(name: &str) -> Vec<String> {
    resources::qualified_or(
        name,
        resources::is_standard_for_quota(name),
        "must be a standard resource for quota",
    )
}

fn scopes<'a>(
    scopes: impl Iterator<Item = Field<'a>>,
    limited: &HashSet<&str>,
    errors: &mut Errors,
) {
    const OF_PODS: &[&str] = &[
        "pods",
        "cpu",
        "memory",
        "requests.cpu",
        "requests.memory",
        "limits.cpu",
        "limits.memory",
    ];
    let mut seen = HashSet::new();
    for scope in scopes {
        let tracked = match scope.text() {
            "BestEffort" => &["pods"],
            "VolumeAttributesClass" => &["persistentvolumeclaims", "requests.storage"][..],
            name if name == "PriorityClass" || PLAIN_SCOPES.contains(&name) => OF_PODS,
            _ => {
                errors.invalid(scope, "unsupported scope");
                continue;
            }
        };
        if !limited.iter().all(|name| tracked.contains(name)) {
            errors.invalid(scope, "unsupported scope applied to resource");
            errors.hint(format!("it tracks only {}", tracked.join(", ")));
        }
        let subject = scope.text().strip_prefix("Not");
        if seen.contains(&(subject.unwrap_or(scope.text()), subject.is_none())) {
            errors.invalid(scope, "conflicting scopes");
        }
        seen.insert((subject.unwrap_or(scope.text()), subject.is_some()));
    }
}

fn requirement(requirement: Field, errors: &mut Errors) {
    let [scope, operator, values] =
        ["scopeName", "operator", "values"].map(|name| requirement.at(name));
    if PLAIN_SCOPES.contains(&scope.text()) && !operator.is("Exists") {
        errors.invalid(
            operator,
            format!("must be 'Exists' when scope is {}", scope.text()),
        );
    }
    match operator.text() {
        "In" | "NotIn" => {
            errors.require_with(
                values,
                "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
            );
        }
        "Exists" | "DoesNotExist" if values.is_empty() => {}
        "Exists" | "DoesNotExist" => errors.invalid(
            values,
            "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
        ),
        _ => errors.invalid(operator, "not a valid selector operator"),
    }
}
