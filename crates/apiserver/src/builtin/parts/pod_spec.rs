//! The spec of a Pod or a pod template.

use std::collections::HashSet;

use super::volumes::{self, Volumes};
use super::{container, pod_annotations, pod_resources, resources, scheduling, security, windows};
use crate::validation::{Errors, Field, names, network, selector};

pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];
pub const PREEMPTION_POLICIES: &[&str] = &["PreemptLowerPriority", "Never"];

/// What the spec is part of.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// With its metadata.
    Pod(Field<'a>),
    Template,
    /// With its `volumeClaimTemplates`, each of which becomes a volume.
    StatefulSet(Field<'a>),
}

/// What a container's rules need to know of its Pod.
pub struct Pod<'a> {
    pub spec: Field<'a>,
    pub volumes: Volumes<'a>,
    pub claims: HashSet<&'a str>,
}

pub fn containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    CONTAINER_LISTS
        .into_iter()
        .flat_map(move |list| spec.at(list).items())
}

pub fn template(template: Field, owner: Owner, errors: &mut Errors) {
    template_metadata(template, errors);
    template_spec(template, owner, errors);
}

pub fn template_metadata(template: Field, errors: &mut Errors) {
    let metadata = template.at("metadata");
    selector::labels(metadata.at("labels"), errors);
    selector::annotations(metadata.at("annotations"), errors);
    pod_annotations::validate(template, errors);
}

pub fn template_spec(template: Field, owner: Owner, errors: &mut Errors) {
    let spec = template.at("spec");
    validate(spec, owner, errors);
    pod_annotations::must_match_profiles(template, errors);
    errors.forbid(
        spec.at("ephemeralContainers"),
        "ephemeral containers not allowed in pod template",
    );
}

pub fn validate<'a>(spec: Field<'a>, owner: Owner<'a>, errors: &mut Errors) {
    let pod = Pod {
        spec,
        volumes: volumes::validate(spec.at("volumes"), owner, errors),
        claims: spec
            .at("resourceClaims")
            .each("name")
            .map(Field::text)
            .collect(),
    };
    resource_claims(spec.at("resourceClaims"), errors);
    container::validate_all(&pod, errors);
    pod_resources::validate(&pod, errors);
    resources::overhead(spec.at("overhead"), errors);
    security::validate_pod(spec, errors);
    windows::validate_pod(spec, errors);
    scheduling::validate(spec, errors);
    host_ports(spec, owner, errors);
    host_names(spec, owner, errors);
    dns(spec, errors);

    errors.one_of(spec.at("restartPolicy"), &["Always", "OnFailure", "Never"]);
    errors.one_of(spec.at("preemptionPolicy"), PREEMPTION_POLICIES);
    errors.between(spec.at("activeDeadlineSeconds"), 1, i32::MAX.into());
    for name in [
        "serviceAccountName",
        "nodeName",
        "priorityClassName",
        "runtimeClassName",
    ] {
        errors.format(spec.at(name), names::subdomain);
    }
    for condition in spec.at("readinessGates").each("conditionType") {
        errors.require_format(condition, names::qualified);
    }
}

fn resource_claims(claims: Field, errors: &mut Errors) {
    errors.unique(claims.each("name"));
    for claim in claims.items() {
        errors.require_format(claim.at("name"), names::label);
        let sources = claim.members(&["resourceClaimName", "resourceClaimTemplateName"]);
        match sources.inspect(|(_, name)| errors.format(*name, names::subdomain)).count() {
            0 => errors.invalid(claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`"),
            1 => {}
            _ => errors.invalid(claim, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"),
        }
    }
}

fn host_ports(spec: Field, owner: Owner, errors: &mut Errors) {
    if !spec.at("hostNetwork").is_true() {
        return;
    }
    for port in spec.at("containers").each("ports").flat_map(Field::items) {
        let on_host = port.at("hostPort");
        let is_left_to_default = on_host.int() == 0 && !matches!(owner, Owner::Pod(_));
        if on_host.int() != port.at("containerPort").int() && !is_left_to_default {
            errors.invalid(
                on_host,
                "must match `containerPort` when `hostNetwork` is true",
            );
        }
    }
}

fn host_names(spec: Field, owner: Owner, errors: &mut Errors) {
    // A StatefulSet's controller overwrites both.
    if !matches!(owner, Owner::StatefulSet(_)) {
        errors.format(spec.at("hostname"), names::label);
        errors.format(spec.at("subdomain"), names::label);
    }
    if let Some(name) = spec.at("hostnameOverride").present() {
        errors.at_most_bytes(name, 64);
        errors.format(name, names::subdomain);
        for other in ["setHostnameAsFQDN", "hostNetwork"] {
            if spec.at(other).is_true() {
                errors.forbidden(name, format!("may not be specified when {other} is true"));
            }
        }
    }
    for alias in spec.at("hostAliases").items() {
        network::address(alias.at("ip"), errors);
        alias
            .at("hostnames")
            .items()
            .for_each(|name| errors.format(name, names::subdomain));
    }
}

fn dns(spec: Field, errors: &mut Errors) {
    let (policy, config) = (spec.at("dnsPolicy"), spec.at("dnsConfig"));
    let (servers, searches) = (config.at("nameservers"), config.at("searches"));
    errors.one_of(
        policy,
        &["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"],
    );
    if policy.is("None")
        && errors.require_set(config, "must provide `dnsConfig` when `dnsPolicy` is None")
    {
        errors.require_with(
            servers,
            "must provide at least one DNS nameserver when `dnsPolicy` is None",
        );
    }
    if servers.len() > 3 {
        errors.invalid(servers, "must not have more than 3 nameservers");
    }
    for server in servers.items() {
        network::address(server, errors);
    }
    if searches.len() > 32 {
        errors.invalid(searches, "must not have more than 32 search paths");
    }
    if searches
        .texts()
        .map(|domain| domain.len() + 1)
        .sum::<usize>()
        > 2048 + 1
    {
        errors.invalid(
            searches,
            "must not have more than 2048 characters (including spaces) in the search list",
        );
    }
    searches
        .items()
        .for_each(|domain| errors.format(domain, names::search_domain));
    for name in config.at("options").each("name") {
        errors.require_with(name, "must not be empty");
    }
}
