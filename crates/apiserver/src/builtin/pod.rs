//! Computed defaults of Pods and pod templates.

use std::sync::LazyLock;

use holdfast_core::Quantity;
use regex::Regex;
use serde_json::{Value, json};

use crate::edit::{Edit, Read};

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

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
    if container.get("imagePullPolicy").is_none() {
        container.set("imagePullPolicy", pull_policy(container["image"].text()));
    }
}

/// A well-formed image reference that is tagged `latest`, or has neither tag nor digest.
static LATEST: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[[:alnum:]]([-[:alnum:]]*[[:alnum:]])?";
    let registry = format!(r"({label}(\.{label})*|\[[[:xdigit:]:]+\])(:[0-9]+)?");
    let part = "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*";
    let digest = "@sha(256|384|512):[0-9a-f]{64}[0-9a-f]*";
    Regex::new(&format!(
        "^({registry}/)?{part}(/{part})*(:latest({digest})?)?$"
    ))
    .expect("a constant pattern")
});

fn pull_policy(image: &str) -> &'static str {
    let is_id = image.len() == 64 && image.bytes().all(|byte| byte.is_ascii_hexdigit());
    if LATEST.is_match(image) && !is_id {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// The defaults that a Pod has and a template lacks.
pub fn default_pod(spec: &mut Value) {
    spec.fill("enableServiceLinks", true);
    let on_host = spec["hostNetwork"] == true;
    for list in CONTAINER_LISTS {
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
        adopt_app_armor_annotations(pod);
        let class = quality_of_service(&pod["spec"]);
        pod.set("status", json!({"phase": "Pending", "qosClass": class}));
    }
}

/// A container gets the profile that its annotation names, unless the Pod has that one anyway.
fn adopt_app_armor_annotations(pod: &mut Value) {
    let annotations = pod["metadata"]["annotations"].clone();
    let shared = pod["spec"]["securityContext"]["appArmorProfile"].clone();
    pod.within("spec", |spec| {
        for list in CONTAINER_LISTS {
            for container in spec.items_mut(list) {
                let key = format!(
                    "container.apparmor.security.beta.kubernetes.io/{}",
                    container["name"].text()
                );
                if let Some(profile) =
                    app_armor_profile(annotations[key].text()).filter(|it| *it != shared)
                {
                    container.within("securityContext", |context| {
                        context.fill("appArmorProfile", profile)
                    });
                }
            }
        }
    });
}

fn app_armor_profile(annotation: &str) -> Option<Value> {
    Some(match annotation {
        "unconfined" => json!({"type": "Unconfined"}),
        "runtime/default" => json!({"type": "RuntimeDefault"}),
        _ => {
            json!({"type": "Localhost", "localhostProfile": annotation.strip_prefix("localhost/")?})
        }
    })
}

fn quality_of_service(spec: &Value) -> &'static str {
    let containers = CONTAINER_LISTS.iter().flat_map(|list| spec[list].items());
    let mut amounts = containers.flat_map(|container| {
        let amount = move |side: &str, resource: &str| {
            let text = container["resources"][side][resource].text();
            Quantity::parse(text).ok().filter(|_| text != "0")
        };
        ["cpu", "memory"].map(|resource| (amount("requests", resource), amount("limits", resource)))
    });
    if amounts
        .clone()
        .all(|(request, limit)| request.is_none() && limit.is_none())
    {
        "BestEffort"
    } else if amounts.all(|(request, limit)| limit.is_some() && request == limit) {
        "Guaranteed"
    } else {
        "Burstable"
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
            &format!("web:latest@sha256:{}", "a".repeat(64)),
        ] {
            assert_eq!(pull_policy(image), "Always", "{image}");
        }
        for image in [
            "",
            "web:1.0",
            "example.com:5000/web:1",
            "web@sha256:0",
            "${IMAGE}",
            ".example.com/web",
            "web-",
        ] {
            assert_eq!(pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
