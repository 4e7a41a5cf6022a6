//! What the server takes in a Pod or a template, but warns of.

use std::collections::HashMap;

use super::scheduling::{self, PREFERRED, REQUIRED};
use super::{claim_spec, node_labels, pod_annotations, pod_spec, projections, volume_sources};
use crate::validation::{Errors, Field, MENTION, amount, network};

const REMOVED_SOURCES: &[&str] = &[
    "photonPersistentDisk",
    "scaleIO",
    "flocker",
    "storageos",
    "quobyte",
    "glusterfs",
    "cephfs",
    "rbd",
];
/// Bounds the pairs of ports that are compared.
const MOST_RIVALS: usize = 8;

pub fn template(template: Field, errors: &mut Errors) {
    pod_annotations::warn(template, errors);
    spec(template.at("spec"), errors);
}

pub fn spec(spec: Field, errors: &mut Errors) {
    placement(spec, errors);
    spec.at("volumes").items().for_each(|it| volume(it, errors));
    ports(spec, errors);
    bytes(spec.at("overhead"), errors);
    for container in pod_spec::containers(spec) {
        bytes(container.at("resources").at("limits"), errors);
        bytes(container.at("resources").at("requests"), errors);
        hidden_variables(container.at("env"), errors);
    }
    let (addresses, secrets) = (
        spec.at("hostAliases").each("ip"),
        spec.at("imagePullSecrets").each("name"),
    );
    for (noun, fields) in [("ip", addresses.clone()), ("name", secrets.clone())] {
        Errors::repeats(fields, Field::text)
            .for_each(|it| errors.warn(it, format!("duplicate {noun} {:?}", it.text())));
    }
    secrets
        .filter(|name| name.is_empty())
        .for_each(|name| errors.warn(name, r#"invalid empty name """#));
    addresses
        .chain(spec.at("dnsConfig").at("nameservers").items())
        .for_each(|it| network::warn_of_address(it, errors));
    let grace = spec.at("terminationGracePeriodSeconds");
    if grace.int() < 0 {
        errors.warn(
            grace,
            "must be >= 0; negative values are invalid and will be treated as 1",
        );
    }
}

fn placement(spec: Field, errors: &mut Errors) {
    node_labels::warn_of_labels(spec.at("nodeSelector"), errors);
    let (affinity, spread) = (spec.at("affinity"), spec.at("topologySpreadConstraints"));
    let nodes = affinity.at("nodeAffinity");
    nodes
        .at(REQUIRED)
        .at("nodeSelectorTerms")
        .items()
        .for_each(|term| node_labels::warn_of_expressions(term, errors));
    nodes
        .at(PREFERRED)
        .each("preference")
        .for_each(|term| node_labels::warn_of_preference(term, errors));
    spread
        .each("topologyKey")
        .for_each(|key| node_labels::warn_of_key(key, errors));
    for selector in spread
        .items()
        .chain(scheduling::pod_terms(affinity))
        .map(|term| term.at("labelSelector"))
    {
        if !selector.is_set() {
            errors.warn(selector, "a null labelSelector results in matching no pod");
        }
    }
}

fn volume(volume: Field, errors: &mut Errors) {
    volume_sources::warn_if_removed(volume, REMOVED_SOURCES, errors);
    projections::warn(volume, errors);
    if let Some(repository) = volume.at("gitRepo").present() {
        errors.warn(
            repository,
            "deprecated in v1.11, and disabled by default in v1.33+",
        );
    }
    if let Some(ephemeral) = volume.at("ephemeral").present() {
        claim_spec::warn(ephemeral.at("volumeClaimTemplate").at("spec"), errors);
    }
}

fn bytes(amounts: Field, errors: &mut Errors) {
    for name in ["memory", "ephemeral-storage"] {
        amount::warn_of_fractional_bytes(amounts.key(name), errors);
    }
}

fn hidden_variables(variables: Field, errors: &mut Errors) {
    for variable in Errors::repeats(variables.items(), |it| it.at("name").text()) {
        let (name, value) = (variable.at("name"), variable.at("value").text());
        // `PATH=$(PATH):/bin` builds on the earlier definition.
        let reference = format!("$({})", name.text());
        if value == reference || !value.contains(&reference) {
            errors.warn(
                variable,
                format!(
                    "hides previous definition of {}, which may be dropped when using apply",
                    name.value()
                ),
            );
        }
    }
}

fn ports(spec: Field, errors: &mut Errors) {
    let (mut by_number, mut by_name) = (HashMap::<_, Vec<Field>>::new(), HashMap::new());
    for port in pod_spec::containers(spec).flat_map(|container| container.at("ports").items()) {
        if port.at("hostIP").is_set() && port.at("hostPort").int() == 0 {
            errors.warn(
                port,
                format!("hostIP set without hostPort: {}", port.value()),
            );
        }
        let rivals = by_number
            .entry((port.at("containerPort").int(), port.at("protocol").text()))
            .or_default();
        for rival in rivals.iter().take(MOST_RIVALS) {
            if let Some(clash) = clash(port, *rival) {
                errors.warn(port, format!("{clash} port definition with {MENTION}"));
                errors.mention(*rival);
            }
        }
        rivals.push(port);
        let Some(name) = port.at("name").filled() else {
            continue;
        };
        if let Some(first) = by_name.get(name.text()) {
            let advice =
                format!("services and probes that select ports by name will use {MENTION}");
            errors.warn(
                port,
                format!(
                    "duplicate port name {} with {MENTION}, {advice}",
                    name.value()
                ),
            );
            errors.mention(*first);
        }
        by_name.entry(name.text()).or_insert(port);
    }
}

fn clash(port: Field, rival: Field) -> Option<&'static str> {
    let [(address, number), (other_address, other_number)] =
        [port, rival].map(|it| (it.at("hostIP").text(), it.at("hostPort").int()));
    if (address, number) == (other_address, other_number) {
        Some("duplicate")
    } else if number == 0 || other_number == 0 {
        Some("overlapping")
    } else {
        (number == other_number && address.is_empty() != other_address.is_empty())
            .then_some("dangerously ambiguous")
    }
}
