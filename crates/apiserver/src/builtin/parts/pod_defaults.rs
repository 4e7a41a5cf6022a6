//! What the server adds to and drops from the spec of a Pod or a template.

use std::collections::HashSet;
use std::sync::LazyLock;

use holdfast_core::{KubeVersion, Loose};
use regex::Regex;
use serde_json::{Map, Value};

use super::gated::{self, Feature};
use super::pod_spec::CONTAINER_LISTS;
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;

const CONTAINERS: &str = "containers|initContainers|ephemeralContainers";
const PROBES: &str = "livenessProbe|readinessProbe|startupProbe";
const FILES: &str = "configMap|secret|downwardAPI";

const IMAGE_VOLUMES: Feature = Feature(Gate::ImageVolume, &[&["volumes", "image"]]);
const STOP_SIGNALS: Feature = Feature(
    Gate::ContainerStopSignals,
    &[&[CONTAINERS, "lifecycle", "stopSignal"]],
);
const FEATURES: &[Feature] = &[
    Feature(Gate::PodLevelResources, &[&["resources"]]),
    Feature(
        Gate::DynamicResourceAllocation,
        &[
            &["resourceClaims"],
            &["resources", "claims"],
            &[CONTAINERS, "resources", "claims"],
        ],
    ),
    Feature(Gate::HostnameOverride, &[&["hostnameOverride"]]),
    Feature(Gate::GenericWorkload, &[&["workloadRef|schedulingGroup"]]),
    Feature(Gate::EvictionRequestAPI, &[&["evictionResponders"]]),
    Feature(
        Gate::EnvFiles,
        &[&[CONTAINERS, "env", "valueFrom", "fileKeyRef"]],
    ),
    Feature(
        Gate::VolumeBindMountOptions,
        &[&[CONTAINERS, "volumeMounts", "bindMountOptions"]],
    ),
    Feature(
        Gate::GRPCContainerProbeTLS,
        &[&[CONTAINERS, PROBES, "grpc", "mode"]],
    ),
    Feature(
        Gate::H2CContainerProbe,
        &[
            &[CONTAINERS, PROBES, "httpGet", "protocol"],
            &[
                CONTAINERS,
                "lifecycle",
                "postStart|preStop",
                "httpGet",
                "protocol",
            ],
        ],
    ),
    Feature(
        Gate::EmptyDirVolumeMode,
        &[&["volumes", "emptyDir", "mode"]],
    ),
    Feature(
        Gate::ClusterTrustBundleProjection,
        &[&["volumes", "projected", "sources", "clusterTrustBundle"]],
    ),
    Feature(
        Gate::PodCertificateRequest,
        &[&["volumes", "projected", "sources", "podCertificate"]],
    ),
    Feature(
        Gate::AtomicWriteVolumeUserFields,
        &[
            &["volumes", "*", "defaultUser"],
            &["volumes", FILES, "items", "user"],
            &["volumes", "projected", "sources", "*", "user"],
            &["volumes", "projected", "sources", FILES, "items", "user"],
        ],
    ),
];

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

pub fn default_volume(volume: &mut Value) {
    if volume.entries().all(|(key, _)| key == "name") {
        volume.set("emptyDir", Map::new());
    } else if let Some(image) = volume.get_mut("image") {
        image.fill("pullPolicy", pull_policy(image["reference"].text()));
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

/// Drops what is behind a gate that is off. `pointer` leads from the object to its pod spec.
pub fn drop_gated(pointer: &str, object: &mut Value, old: Option<&Value>, release: &Release) {
    let Some(spec) = object.pointer_mut(pointer) else {
        return;
    };
    let old = old.and_then(|old| old.pointer(pointer));
    gated::drop_fields(FEATURES, spec, old, release);
    if IMAGE_VOLUMES.is_dropped(spec, old, release) {
        drop_image_volumes(spec);
    }
    if STOP_SIGNALS.is_dropped(spec, old, release) {
        each_container(spec, |_, container| {
            let signal = container
                .get_mut("lifecycle")
                .and_then(|it| it.unset("stopSignal"));
            if signal.is_some() && container["lifecycle"].entries().next().is_none() {
                container.unset("lifecycle");
            }
        });
    }
    // Before the gate existed, a container's own policy was refused instead.
    if has_restart_rules(spec)
        && release.version() >= KubeVersion::V1_34
        && !old.is_some_and(has_restart_rules)
        && !release.has(Gate::ContainerRestartRules)
    {
        each_container(spec, |list, container| {
            container.unset("restartPolicyRules");
            if has_own_restart_policy(list, container) {
                container.unset("restartPolicy");
            }
        });
    }
}

fn each_container(spec: &mut Value, mut edit: impl FnMut(&str, &mut Value)) {
    for list in CONTAINER_LISTS {
        spec.items_mut(list)
            .for_each(|container| edit(list, container));
    }
}

/// A sidecar's policy is older than the gate.
fn has_own_restart_policy(list: &str, container: &Value) -> bool {
    container
        .get("restartPolicy")
        .is_some_and(|policy| list != "initContainers" || policy != "Always")
}

fn has_restart_rules(spec: &Value) -> bool {
    CONTAINER_LISTS.iter().any(|list| {
        let has_rules =
            |it: &Value| it.get("restartPolicyRules").is_some() || has_own_restart_policy(list, it);
        spec[list].items().iter().any(has_rules)
    })
}

/// The whole volume goes, and its mounts with it.
fn drop_image_volumes(spec: &mut Value) {
    let images = spec["volumes"]
        .items()
        .iter()
        .filter(|volume| volume.get("image").is_some());
    let names: HashSet<String> = images.map(|volume| volume["name"].text().into()).collect();
    spec.retain("volumes", |volume| volume.get("image").is_none());
    each_container(spec, |_, container| {
        container.retain("volumeMounts", |mount| {
            !names.contains(mount["name"].text())
        });
    });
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
