//! Where a Pod may run: selectors, affinity, spread, tolerations and gates.

use std::collections::{HashMap, HashSet};

use crate::gates::Gate;
use crate::validation::{Errors, Field, names, selector};

pub const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
pub const POD_AFFINITIES: [&str; 2] = ["podAffinity", "podAntiAffinity"];

const IN_SELECTOR_TOO: &str = "exists in both matchLabelKeys and labelSelector";

pub fn validate(spec: Field, errors: &mut Errors) {
    selector::labels(spec.at("nodeSelector"), errors);
    tolerations(spec.at("tolerations"), errors);
    spread(spec.at("topologySpreadConstraints"), errors);
    if let Some(all) = spec.at("affinity").present() {
        affinity(all, errors);
    }
    let gates = spec.at("schedulingGates").each("name");
    errors.unique(gates.clone());
    gates.for_each(|name| errors.require_format(name, names::qualified));
}

pub fn tolerations(list: Field, errors: &mut Errors) {
    for toleration in list.items() {
        let [key, operator, value, effect] =
            ["key", "operator", "value", "effect"].map(|name| toleration.at(name));
        if !key.is_empty() {
            errors.format(key, names::qualified);
        } else if !operator.is("Exists") {
            errors.invalid(operator, r#"operator must be Exists when `key` is empty, which means "match all values and all keys""#);
        }
        // The server reports a bad value at the operator.
        match operator.text() {
            "" | "Equal" => errors.format_of(operator, value.text(), names::label_value),
            "Exists" if value.is_empty() => {}
            "Exists" => errors.invalid_as(
                operator,
                value.text(),
                "value must be empty when `operator` is 'Exists'",
            ),
            "Lt" | "Gt" if errors.has(Gate::TaintTolerationComparisonOperators) => {}
            _ => errors.tolerable("toleration operators", |errors| {
                errors.unsupported(operator, &["Equal", "Exists"])
            }),
        }
        if !effect.is_empty() {
            errors.one_of(effect, TAINT_EFFECTS);
        }
        if toleration.at("tolerationSeconds").is_set() && !effect.is("NoExecute") {
            errors.invalid(
                effect,
                "effect must be 'NoExecute' when `tolerationSeconds` is set",
            );
        }
    }
}

/// The required and preferred terms about other Pods.
pub fn pod_terms(affinity: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    POD_AFFINITIES
        .into_iter()
        .map(move |side| affinity.at(side))
        .flat_map(|side| {
            side.at(REQUIRED)
                .items()
                .chain(side.at(PREFERRED).each("podAffinityTerm"))
        })
}

fn affinity(affinity: Field, errors: &mut Errors) {
    let nodes = affinity.at("nodeAffinity");
    if let Some(required) = nodes.at(REQUIRED).present() {
        selector::node_selector(required, errors);
    }
    nodes
        .at(PREFERRED)
        .each("preference")
        .for_each(|term| selector::node_term(term, errors));
    for weight in affinity
        .entries()
        .flat_map(|(side, _)| affinity.at(side).at(PREFERRED).each("weight"))
    {
        if !(1..=100).contains(&weight.int()) {
            errors.invalid_as(weight, weight.int(), "must be in the range 1-100");
        }
    }
    for term in pod_terms(affinity) {
        selector::label_selector(term.at("labelSelector"), errors);
        selector::label_selector(term.at("namespaceSelector"), errors);
        term.at("namespaces")
            .items()
            .for_each(|name| errors.format(name, names::label));
        if errors.require_with(term.at("topologyKey"), "can not be empty") {
            errors.format(term.at("topologyKey"), names::qualified);
        }
        label_keys(term, errors);
        keys_apart_from_selector(term, true, errors);
    }
}

fn label_keys(term: Field, errors: &mut Errors) {
    for (_, keys) in term.members(&["matchLabelKeys", "mismatchLabelKeys"]) {
        if !term.at("labelSelector").is_set() {
            errors.forbidden(keys, "must not be specified when labelSelector is not set");
        }
        keys.items()
            .for_each(|key| errors.format(key, names::qualified));
    }
    let opposed: HashSet<&str> = term.at("mismatchLabelKeys").texts().collect();
    for key in term
        .at("matchLabelKeys")
        .items()
        .filter(|key| opposed.contains(key.text()))
    {
        errors.invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
    }
}

/// Where the server has `merged` the keys into the selector, it objects only to a second use of one.
fn keys_apart_from_selector(term: Field, merged: bool, errors: &mut Errors) {
    let Some(keys) = term.at("matchLabelKeys").filled() else {
        return;
    };
    let selector = term.at("labelSelector");
    let mut uses: HashMap<&str, usize> = selector
        .at("matchLabels")
        .entries()
        .map(|(key, _)| (key, 1))
        .collect();
    for key in selector.at("matchExpressions").each("key") {
        *uses.entry(key.text()).or_default() += 1;
    }
    for key in keys.items().filter(|key| {
        uses.get(key.text())
            .is_some_and(|uses| *uses > usize::from(merged))
    }) {
        errors.invalid(key, IN_SELECTOR_TOO);
    }
}

fn spread(constraints: Field, errors: &mut Errors) {
    for constraint in constraints.items() {
        let (action, domains) = (
            constraint.at("whenUnsatisfiable"),
            constraint.at("minDomains"),
        );
        errors.require_positive(constraint.at("maxSkew"));
        errors.require_with(constraint.at("topologyKey"), "can not be empty");
        errors.require_one_of(action, &["DoNotSchedule", "ScheduleAnyway"]);
        errors.positive(domains);
        if domains.is_set() && !action.is("DoNotSchedule") {
            errors.invalid(
                domains,
                format!(
                    "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {}",
                    action.text()
                ),
            );
        }
        for policy in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
            errors.one_of(constraint.at(policy), &["Honor", "Ignore"]);
        }
        errors.tolerable("spread selectors", |errors| {
            selector::label_selector(constraint.at("labelSelector"), errors)
        });
        if constraint.at("matchLabelKeys").is_set() {
            label_keys(constraint, errors);
            let merged = errors.has(Gate::MatchLabelKeysInPodTopologySpreadSelectorMerge);
            errors.tolerable("spread keys", |errors| {
                keys_apart_from_selector(constraint, merged, errors)
            });
        }
    }
    fn pair(constraint: Field<'_>) -> [&str; 2] {
        ["topologyKey", "whenUnsatisfiable"].map(|name| constraint.at(name).text())
    }
    for earlier in Errors::repeats(constraints.items().rev(), pair) {
        errors.duplicate_as(
            earlier.at("topologyKey"),
            format!("{{{}}}", pair(earlier).join(", ")),
            "",
        );
    }
}
