//! The annotations that mean something to the server on a Pod or a template. Most are forerunners of fields.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{pod_spec, scheduling};
use crate::validation::{Errors, Field, names};

pub const MIRROR: &str = "kubernetes.io/config.mirror";
pub const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";

fn annotations(pod: Field<'_>) -> Field<'_> {
    pod.at("metadata").at("annotations")
}

/// The seccomp or AppArmor profile that an annotation names.
pub fn profile(annotation: &str) -> Option<Value> {
    Some(match annotation {
        "unconfined" => json!({"type": "Unconfined"}),
        "runtime/default" | "docker/default" => json!({"type": "RuntimeDefault"}),
        _ => {
            json!({"type": "Localhost", "localhostProfile": annotation.strip_prefix("localhost/")?})
        }
    })
}

pub fn validate(pod: Field, errors: &mut Errors) {
    let (spec, mut containers) = (pod.at("spec"), None);
    for (key, value) in annotations(pod).entries() {
        let text = value.text();
        if let Some(container) = key.strip_prefix(APP_ARMOR) {
            let names = containers.get_or_insert_with(|| {
                HashSet::<&str>::from_iter(
                    pod_spec::containers(spec).map(|it| it.at("name").text()),
                )
            });
            if !names.contains(container) {
                errors.invalid_as(value, container, "container not found");
            }
            if text == "docker/default" || !text.is_empty() && profile(text).is_none() {
                errors.invalid(value, format!("invalid AppArmor profile name: {text:?}"));
            }
        } else if key == POD_SECCOMP || key.starts_with(SECCOMP) {
            match text.strip_prefix("localhost/") {
                Some(path) => errors.format_of(value, path, names::descending_path),
                None if profile(text).is_none() => {
                    errors.invalid(value, "must be a valid seccomp profile")
                }
                None => {}
            }
        }
        match key {
            MIRROR if spec.at("nodeName").is_empty() => {
                errors.invalid(
                    value,
                    "must set spec.nodeName if mirror pod annotation is set",
                );
            }
            "scheduler.alpha.kubernetes.io/tolerations" if !text.is_empty() => {
                errors.embedded(value, scheduling::tolerations)
            }
            "controller.kubernetes.io/pod-deletion-cost" if !is_deletion_cost(text) => {
                errors.tolerable(key, |errors| {
                    errors.invalid(value, "must be a 32bit integer")
                });
            }
            _ => {}
        }
    }
}

fn is_deletion_cost(text: &str) -> bool {
    text.parse::<i32>().is_ok() && (text == "0" || !text.starts_with(['0', '+']))
}

/// Visits each annotation that names a profile, with the module's name, the field that replaced it, and the Pod's.
fn each_profile(pod: Field, mut visit: impl FnMut(&str, Field, Field, Field)) {
    let Some(annotations) = annotations(pod).filled() else {
        return;
    };
    let shared = pod.at("spec").at("securityContext");
    if let Some(annotation) = annotations.key(POD_SECCOMP).present() {
        visit(
            "seccomp",
            annotation,
            shared.at("seccompProfile"),
            shared.at("seccompProfile"),
        );
    }
    for (module, prefix, name) in [
        ("seccomp", SECCOMP, "seccompProfile"),
        ("apparmor", APP_ARMOR, "appArmorProfile"),
    ] {
        if !annotations
            .entries()
            .any(|(key, _)| key.starts_with(prefix))
        {
            continue;
        }
        for container in pod_spec::containers(pod.at("spec")) {
            let key = format!("{prefix}{}", container.at("name").text());
            if let Some(annotation) = annotations.key(&key).present() {
                visit(
                    module,
                    annotation,
                    container.at("securityContext").at(name),
                    shared.at(name),
                );
            }
        }
    }
}

pub fn must_match_profiles(pod: Field, errors: &mut Errors) {
    each_profile(pod, |module, annotation, own, shared| {
        let is_app_armor = module == "apparmor";
        let in_force = own.present().or(shared.present().filter(|_| is_app_armor));
        let Some(field) =
            in_force.filter(|_| !is_app_armor || !pod.at("spec").at("os").at("name").is("windows"))
        else {
            return;
        };
        let named = profile(annotation.text()).unwrap_or_default();
        if named["type"] != *field.at("type").value() {
            errors.forbidden(
                own.at("type"),
                format!("{module} type in annotation and field must match"),
            );
        } else if field.at("type").is("Localhost") && named != *field.value() {
            errors.forbidden(
                own.at("localhostProfile"),
                format!("{module} profile in annotation and field must match"),
            );
        }
    });
}

pub fn warn(pod: Field, errors: &mut Errors) {
    for (key, annotation) in annotations(pod).entries() {
        match key {
            "scheduler.alpha.kubernetes.io/critical-pod" => {
                errors.warn(
                    annotation,
                    r#"non-functional in v1.16+; use the "priorityClassName" field instead"#,
                );
            }
            "security.alpha.kubernetes.io/sysctls"
            | "security.alpha.kubernetes.io/unsafe-sysctls" => {
                errors.warn(
                    annotation,
                    r#"non-functional in v1.11+; use the "sysctls" field instead"#,
                );
            }
            _ => {}
        }
    }
    each_profile(pod, |module, annotation, own, shared| match module {
        _ if own.is_set() => {}
        "seccomp" => errors.warn(
            annotation,
            r#"non-functional in v1.27+; use the "seccompProfile" field instead"#,
        ),
        _ if profile(annotation.text()).as_ref() != Some(shared.value()) => {
            errors.warn(
                annotation,
                r#"deprecated since v1.30; use the "appArmorProfile" field instead"#,
            );
        }
        _ => {}
    });
}
