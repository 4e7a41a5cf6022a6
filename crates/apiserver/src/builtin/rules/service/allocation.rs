//! A Service's computed defaults, and the addresses and ports that the server keeps for it.

use std::collections::{HashMap, HashSet};

use holdfast_core::Loose;
use serde_json::Value;

use crate::edit::Edit;

type Needed = fn(&Value) -> bool;

/// The fields that only some types of Service have.
const BY_TYPE: [(&str, Needed); 9] = [
    ("clusterIP", has_cluster_ip),
    ("clusterIPs", has_cluster_ip),
    ("ipFamilies", has_cluster_ip),
    ("ipFamilyPolicy", has_cluster_ip),
    ("internalTrafficPolicy", has_cluster_ip),
    ("externalTrafficPolicy", is_external),
    ("allocateLoadBalancerNodePorts", is_load_balancer),
    ("loadBalancerClass", is_load_balancer),
    ("healthCheckNodePort", has_health_check),
];

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

pub fn has_node_ports(spec: &Value) -> bool {
    is_load_balancer(spec) || spec["type"] == "NodePort"
}

pub fn is_external(spec: &Value) -> bool {
    has_node_ports(spec) || spec["type"] == "ClusterIP" && spec.get("externalIPs").is_some()
}

pub fn has_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

pub fn default_spec(spec: &mut Value) {
    match spec["sessionAffinity"].text() {
        "None" => drop(spec.unset("sessionAffinityConfig")),
        _ => spec.within("sessionAffinityConfig", |config| {
            config.within("clientIP", |client| client.fill("timeoutSeconds", 10_800));
        }),
    }
    for port in spec.items_mut("ports") {
        if let Some(number) = port.get("port").cloned()
            && port["targetPort"].text().is_empty()
            && !port["targetPort"].is_number()
        {
            port.set("targetPort", number);
        }
    }
    if has_cluster_ip(spec) {
        spec.fill("internalTrafficPolicy", "Cluster");
    }
    if is_external(spec) {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
    if is_load_balancer(spec) {
        spec.fill("allocateLoadBalancerNodePorts", true);
    }
}

/// No address or port is made up: one that the server would pick stays absent.
pub fn allocate(spec: &mut Value, old: Option<&Value>) {
    if let Some(old) = old {
        keep_allocated(spec, old);
        drop_unneeded(spec, old);
    }
    if !has_cluster_ip(spec) {
        return;
    }
    if let Some(address) = spec.get("clusterIP").cloned() {
        spec.fill("clusterIPs", [address]);
    }
    let needs_no_family = spec["clusterIP"] == "None" && spec.get("selector").is_none();
    let policy = if needs_no_family {
        "RequireDualStack"
    } else {
        "SingleStack"
    };
    spec.fill("ipFamilyPolicy", policy);
    if let Some(old) = old.filter(|_| spec["ipFamilyPolicy"] == "SingleStack") {
        release_second_family(spec, old);
    }
}

fn release_second_family(spec: &mut Value, old: &Value) {
    for key in ["clusterIPs", "ipFamilies"] {
        if spec[key] == old[key]
            && let Some(first) = spec[key].get(0).cloned()
        {
            spec.set(key, [first]);
        }
    }
}

fn keep_allocated(spec: &mut Value, old: &Value) {
    for (key, needed) in [
        ("clusterIP", has_cluster_ip as Needed),
        ("clusterIPs", has_cluster_ip),
        ("ipFamilies", has_cluster_ip),
        ("ipFamilyPolicy", has_cluster_ip),
        ("healthCheckNodePort", has_health_check),
    ] {
        if needed(old) && needed(spec) && spec.get(key).is_none() {
            spec.copy(key, old);
        }
    }
    // Where the stored address is not known, the list may well name it.
    if has_cluster_ip(old)
        && let Some(first) = spec["clusterIPs"].get(0).cloned()
    {
        spec.fill("clusterIP", first);
    }
    if spec["clusterIP"] != old["clusterIP"] && spec["clusterIPs"] == old["clusterIPs"] {
        spec.unset("clusterIPs");
    }
    if !has_node_ports(old) {
        return;
    }
    let stays = has_node_ports(spec);
    let by_name = old["ports"]
        .items()
        .iter()
        .map(|port| (port["name"].text(), port));
    let earlier: HashMap<&str, &Value> = by_name.collect();
    let node_ports = |spec: &Value| -> HashSet<i64> {
        spec["ports"]
            .items()
            .iter()
            .filter_map(|port| port["nodePort"].as_i64())
            .collect()
    };
    let (stored, named) = (node_ports(old), node_ports(spec));
    if !stays && named.is_subset(&stored) {
        spec.items_mut("ports")
            .for_each(|port| drop(port.unset("nodePort")));
    }
    for port in spec.items_mut("ports") {
        let kept = earlier
            .get(port["name"].text())
            .and_then(|old| old["nodePort"].as_i64());
        if let Some(number) = kept.filter(|number| stays && !named.contains(number)) {
            port.fill("nodePort", number);
        }
    }
}

/// A change of type takes along the fields that the writer left as they were.
fn drop_unneeded(spec: &mut Value, old: &Value) {
    for (key, needed) in BY_TYPE {
        if needed(old) && !needed(spec) && spec[key] == old[key] {
            spec.unset(key);
        }
    }
}
