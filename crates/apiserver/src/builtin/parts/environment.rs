//! A container's variables, and the downward API that they share with volumes.

use super::pod_spec::Pod;
use crate::gates::Gate;
use crate::validation::{Errors, Field, names};

const SOURCES: &[&str] = &[
    "fieldRef",
    "resourceFieldRef",
    "configMapKeyRef",
    "secretKeyRef",
    "fileKeyRef",
];
const FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];
const BYTE_DIVISORS: [&str; 13] = [
    "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
];
const SEVERAL: &str = "may not have more than one field specified at a time";

pub fn validate(container: Field, pod: &Pod, errors: &mut Errors) {
    for variable in container.at("env").items() {
        errors.require_format(variable.at("name"), names::variable);
        if variable.at("valueFrom").is_set() {
            value_from(variable, pod, errors);
        }
    }
    for source in container.at("envFrom").items() {
        errors.format(source.at("prefix"), names::variable);
        let references = source.members(&["configMapRef", "secretRef"]);
        match references
            .inspect(|(_, it)| errors.require_format(it.at("name"), names::subdomain_prefix))
            .count()
        {
            0 => errors.invalid_as(
                source,
                "",
                "must specify one of: `configMapRef` or `secretRef`",
            ),
            1 => {}
            _ => errors.invalid_as(source, "", SEVERAL),
        }
    }
}

fn value_from(variable: Field, pod: &Pod, errors: &mut Errors) {
    let from = variable.at("valueFrom");
    let sources = from.members(SOURCES).inspect(|&(name, source)| match name {
        "fieldRef" => field_reference(source, FIELDS, errors),
        "resourceFieldRef" => resource_reference(source, errors),
        "fileKeyRef" => file_key(source, pod, errors),
        _ => {
            errors.require_format(source.at("name"), names::subdomain);
            errors.require_format(source.at("key"), names::config_key);
        }
    });
    let detail = match sources.count() {
        0 if errors.has(Gate::EnvFiles) => {
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`, `secretKeyRef` or `fileKeyRef`"
        }
        0 => {
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"
        }
        _ if !variable.at("value").is_empty() => "may not be specified when `value` is not empty",
        1 => return,
        _ => SEVERAL,
    };
    errors.invalid_as(from, "", detail);
}

fn file_key(source: Field, pod: &Pod, errors: &mut Errors) {
    let name = source.at("volumeName");
    errors.require_format(source.at("key"), names::variable);
    errors.require_format(source.at("path"), names::path_without_backsteps);
    if errors.require(name) {
        match pod.volumes.get(name.text()) {
            Some(volume) if volume.at("emptyDir").is_set() => {}
            Some(_) => errors.invalid(name, "referenced volume must be of type emptyDir"),
            None => errors.not_found(name, ""),
        }
    }
}

pub fn field_reference(reference: Field, supported: &[&str], errors: &mut Errors) {
    let (version, path) = (reference.at("apiVersion"), reference.at("fieldPath"));
    if !errors.require(path) {
        return;
    }
    if !version.is("v1") {
        return errors.invalid(
            path,
            format!(
                "error converting fieldPath: unsupported pod version: {}",
                version.text()
            ),
        );
    }
    match path
        .text()
        .strip_suffix("']")
        .and_then(|path| path.split_once("['"))
    {
        Some(("metadata.labels", key)) => errors.format_of(path, key, names::qualified),
        Some(("metadata.annotations", key)) => {
            errors.format_of(path, key, names::qualified_in_any_case)
        }
        // The oldest name of `spec.nodeName` is still taken.
        None if path.is("spec.host") && supported.contains(&"spec.nodeName") => {}
        _ => errors.one_of(path, supported),
    }
}

pub fn resource_reference(reference: Field, errors: &mut Errors) {
    let (resource, divisor) = (reference.at("resource"), reference.at("divisor"));
    let name = resource
        .text()
        .strip_prefix("limits.")
        .or(resource.text().strip_prefix("requests."));
    let (noun, divisors): (_, &[&str]) = match name.unwrap_or_default() {
        "cpu" => ("cpu", &["1m", "1"]),
        "memory" => ("memory", &BYTE_DIVISORS),
        "ephemeral-storage" => ("local ephemeral storage", &BYTE_DIVISORS),
        name if name.starts_with("hugepages-") => ("hugepages", &BYTE_DIVISORS),
        _ => return errors.require_one_of(resource, RESOURCES),
    };
    if !matches!(divisor.text(), "" | "0") && !divisors.contains(&divisor.text()) {
        errors.invalid(
            divisor,
            format!(
                "only divisor's values {} are supported with the {noun} resource",
                divisors.join(", ")
            ),
        );
    }
}
