//! Service.

use holdfast_core::KubeVersion;
use serde_json::Value;

use super::Rules;
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field, names, network, selector};

mod allocation;

pub use allocation::default_spec;

pub struct Service;

const ONLY_FOR_BALANCERS: &str = "may only be used when `type` is 'LoadBalancer'";
const TOPOLOGY_HINTS: &str = "service.kubernetes.io/topology-aware-hints";
const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";

impl Rules for Service {
    fn name(&self, name: &str, release: &Release) -> Vec<String> {
        reference(name, release)
    }

    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, service: &mut Value, old: Option<&Value>, _: &Release) {
        service.within("spec", |spec| {
            allocation::allocate(spec, old.map(|old| &old["spec"]))
        });
    }

    fn validate(&self, service: Field, errors: &mut Errors) {
        let (spec, annotations) = (service.at("spec"), service.at("metadata").at("annotations"));
        errors.one_of(
            spec.at("type"),
            &["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"],
        );
        selector::labels(spec.at("selector"), errors);
        ports(spec, errors);
        match spec.at("type").is("ExternalName") {
            true => external_name(spec, errors),
            false => cluster_addresses(spec, errors),
        }
        for address in spec.at("externalIPs").items() {
            network::endpoint(address, errors);
        }
        load_balancer(spec, annotations, errors);
        traffic(spec, errors);
        let (mode, hints) = (
            annotations.key(TOPOLOGY_MODE),
            annotations.key(TOPOLOGY_HINTS),
        );
        if mode.is_set() && hints.is_set() && !mode.is(hints.text()) {
            errors.invalid(
                mode,
                format!("must match annotations[{TOPOLOGY_HINTS}] when both are specified"),
            );
        }
    }

    fn validate_update(&self, service: Field, old: Field, errors: &mut Errors) {
        let (spec, policy) = (service.at("spec"), service.at("spec").at("ipFamilyPolicy"));
        for (list, noun) in [("clusterIPs", "cluster IP"), ("ipFamilies", "IP family")] {
            if spec.at(list).len() == 1
                && old.at("spec").at(list).len() == 2
                && !policy.is("SingleStack")
            {
                errors.invalid(
                    policy,
                    format!("must be 'SingleStack' to release the secondary {noun}"),
                );
            }
        }
    }

    fn warn(&self, service: Field, _: Option<Field>, errors: &mut Errors) {
        let spec = service.at("spec");
        if let Some(hints) = service
            .at("metadata")
            .at("annotations")
            .key(TOPOLOGY_HINTS)
            .present()
        {
            errors.warn(
                hints,
                format!(
                    "annotation {TOPOLOGY_HINTS} is deprecated, please use {TOPOLOGY_MODE} instead"
                ),
            );
        }
        let addresses = spec
            .at("clusterIPs")
            .items()
            .chain(spec.at("externalIPs").items());
        addresses
            .chain([spec.at("loadBalancerIP")])
            .for_each(|it| network::warn_of_address(it, errors));
        spec.at("loadBalancerSourceRanges")
            .items()
            .for_each(|it| network::warn_of_range(it, errors));
        warn_of_ignored_fields(spec, errors);
        let distribution = spec.at("trafficDistribution");
        if distribution.is("PreferClose") && errors.since(KubeVersion::V1_35) {
            errors.warn(
                distribution,
                r#""PreferClose" is deprecated; use "PreferSameZone""#,
            );
        }
    }
}

/// The format of a Service's name, which may start with a digit from 1.36 on.
pub fn reference(name: &str, release: &Release) -> Vec<String> {
    let strict = names::letter_first_label(name);
    match strict.is_empty() || !release.has(Gate::RelaxedServiceNameValidation) {
        true => strict,
        false => names::label(name),
    }
}

fn is_headless(spec: Field) -> bool {
    spec.at("clusterIP").is("None")
}

fn ports(spec: Field, errors: &mut Errors) {
    let ports = spec.at("ports");
    if !is_headless(spec) && !spec.at("type").is("ExternalName") {
        errors.require(ports);
    }
    errors.unique(ports.each("name").filter(|name| name.is_set()));
    for port in ports.items() {
        endpoint_port(port, ports.len() > 1, errors);
        errors.require_port_or_name(port.at("targetPort"));
        if spec.at("type").is("ClusterIP") {
            errors.forbid(
                port.at("nodePort"),
                "may not be used when `type` is 'ClusterIP'",
            );
        } else if allocation::has_node_ports(spec.value())
            && !(0..=65_535).contains(&port.at("nodePort").int())
        {
            // The allocator refuses it, though a dry run passes, since that doesn't ask.
            errors.invalid(
                port.at("nodePort"),
                "provided port is not in the valid range, nor in any cluster's range of node ports",
            );
        }
    }
    for key in ["port", "nodePort"] {
        let numbered = ports.items().filter(|port| port.at(key).is_set());
        for port in Errors::repeats(numbered, |port| {
            (port.at(key).int(), port.at("protocol").text())
        }) {
            errors.duplicate(port.at(key));
        }
    }
}

/// A port of a Service or of its Endpoints.
pub fn endpoint_port(port: Field, needs_name: bool, errors: &mut Errors) {
    if needs_name {
        errors.require(port.at("name"));
    }
    errors.format(port.at("name"), names::label);
    errors.require_port(port.at("port"));
    errors.one_of(port.at("protocol"), network::PROTOCOLS);
    errors.format(port.at("appProtocol"), names::qualified);
}

fn external_name(spec: Field, errors: &mut Errors) {
    for (_, field) in spec.members(&["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]) {
        errors.forbidden(field, "may not be set for ExternalName services");
    }
    let name = spec.at("externalName");
    if errors.require(name) {
        errors.format_of(
            name,
            name.text().strip_suffix('.').unwrap_or(name.text()),
            names::subdomain,
        );
    }
}

fn cluster_addresses(spec: Field, errors: &mut Errors) {
    let [first, list, families, policy] =
        ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"].map(|name| spec.at(name));
    errors.one_of(
        policy,
        &["PreferDualStack", "RequireDualStack", "SingleStack"],
    );
    errors.unique(families.items());
    families
        .items()
        .for_each(|family| errors.one_of(family, &["IPv4", "IPv6"]));
    match list.texts().next() {
        Some(_) if first.is_empty() => {
            errors.invalid(list, "must be empty when `clusterIP` is not specified")
        }
        Some(address) if !first.is(address) => {
            errors.invalid(list, "first value must match `clusterIP`")
        }
        _ => {}
    }
    if is_headless(spec) && allocation::has_node_ports(spec.value()) {
        errors.invalid(
            first,
            format!(
                "may not be set to 'None' for {} services",
                spec.at("type").text()
            ),
        );
        errors.hint("a headless Service stays headless until it is recreated");
    }
    if list.len() > 2 {
        errors.invalid(list, "may only hold up to 2 values");
    }
    // Most manifests have only `clusterIP`, which the server has copied into the list.
    let written =
        |address: Field<'_>| list.len() == 1 && first.is_set() && first.is(address.text());
    let mut are_v4 = Vec::new();
    for (index, address) in list.items().enumerate() {
        if index == 0 && address.is("None") {
            if list.len() > 1 {
                errors.invalid(list, "'None' must be the first and only value");
            }
        } else if let Some(parsed) =
            network::address(if written(address) { first } else { address }, errors)
        {
            are_v4.push(parsed.is_ipv4());
            let other = if parsed.is_ipv4() { "IPv6" } else { "IPv4" };
            if families.texts().nth(index) == Some(other) {
                errors.invalid(
                    address,
                    format!("expected an {other} value as indicated by `ipFamilies[{index}]`"),
                );
            }
        }
    }
    if matches!(are_v4[..], [a, b] if a == b) {
        errors.invalid(list, "may specify no more than one IP for each IP family");
    }
    for (both, noun) in [(list, "cluster IPs"), (families, "IP families")] {
        if both.len() == 2 && policy.is("SingleStack") {
            errors.invalid(policy, format!("must be 'RequireDualStack' or 'PreferDualStack' when multiple {noun} are specified"));
        }
    }
}

fn load_balancer(spec: Field, annotations: Field, errors: &mut Errors) {
    let listed = spec.at("loadBalancerSourceRanges");
    let ranges = listed
        .filled()
        .unwrap_or(annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges"));
    if !spec.at("type").is("LoadBalancer") {
        for field in [
            ranges,
            spec.at("allocateLoadBalancerNodePorts"),
            spec.at("loadBalancerClass"),
        ] {
            errors.forbid(field, ONLY_FOR_BALANCERS);
        }
    }
    errors.format(spec.at("loadBalancerClass"), names::qualified);
    let annotated = ranges
        .text()
        .split(',')
        .filter(|_| !ranges.text().trim().is_empty())
        .map(|text| (ranges, text));
    for (field, text) in listed
        .items()
        .map(|range| (range, range.text()))
        .chain(annotated)
    {
        network::range(field, text.trim(), errors);
    }
}

fn traffic(spec: Field, errors: &mut Errors) {
    const POLICIES: &[&str] = &["Cluster", "Local"];
    let (external, health) = (
        spec.at("externalTrafficPolicy"),
        spec.at("healthCheckNodePort"),
    );
    errors.one_of(spec.at("internalTrafficPolicy"), POLICIES);
    if allocation::is_external(spec.value()) {
        errors.one_of(external, POLICIES);
    } else if external.is_set() {
        errors.invalid(
            external,
            "may only be set for externally-accessible services",
        );
    }
    if allocation::has_health_check(spec.value()) {
        errors.between(health, 1, 65_535);
    } else if health.is_set() {
        errors.invalid(
            health,
            "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
        );
    }

    errors.one_of(spec.at("sessionAffinity"), &["ClientIP", "None"]);
    errors.between(
        spec.at("sessionAffinityConfig")
            .at("clientIP")
            .at("timeoutSeconds"),
        1,
        86_400,
    );
    if let Some(distribution) = spec
        .at("trafficDistribution")
        .present()
        .filter(|it| !it.is("PreferClose"))
    {
        let supported = ["PreferClose", "PreferSameZone", "PreferSameNode"];
        errors.one_of(
            distribution,
            if errors.has(Gate::PreferSameTrafficDistribution) {
                &supported
            } else {
                &["PreferClose"]
            },
        );
    }
}

fn warn_of_ignored_fields(spec: Field, errors: &mut Errors) {
    let (addresses, is_alias) = (spec.at("externalIPs"), spec.at("type").is("ExternalName"));
    if is_headless(spec) && errors.since(KubeVersion::V1_34) {
        let affinity = spec.at("sessionAffinity");
        for field in [spec.at("loadBalancerIP"), addresses, affinity] {
            if field.is_set() && !field.is("None") {
                errors.warn(field, "is ignored for headless services");
            }
        }
    } else if addresses.is_set() && is_alias {
        errors.warn(addresses, r#"is ignored when spec.type is "ExternalName""#);
    } else if addresses.is_set() && errors.since(KubeVersion::V1_36) {
        errors.warn(
            addresses,
            "is deprecated and may no longer be implemented in some clusters",
        );
    }
    if spec.at("externalName").is_set() && !is_alias {
        errors.warn(
            spec.at("externalName"),
            r#"is ignored when spec.type is not "ExternalName""#,
        );
    }
}
