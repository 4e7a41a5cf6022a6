//! HorizontalPodAutoscaler, in both its versions.

use holdfast_core::{KubeVersion, Object};
use serde_json::{Value, json};

use super::Rules;
use crate::builtin::parts::gated::Feature;
use crate::builtin::parts::{gated, resources};
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field, amount, names};

pub struct HorizontalPodAutoscaler;

const FEATURES: &[Feature] = &[Feature(
    Gate::HPAConfigurableTolerance,
    &[&["spec", "behavior", "*", "tolerance"]],
)];
/// Each metric's `type`, and the field that it calls for.
const TYPES: &[&str] = &[
    "Object",
    "External",
    "Pods",
    "Resource",
    "ContainerResource",
];
const SOURCES: &[&str] = &[
    "object",
    "external",
    "pods",
    "resource",
    "containerResource",
];

pub fn default(autoscaler: &mut Value) {
    let is_v1 = autoscaler.api_version() == "autoscaling/v1";
    autoscaler.within("status", |status| {
        status.fill("desiredReplicas", 0);
        match is_v1 {
            true => status.fill("currentReplicas", 0),
            false => status.fill("currentMetrics", Value::Null),
        }
    });
    autoscaler.within("spec", |spec| {
        if is_v1 {
            return spec.fill("targetCPUUtilizationPercentage", 80);
        }
        let target = json!({"type": "Utilization", "averageUtilization": 80});
        spec.fill(
            "metrics",
            json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}]),
        );
        let Some(behavior) = spec.get_mut("behavior") else {
            return;
        };
        let policy = |kind, value| json!({"type": kind, "value": value, "periodSeconds": 15});
        behavior.within("scaleUp", |rules| {
            rules.fill("stabilizationWindowSeconds", 0);
            rules.fill("selectPolicy", "Max");
            rules.fill("policies", [policy("Pods", 4), policy("Percent", 100)]);
        });
        behavior.within("scaleDown", |rules| {
            rules.fill("selectPolicy", "Max");
            rules.fill("policies", [policy("Percent", 100)]);
        });
    });
}

impl Rules for HorizontalPodAutoscaler {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, autoscaler: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, autoscaler, old, release);
    }

    fn validate(&self, autoscaler: Field, errors: &mut Errors) {
        let spec = autoscaler.at("spec");
        replicas(spec, errors);
        let target = spec.at("scaleTargetRef");
        reference(
            target,
            !target.at("kind").is("ReplicationController"),
            errors,
        );
        errors.positive(spec.at("targetCPUUtilizationPercentage"));
        spec.at("metrics").items().for_each(|it| metric(it, errors));
        spec.at("behavior")
            .members(&["scaleUp", "scaleDown"])
            .for_each(|(_, it)| scaling(it, errors));
    }
}

fn replicas(spec: Field, errors: &mut Errors) {
    let [least, most, metrics] =
        ["minReplicas", "maxReplicas", "metrics"].map(|name| spec.at(name));
    errors.require_positive(most);
    if most.int() > 0 && most.int() < least.int() {
        errors.invalid(most, "must be greater than or equal to `minReplicas`");
    }
    if least.number() != Some(0) {
        return errors.at_least(least, 1);
    }
    if !errors.has(Gate::HPAScaleToZero) {
        errors.tolerable("scaling to zero", |errors| errors.at_least(least, 1));
    }
    if !metrics
        .each("type")
        .any(|kind| kind.is("Object") || kind.is("External"))
    {
        errors.forbidden(metrics, "must specify at least one Object or External metric to support scaling to zero replicas");
    }
}

fn reference(reference: Field, needs_group: bool, errors: &mut Errors) {
    let (kind, version) = (reference.at("kind"), reference.at("apiVersion"));
    errors.require_format(kind, names::path_segment);
    errors.require_format(reference.at("name"), names::path_segment);
    let detail = match version.text().split_once('/') {
        _ if !errors.since(KubeVersion::V1_34) => return,
        Some((_, rest)) if rest.contains('/') => {
            format!("unexpected GroupVersion string: {}", version.text())
        }
        None | Some(("", _)) if needs_group => "apiVersion must specify API group".into(),
        _ => return,
    };
    errors.tolerable(&format!("{} {}", version.text(), kind.text()), |errors| {
        errors.invalid(version, detail)
    });
}

fn metric(metric: Field, errors: &mut Errors) {
    errors.require_one_of(metric.at("type"), TYPES);
    let wanted = TYPES
        .iter()
        .position(|it| metric.at("type").is(it))
        .map(|index| SOURCES[index]);
    if let Some(name) = wanted {
        errors.require_set(
            metric.at(name),
            "must populate information for the given metric source",
        );
    }
    let is_ambiguous = metric.members(SOURCES).count() > 1;
    for (position, (name, it)) in metric.members(SOURCES).enumerate() {
        if is_ambiguous && Some(name) != wanted {
            errors.forbidden(it, "must populate the given metric source only");
        }
        if position == 0 {
            source(name, it, errors);
        }
    }
}

fn source(name: &str, source: Field, errors: &mut Errors) {
    let target = source.at("target");
    let [value, average, utilization] =
        ["value", "averageValue", "averageUtilization"].map(|key| target.at(key));
    errors.require_one_of(target.at("type"), &["Utilization", "Value", "AverageValue"]);
    amount::positive(value, errors);
    amount::positive(average, errors);
    errors.positive(utilization);
    if matches!(name, "resource" | "containerResource") {
        if errors.require_with(source.at("name"), "must specify a resource name")
            && name == "containerResource"
        {
            errors.format(source.at("name"), resources::container_resource);
        }
        match (utilization.is_set(), average.is_set()) {
            (false, false) => errors.required(
                utilization,
                "must set either a target raw value or a target utilization",
            ),
            (true, true) => errors.forbidden(
                average,
                "may not set both a target raw value and a target utilization",
            ),
            _ => {}
        }
    } else {
        errors.require_format(source.at("metric").at("name"), names::path_segment);
        if name == "pods" {
            errors.require_set(average, "must specify a positive target averageValue");
        } else if !value.is_set() {
            errors.require_set(average, "must set either a target value or averageValue");
        }
    }
    match name {
        "containerResource" => errors.require_format(source.at("container"), names::label),
        "object" => reference(source.at("describedObject"), false, errors),
        "external" if average.is_set() => errors.forbid(
            value,
            "may not set both a target value for metric and a per-pod target",
        ),
        _ => {}
    }
}

fn scaling(rules: Field, errors: &mut Errors) {
    errors.between(rules.at("stabilizationWindowSeconds"), 0, 3600);
    errors.one_of(rules.at("selectPolicy"), &["Disabled", "Max", "Min"]);
    amount::non_negative(rules.at("tolerance"), errors);
    errors.require_with(rules.at("policies"), "must specify at least one Policy");
    for policy in rules.at("policies").items() {
        errors.require_one_of(policy.at("type"), &["Percent", "Pods"]);
        errors.require_positive(policy.at("value"));
        errors.require_between(policy.at("periodSeconds"), 1, 1800);
    }
}
