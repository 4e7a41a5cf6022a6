//! Pod: the defaults that a template lacks, the work of the default admission plugins, and its own rules.

use holdfast_core::{Loose, Quantity};
use serde_json::{Value, json};

use super::Rules;
use crate::builtin::parts::pod_spec::Owner;
use crate::builtin::parts::{
    pod_annotations, pod_defaults, pod_resources, pod_spec, pod_warnings, scheduling, workload,
};
use crate::edit::Edit;
use crate::gates::Gate;
use crate::lifecycle;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct Pod;

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

pub fn default(spec: &mut Value) {
    spec.fill("enableServiceLinks", true);
    if spec["terminationGracePeriodSeconds"]
        .as_i64()
        .is_some_and(i64::is_negative)
    {
        spec.set("terminationGracePeriodSeconds", 1);
    }
    let on_host = spec["hostNetwork"] == true;
    for list in CONTAINER_LISTS {
        for container in spec.items_mut(list) {
            container.within("resources", request_limits);
            for port in container.items_mut("ports").filter(|_| on_host) {
                if let Some(number) = port
                    .get("containerPort")
                    .filter(|number| **number != 0)
                    .cloned()
                {
                    port.fill("hostPort", number);
                }
            }
        }
    }
    pod_resources::default(spec);
}

fn request_limits(resources: &mut Value) {
    for (resource, limit) in resources["limits"].clone().entries() {
        resources.within("requests", |requests| {
            requests.fill(resource, limit.clone())
        });
    }
}

impl Rules for Pod {
    fn complete(&self, pod: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated("/spec", pod, old, release);
        pod.within("spec", |spec| admit(spec, old));
        if old.is_none() {
            // An object that was exported from a cluster has had its keys merged.
            if !lifecycle::has_own_uid(pod) {
                merge_label_keys(pod, release);
            }
            adopt_app_armor_annotations(pod);
            let class = quality_of_service(&pod["spec"]);
            pod.set("status", json!({"phase": "Pending", "qosClass": class}));
        }
    }

    fn validate(&self, pod: Field, errors: &mut Errors) {
        let spec = pod.at("spec");
        pod_annotations::validate(pod, errors);
        pod_spec::validate(spec, Owner::Pod(pod.at("metadata")), errors);
        for image in pod_spec::containers(spec).map(|container| container.at("image")) {
            if image.text().trim() != image.text() {
                errors.invalid(image, "must not have leading or trailing whitespace");
            }
        }
        if mirror(pod).is_set() {
            errors.forbid(
                spec.at("resourceClaims"),
                "static pods do not support resource claims",
            );
        }
    }

    fn validate_create(&self, pod: Field, errors: &mut Errors) {
        let spec = pod.at("spec");
        pod_annotations::must_match_profiles(pod, errors);
        errors.forbid(spec.at("ephemeralContainers"), "cannot be set on create");
        if spec.at("schedulingGates").is_set() {
            errors.forbid(
                spec.at("nodeName"),
                "cannot be set until all schedulingGates have been cleared",
            );
        }
        if !spec.at("runtimeClassName").is_set() {
            errors.forbid(
                spec.at("overhead"),
                "Pod Overhead set without corresponding RuntimeClass defined Overhead",
            );
        }
    }

    fn warn(&self, pod: Field, old: Option<Field>, errors: &mut Errors) {
        if old.is_none() {
            workload::warn_of_name(pod, "the Pod's hostname", errors);
            pod_annotations::warn(pod, errors);
            pod_warnings::spec(pod.at("spec"), errors);
        }
    }
}

fn mirror(pod: Field<'_>) -> Field<'_> {
    pod.at("metadata")
        .at("annotations")
        .key(pod_annotations::MIRROR)
}

/// The work of the Priority and DefaultTolerationSeconds admission plugins.
fn admit(spec: &mut Value, old: Option<&Value>) {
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
}

fn tolerate(spec: &mut Value, taint: &str) {
    let covers = |toleration: &Value| {
        ["", taint].contains(&toleration["key"].text())
            && ["", "NoExecute"].contains(&toleration["effect"].text())
    };
    if !spec["tolerations"].items().iter().any(covers) {
        spec.push_to("tolerations", json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}));
    }
}

/// `matchLabelKeys` and `mismatchLabelKeys` become requirements on the values that the Pod's own labels have.
fn merge_label_keys(pod: &mut Value, release: &Release) {
    let labels = pod["metadata"]["labels"].clone();
    let merge = |term: &mut Value| {
        for (list, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            for key in term[list].items().to_vec() {
                if let Some((selector, value)) =
                    term.get_mut("labelSelector").zip(labels.get(key.text()))
                {
                    selector.push_to(
                        "matchExpressions",
                        json!({"key": key, "operator": operator, "values": [value]}),
                    );
                }
            }
        }
    };
    pod.within("spec", |spec| {
        for side in scheduling::POD_AFFINITIES {
            if let Some(side) = spec
                .get_mut("affinity")
                .and_then(|affinity| affinity.get_mut(side))
            {
                side.items_mut(scheduling::REQUIRED).for_each(merge);
                side.items_mut(scheduling::PREFERRED)
                    .filter_map(|it| it.get_mut("podAffinityTerm"))
                    .for_each(merge);
            }
        }
        if Gate::MatchLabelKeysInPodTopologySpreadSelectorMerge.is_on(release.version()) {
            spec.items_mut("topologySpreadConstraints").for_each(merge);
        }
    });
}

/// A container gets the profile that its annotation names, unless the Pod has that one anyway.
fn adopt_app_armor_annotations(pod: &mut Value) {
    if pod["spec"]["os"]["name"] == "windows" {
        return;
    }
    let annotations = pod["metadata"]["annotations"].clone();
    let shared = pod["spec"]["securityContext"]["appArmorProfile"].clone();
    pod.within("spec", |spec| {
        for list in CONTAINER_LISTS {
            for container in spec.items_mut(list) {
                let key = format!("{}{}", pod_annotations::APP_ARMOR, container["name"].text());
                let profile = pod_annotations::profile(annotations[key].text());
                if let Some(profile) =
                    profile.filter(|it| *it != shared && it["localhostProfile"] != "")
                {
                    container.within("securityContext", |context| {
                        context.fill("appArmorProfile", profile)
                    });
                }
            }
        }
    });
}

fn quality_of_service(spec: &Value) -> &'static str {
    let has_own = spec["resources"].entries().next().is_some();
    let containers = CONTAINER_LISTS.iter().flat_map(|list| spec[list].items());
    let holders = containers
        .filter(|_| !has_own)
        .chain(has_own.then_some(spec));
    let mut amounts = holders.flat_map(|holder| {
        let amount = move |side: &str, resource: &str| {
            let text = holder["resources"][side][resource].text();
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
