//! The server's defaults: the fixed ones from the tables, and those that depend on other fields.

use serde_json::{Map, Value};

use super::parts::{device_requests, pod_defaults, rbac, resources};
use super::shape::{Shape, Struct};
use super::{Kind, rules};
use crate::edit::Edit;

pub fn apply(kind: &Kind, object: &mut Value) {
    for part in ["metadata", "spec"] {
        if kind.shape().field(part).is_some() {
            object.fill(part, Map::new());
        }
    }
    if kind.has_status() {
        object.fill("status", Map::new());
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
        "Container" | "EphemeralContainer" => pod_defaults::default_container(value),
        "CustomResourceDefinitionNames" => definition_names(value),
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" => {
            rules::deployment::default_strategy(value)
        }
        "ExactDeviceRequest" | "DeviceSubRequest" => device_requests::default_request(value),
        "HorizontalPodAutoscaler" => rules::horizontal_pod_autoscaler::default(value),
        "Job" => rules::job::default(value),
        "LimitRangeItem" if value["type"] == "Container" => {
            rules::limit_range::default_container_limits(value)
        }
        "Namespace" => rules::namespace::label_with_name(value),
        "NetworkPolicySpec" => rules::network_policy::default_spec(value),
        "NodeSpec" => rules::node::pair_pod_ranges(value),
        "PersistentVolume" => value.within("spec", rules::persistent_volume::default_spec),
        "Pod" => value.within("spec", rules::pod::default),
        "PodSpec" => pod_defaults::default_spec(value),
        "ReplicationController" => rules::replication_controller::default(value),
        "ResourceRequirements" | "VolumeResourceRequirements" => resources::round_up(value),
        "Secret" => rules::secret::fold_string_data(value),
        "ServiceSpec" => rules::service::default_spec(value),
        "StatefulSetUpdateStrategy" => rules::stateful_set::default_strategy(value),
        "Subject" => rbac::default_subject(value),
        "Volume" => pod_defaults::default_volume(value),
        _ => {}
    }
}

fn definition_names(names: &mut Value) {
    if let Some(kind) = names["kind"].as_str().map(str::to_owned) {
        names.fill("singular", kind.to_lowercase());
        names.fill("listKind", kind + "List");
    }
}
