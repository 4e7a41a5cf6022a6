//! A Pod's containers, init containers and sidecars.

use std::collections::HashSet;

use holdfast_core::KubeVersion;

use super::pod_spec::{self, Pod};
use super::{environment, handlers, mounts, resources, security};
use crate::gates::Gate;
use crate::validation::{Errors, Field, names, network};

pub const PULL_POLICIES: &[&str] = &["Always", "IfNotPresent", "Never"];

pub fn is_sidecar(init_container: Field) -> bool {
    init_container.at("restartPolicy").is("Always")
}

pub fn validate_all(pod: &Pod, errors: &mut Errors) {
    let [main, init, ephemeral] =
        ["containers", "initContainers", "ephemeralContainers"].map(|list| pod.spec.at(list));
    errors.require(main);
    errors.unique(
        [main, init, ephemeral]
            .into_iter()
            .flat_map(|list| list.each("name")),
    );
    pod_spec::containers(pod.spec).for_each(|container| common(container, pod, errors));
    distinct_host_ports(main.each("ports").flat_map(Field::items), errors);
    for container in main.items() {
        handlers::validate(container, pod.spec, errors);
        let policy = container.at("restartPolicy");
        if policy.is_set() && !errors.release().is_at_least(KubeVersion::V1_34) {
            errors.forbidden(policy, "may not be set for non-init containers");
        } else {
            restart_rules(container, errors);
        }
    }
    init.items()
        .for_each(|container| init_container(container, pod, errors));
    if !ephemeral.is_empty() {
        let targets = main
            .each("name")
            .chain(init.each("name"))
            .map(Field::text)
            .collect();
        ephemeral
            .items()
            .for_each(|container| ephemeral_container(container, &targets, errors));
    }
}

fn common(container: Field, pod: &Pod, errors: &mut Errors) {
    errors.require_format(container.at("name"), names::label);
    errors.require(container.at("image"));
    errors.one_of(container.at("imagePullPolicy"), PULL_POLICIES);
    errors.one_of(
        container.at("terminationMessagePolicy"),
        &["File", "FallbackToLogsOnError"],
    );
    ports(container.at("ports"), errors);
    environment::validate(container, pod, errors);
    mounts::validate(container, &pod.volumes, errors);
    resources::requirements(
        container.at("resources"),
        resources::container_resource,
        errors,
    );
    resources::claims(container.at("resources").at("claims"), &pod.claims, errors);
    resize_policy(container.at("resizePolicy"), pod.spec, errors);
    security::validate_container(container.at("securityContext"), pod.spec, errors);
}

fn init_container(container: Field, pod: &Pod, errors: &mut Errors) {
    // Init containers run one after another, so they may share ports.
    distinct_host_ports(container.at("ports").items(), errors);
    if is_sidecar(container) {
        handlers::validate(container, pod.spec, errors);
        let rules = container.at("restartPolicyRules");
        if rules.is_set() && !errors.has(Gate::RestartAllContainersOnContainerExits) {
            errors.tolerable("restarting all containers", |errors| {
                errors.forbidden(rules, "restartPolicyRules are not allowed for init containers with restart policy Always");
            });
        }
    } else {
        for (_, field) in container.members(&[
            "lifecycle",
            "livenessProbe",
            "readinessProbe",
            "startupProbe",
        ]) {
            errors.forbidden(
                field,
                "may not be set for init containers without restartPolicy=Always",
            );
        }
        for policy in container.at("resizePolicy").each("restartPolicy") {
            if policy.is("RestartContainer") && errors.since(KubeVersion::V1_36) {
                errors.tolerable("resizing init containers", |errors| {
                    errors.invalid(
                        policy,
                        "must not be set to 'RestartContainer' for non-sidecar initContainers",
                    );
                });
            }
        }
    }
    let policy = container.at("restartPolicy");
    if policy.is_set()
        && !is_sidecar(container)
        && !errors.release().is_at_least(KubeVersion::V1_34)
    {
        errors.unsupported(policy, &["Always"]);
    } else {
        restart_rules(container, errors);
    }
}

fn ephemeral_container(container: Field, targets: &HashSet<&str>, errors: &mut Errors) {
    const DETAIL: &str = "cannot be set for an Ephemeral Container";
    let target = container.at("targetContainerName");
    if target.is_set() && !targets.contains(target.text()) {
        errors.not_found(target, "");
    }
    let refused = &[
        "ports",
        "resources",
        "resizePolicy",
        "livenessProbe",
        "readinessProbe",
        "startupProbe",
        "lifecycle",
    ];
    let sub_paths = container
        .at("volumeMounts")
        .items()
        .flat_map(|mount| mount.members(&["subPath", "subPathExpr"]));
    for (name, field) in container.members(refused).chain(sub_paths) {
        if name != "resources" || !field.is_empty() {
            errors.forbidden(field, DETAIL);
        }
    }
}

fn ports(ports: Field, errors: &mut Errors) {
    errors.unique(ports.each("name").filter(|name| name.is_set()));
    for port in ports.items() {
        errors.format(port.at("name"), names::port_name);
        match port.at("containerPort") {
            number if number.int() == 0 => errors.required(number, ""),
            number => errors.require_port(number),
        }
        if port.at("hostPort").int() != 0 {
            errors.require_port(port.at("hostPort"));
        }
        errors.one_of(port.at("protocol"), network::PROTOCOLS);
    }
}

fn distinct_host_ports<'a>(ports: impl Iterator<Item = Field<'a>>, errors: &mut Errors) {
    let key = |port: Field<'a>| {
        (
            port.at("protocol").text(),
            port.at("hostIP").text(),
            port.at("hostPort").int(),
        )
    };
    for port in Errors::repeats(ports.filter(|port| port.at("hostPort").int() != 0), key) {
        let (protocol, address, number) = key(port);
        errors.duplicate_as(
            port.at("hostPort"),
            format!("{protocol}/{address}/{number}"),
            "",
        );
    }
}

fn resize_policy(policies: Field, spec: Field, errors: &mut Errors) {
    errors.unique(policies.each("resourceName"));
    for policy in policies.items() {
        let restart = policy.at("restartPolicy");
        errors.require_one_of(policy.at("resourceName"), &["cpu", "memory"]);
        errors.require_one_of(restart, &["NotRequired", "RestartContainer"]);
        if restart.is("RestartContainer") && spec.at("restartPolicy").is("Never") {
            errors.invalid(
                restart,
                "must be 'NotRequired' when pod `restartPolicy` is 'Never'",
            );
        }
    }
}

fn restart_rules(container: Field, errors: &mut Errors) {
    let (policy, rules) = (
        container.at("restartPolicy"),
        container.at("restartPolicyRules"),
    );
    errors.one_of(policy, &["Always", "Never", "OnFailure"]);
    if rules.is_set() {
        errors.require_set(
            policy,
            "must specify restartPolicy when restart rules are used",
        );
    }
    errors.at_most_items(rules, 20);
    for rule in rules.items() {
        let (action, codes) = (rule.at("action"), rule.at("exitCodes"));
        errors.require_one_of(action, &["Restart", "RestartAllContainers"]);
        if action.is("RestartAllContainers")
            && !errors.has(Gate::RestartAllContainersOnContainerExits)
        {
            errors.tolerable("restarting all containers", |errors| {
                errors.unsupported(action, &["Restart"])
            });
        }
        if errors.require_set(codes, "must be specified") {
            errors.require_one_of(codes.at("operator"), &["In", "NotIn"]);
            errors.at_most_items(codes.at("values"), 255);
        }
    }
}
