//! Computed defaults of Pods and pod templates.

use serde_json::{Value, json};

use crate::schema::edit::{Edit, Read};

pub fn default_spec(spec: &mut Value) {
    // `serviceAccount` is the older name of the same field.
    let account = spec
        .get("serviceAccountName")
        .or(spec.get("serviceAccount"));
    if let Some(account) = account.cloned() {
        spec.set("serviceAccount", account.clone());
        spec.set("serviceAccountName", account);
    }
}

pub fn default_container(container: &mut Value) {
    let policy = pull_policy(container["image"].text());
    container.fill("imagePullPolicy", policy);
}

fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let (registry, path) = name.split_once('/').unwrap_or(("", name));
    let (repository, tag) = path.split_once(':').unwrap_or((path, ""));
    // The server finds no tag in a reference that it can't parse.
    let parses = !repository.is_empty()
        && !registry.contains(' ')
        && (repository.chars()).all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_' | '-' | '/'));
    match tag {
        "latest" if parses => "Always",
        "" if parses && digest.is_empty() => "Always",
        _ => "IfNotPresent",
    }
}

/// The defaults that a Pod has and a template lacks.
pub fn default_pod(spec: &mut Value) {
    spec.fill("enableServiceLinks", true);
    let on_host = spec["hostNetwork"] == true;
    for list in ["containers", "initContainers"] {
        for container in spec.items_mut(list) {
            container.within("resources", request_limits);
            for port in container.items_mut("ports").filter(|_| on_host) {
                if let Some(number) = port.get("containerPort").cloned() {
                    port.fill("hostPort", number);
                }
            }
        }
    }
}

fn request_limits(resources: &mut Value) {
    for (resource, limit) in resources["limits"].clone().entries() {
        resources.within("requests", |requests| {
            requests.fill(resource, limit.clone())
        });
    }
}

/// The work of the Priority and DefaultTolerationSeconds admission plugins, and of the registry.
pub fn admit(pod: &mut Value, old: Option<&Value>) {
    pod.within("spec", |spec| {
        tolerate(spec, "node.kubernetes.io/not-ready");
        tolerate(spec, "node.kubernetes.io/unreachable");
        for (key, unclassed) in [
            ("priority", json!(0)),
            ("preemptionPolicy", json!("PreemptLowerPriority")),
        ] {
            match old.and_then(|old| old["spec"].get(key)) {
                Some(stored) => spec.fill(key, stored.clone()),
                None if spec.get("priorityClassName").is_none() => spec.fill(key, unclassed),
                None => {}
            }
        }
    });
    if old.is_none() {
        pod.within("status", |status| status.fill("phase", "Pending"));
    }
}

fn tolerate(spec: &mut Value, taint: &str) {
    let covers = |toleration: &Value| {
        ["", taint].contains(&toleration["key"].text())
            && ["", "NoExecute"].contains(&toleration["effect"].text())
    };
    let mut tolerations = spec["tolerations"].items().to_vec();
    if !tolerations.iter().any(covers) {
        tolerations.push(json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}));
        spec.set("tolerations", tolerations);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_image_is_always_pulled() {
        for image in [
            "web",
            "web:latest",
            "example.com:5000/web",
            "web:latest@sha256:0",
        ] {
            assert_eq!(pull_policy(image), "Always", "{image}");
        }
        for image in [
            "",
            "web:1.0",
            "example.com:5000/web:1",
            "web@sha256:0",
            "${IMAGE}",
        ] {
            assert_eq!(pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
