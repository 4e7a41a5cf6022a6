//! The side doors that a ValidatingAdmissionPolicy can hold, and those that it can't.
//!
//! A door's policy is the ordinary one, with `object` and `oldObject` bound to what the request
//! amounts to.

use holdfast_core::{Operation, Selector};
use serde_json::{Value, json};

use super::scope::Requests;
use super::syntax::{bind, get, quote};
use super::{Target, vap};
use crate::doors::{Door, LEAVING, NODE_NAME, REPLICAS, Scale, Survey};
use crate::{Action, FieldPolicy, PolicySet, Rule};

/// A policy's `spec` without its `matchConstraints`, and what stands in their place.
pub struct Held {
    pub door: &'static str,
    pub spec: Value,
    pub requests: Requests,
}

pub fn held(set: &PolicySet, policy: &FieldPolicy, action: Action, target: &Target) -> Vec<Held> {
    let setting = |door: Door, field: Vec<String>, [old, new]: [Option<String>; 2]| {
        let is_held = |rule: &&Rule| {
            policy.renders(rule, action, target)
                && rule.is_reached_through_stand_in(&field)
                && policy.can_judge_blind(rule, &field)
        };
        let rules: Vec<_> = policy.rules.iter().filter(is_held).collect();
        (!rules.is_empty()).then(|| {
            let spec = vap::judging(policy, action, &rules, false, target);
            Held {
                door: door.name(),
                spec: seeing(spec, &glimpse(&field, old), &glimpse(&field, new)),
                requests: Requests::through(door, policy),
            }
        })
    };
    let [mut old, new] =
        ["oldObject", "object"].map(|it| format!("dyn({it}).?spec.?replicas.orValue(0)"));
    if !policy.is_built_in() {
        // As in `stand_in::replicas_before`.
        old = format!("{old} == 0 && {new} == 0 ? dyn(null) : {old}");
    }
    let scale = scaled_field(set, policy, &target.survey)
        .and_then(|field| setting(Door::Scale, field, [Some(old), Some(new)]));
    let node = [None, Some("dyn(object).target.name".into())];
    let binding = policy
        .is_on_pods()
        .then(|| setting(Door::Binding, NODE_NAME.map(Into::into).into(), node));

    let deletion = || {
        policy
            .renders_deletion(action, target)
            .then(|| vap::judging(policy, action, &[], true, target))
    };
    let eviction = (policy.is_on_pods() && policy.can_judge_deletion_blind())
        .then(deletion)
        .flatten()
        .map(|spec| Held {
            door: Door::Eviction.name(),
            spec: seeing(spec, &glimpse(&[], None), "null"),
            requests: Requests::through(Door::Eviction, policy),
        });
    let labels = policy
        .can_be_left()
        .then(deletion)
        .flatten()
        .map(|spec| leaving(policy, spec));
    [scale, binding.flatten(), eviction, labels]
        .into_iter()
        .flatten()
        .collect()
}

/// Without its CRD, a custom kind is taken to scale as the built-in ones do.
fn scaled_field(set: &PolicySet, policy: &FieldPolicy, survey: &Survey) -> Option<Vec<String>> {
    match survey.scale(set, policy) {
        Scale::Absent => None,
        Scale::At(field) => Some(field),
        Scale::Unknown => Some(REPLICAS.map(Into::into).into()),
    }
}

/// The object behind a door, as far as the request shows it: its identity, and one field or its parent.
fn glimpse(field: &[String], value: Option<String>) -> String {
    let identity = r#""metadata": dyn({"name": dyn(object).metadata.name, "namespace": dyn(request.?namespace.orValue(""))})"#;
    let (names, innermost) = match value {
        Some(value) => (field, value),
        None => (
            field.split_last().map_or(field, |(_, parents)| parents),
            "{}".into(),
        ),
    };
    let entry = names
        .iter()
        .rev()
        .fold(None, |inner: Option<String>, name| {
            let value = inner.map_or_else(|| innermost.clone(), |entry| format!("{{{entry}}}"));
            Some(format!("{}: dyn({value})", quote(name)))
        });
    format!(
        "{{{identity}{}}}",
        entry.map(|it| format!(", {it}")).unwrap_or_default()
    )
}

fn seeing(mut spec: Value, old: &str, new: &str) -> Value {
    let Value::Array(variables) = &mut spec["variables"] else {
        return spec;
    };
    for variable in variables.iter_mut() {
        let expression = variable["expression"].as_str().unwrap_or_default();
        // Binding them costs a level of nesting, which the server limits.
        if expression.contains("bject") {
            let inner = bind("object", "variables.behindTheDoor[1]", expression);
            variable["expression"] = bind("oldObject", "variables.behindTheDoor[0]", &inner).into();
        }
    }
    variables.insert(
        0,
        json!({"name": "behindTheDoor", "expression": format!("[dyn({old}), dyn({new})]")}),
    );
    spec
}

fn leaving(policy: &FieldPolicy, spec: Value) -> Held {
    let mut spec = seeing(spec, "oldObject", "null");
    super::scope::add_condition(&mut spec, "leaves", leaves(&policy.target.object_selector));
    for validation in spec["validations"].as_array_mut().into_iter().flatten() {
        let told = validation["messageExpression"].as_str().unwrap_or_default();
        let prefix = quote(&format!("metadata.labels: {LEAVING}: "));
        validation["messageExpression"] = format!("{prefix} + ({told})").into();
    }
    Held {
        door: "labels",
        spec,
        requests: Requests::to(
            policy,
            &[Operation::Update],
            &policy.labelling_subresources(),
        ),
    }
}

/// CEL for an update whose old object the selector takes, and whose new one it doesn't.
pub fn leaves(selector: &Selector) -> String {
    let tests: Vec<_> = vap::label_tests(selector).collect();
    format!(
        "[dyn(oldObject), dyn(object)].map(object, {}) == [true, false]",
        tests.join(" && ")
    )
}

/// CEL for the write with which the namespace controller ends a deletion.
pub fn ends_a_namespace() -> String {
    let [old, new] = ["dyn(oldObject)", "dyn(object)"];
    let is_kept = |map| {
        format!(
            "{} == {}",
            get(old, ["metadata", map]),
            get(new, ["metadata", map])
        )
    };
    format!(
        r#"request.?subResource.orValue("") == "finalize" && {} != null && {} && {}"#,
        get(old, ["metadata", "deletionTimestamp"]),
        is_kept("labels"),
        is_kept("annotations")
    )
}

/// One sentence for each door that only the webhook can hold.
pub fn left_open(set: &PolicySet, policy: &FieldPolicy, survey: &Survey) -> Vec<String> {
    let mut open = Vec::new();
    let scaled = scaled_field(set, policy, survey);
    let node: Vec<String> = NODE_NAME.map(Into::into).into();
    for rule in policy.rules.iter().filter(|rule| !rule.needs_webhook()) {
        let is_open = |field: &Vec<String>| {
            rule.is_reached_through_stand_in(field) && !policy.can_judge_blind(rule, field)
        };
        let merged = ["labels", "annotations"]
            .iter()
            .any(|map| rule.is_reached_at(&["metadata", map]));
        let doors = [
            (scaled.as_ref().is_some_and(is_open), "a Scale"),
            (
                policy.is_on_pods() && (merged || is_open(&node)),
                "a Binding",
            ),
        ];
        for (_, door) in doors.into_iter().filter(|(is_open, _)| *is_open) {
            open.push(format!(
                "the rule on {} needs more of the object than {door} shows",
                rule.entry.path
            ));
        }
    }
    let is_namespaced = survey.may_be_namespaced(set, policy);
    let ways = [
        (is_namespaced, "deleting its namespace"),
        (!policy.is_built_in(), "deleting its CRD"),
        (true, "deleting its owner in the foreground"),
        (
            is_namespaced && !policy.target.namespace_selector.is_empty(),
            "relabelling its namespace",
        ),
        (
            policy.is_on_pods() && !policy.can_judge_deletion_blind(),
            "evicting it",
        ),
        (
            policy.is_on_pods() && policy.can_be_left(),
            "relabelling it through a Binding",
        ),
    ];
    if policy.deletion.is_some() {
        let ways: Vec<_> = ways
            .iter()
            .filter(|(is_open, _)| *is_open)
            .map(|(_, way)| *way)
            .collect();
        open.push(format!(
            "the guard on a {} must also stop {}",
            policy.target.kind,
            ways.join(", ")
        ));
    }
    open
}
