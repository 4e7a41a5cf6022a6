//! The server's defaults: the fixed ones from the tables, and those that depend on other fields.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use holdfast_core::Object;
use serde_json::{Map, Value, json};

use super::shape::{Shape, Struct};
use super::{Kind, job, pod, service};
use crate::edit::{Edit, Read};

pub fn apply(kind: &Kind, object: &mut Value) {
    for part in ["metadata", "spec", "status"] {
        if kind.shape().field(part).is_some() {
            object.fill(part, Map::new());
        }
    }
    walk(kind.shape(), object);
}

fn walk(shape: &Shape, value: &mut Value) {
    match (shape, value) {
        (Shape::List(shape), Value::Array(items)) => {
            items.iter_mut().for_each(|item| walk(shape, item));
        }
        (Shape::Struct(layout), value) => walk_struct(layout, value),
        _ => {}
    }
}

fn walk_struct(layout: &Struct, value: &mut Value) {
    for (name, default) in &layout.defaults {
        if value.get(name).is_none() {
            value.set(name, default.clone());
        }
    }
    compute(layout.name, value);
    for (name, child) in value.as_object_mut().into_iter().flatten() {
        if let Some(field) = layout.field(name) {
            walk(&field.shape, child);
        }
    }
}

/// A parent's turn comes before its children's.
fn compute(type_name: &str, value: &mut Value) {
    match type_name {
        "Pod" => value.within("spec", pod::default_pod),
        "PodSpec" => pod::default_spec(value),
        "Container" | "EphemeralContainer" => pod::default_container(value),
        "Volume" if value.entries().all(|(key, _)| key == "name") => {
            value.set("emptyDir", Map::new());
        }
        "Job" => job::default_job(value),
        "ServiceSpec" => service::default_spec(value),
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" if value["type"] == "RollingUpdate" => {
            value.fill("rollingUpdate", Map::new());
        }
        "StatefulSetUpdateStrategy" => stateful_set_strategy(value),
        "ReplicationController" => replication_controller(value),
        "HorizontalPodAutoscaler" => autoscaler(value),
        "NodeSpec" => pair_pod_ranges(value),
        "Secret" => fold_string_data(value),
        "Namespace" => label_with_name(value),
        "PersistentVolume" => value.within("spec", |spec| {
            spec.fill("persistentVolumeReclaimPolicy", "Retain");
            spec.fill("volumeMode", "Filesystem");
        }),
        "LimitRangeItem" if value["type"] == "Container" => container_limits(value),
        "NetworkPolicySpec" => {
            let egress = value.get("egress").map(|_| "Egress");
            value.fill(
                "policyTypes",
                Vec::from_iter(["Ingress"].into_iter().chain(egress)),
            );
        }
        // Flow control has a type of the same name, whose subjects have no `name`.
        "Subject"
            if matches!(value["kind"].text(), "User" | "Group") && value["name"].is_string() =>
        {
            value.fill("apiGroup", "rbac.authorization.k8s.io");
        }
        "CustomResourceDefinitionNames" => definition_names(value),
        "ExactDeviceRequest" | "DeviceSubRequest" if value["allocationMode"] == "ExactCount" => {
            value.fill("count", 1);
        }
        _ => {}
    }
}

fn stateful_set_strategy(strategy: &mut Value) {
    if strategy.get("type").is_none() {
        strategy.set("type", "RollingUpdate");
        strategy.fill("rollingUpdate", Map::new());
    }
    if strategy["type"] == "RollingUpdate"
        && let Some(rolling) = strategy.get_mut("rollingUpdate")
    {
        rolling.fill("partition", 0);
    }
}

fn replication_controller(controller: &mut Value) {
    if let Some(labels) = controller["spec"]["template"]["metadata"]
        .get("labels")
        .cloned()
    {
        controller.within("spec", |spec| spec.fill("selector", labels.clone()));
        controller.within("metadata", |metadata| metadata.fill("labels", labels));
    }
}

fn autoscaler(autoscaler: &mut Value) {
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

fn fold_string_data(secret: &mut Value) {
    for (key, text) in secret.unset("stringData").unwrap_or_default().entries() {
        secret.within("data", |data| data.set(key, STANDARD.encode(text.text())));
    }
}

fn label_with_name(namespace: &mut Value) {
    if let Some(name) = namespace["metadata"].get("name").cloned() {
        namespace.within("metadata", |metadata| {
            metadata.within("labels", |labels| {
                labels.set("kubernetes.io/metadata.name", name)
            });
        });
    }
}

/// `podCIDR` is the older name of the first of `podCIDRs`, and wins if they differ.
fn pair_pod_ranges(spec: &mut Value) {
    let first = spec["podCIDRs"].get(0);
    if let Some(range) = spec.get("podCIDR").or(first).cloned() {
        if first != Some(&range) {
            spec.set("podCIDRs", [range.clone()]);
        }
        spec.set("podCIDR", range);
    }
}

fn container_limits(limits: &mut Value) {
    for (from, to) in [
        ("max", "default"),
        ("default", "defaultRequest"),
        ("min", "defaultRequest"),
    ] {
        for (resource, amount) in limits[from].clone().entries() {
            limits.within(to, |amounts| amounts.fill(resource, amount.clone()));
        }
    }
}

fn definition_names(names: &mut Value) {
    if let Some(kind) = names["kind"].as_str().map(str::to_owned) {
        names.fill("singular", kind.to_lowercase());
        names.fill("listKind", kind + "List");
    }
}
