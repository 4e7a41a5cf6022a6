//! Built-in kinds get the server's defaults, and the `kubernetes` pack gives `kubectl apply`'s verdict.

use std::path::Path;

use serde_json::{Value, json};

use super::{admitted, check, items, list, text};
use crate::support::{Cluster, repository};

/// kubectl would validate a List by itself, and demand fields that the server defaults.
pub const SERVER_ALONE: &str = "--validate=false";

/// The documents of a YAML file, as kubectl reads them.
pub fn read_yaml(cluster: &Cluster, file: &Path) -> Vec<Value> {
    let flags = ["--local", "--type=merge", "--patch={}", "--output=json"];
    let printed = cluster
        .kubectl(&[&["patch", "-f", file.to_str().unwrap()], &flags[..]].concat())
        .assert_ok();
    serde_json::Deserializer::from_str(&printed)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

/// What the server picks for itself, or what docs/reference/built-in-kinds.md lists as not modelled.
const UNKNOWABLE: [&str; 11] = [
    "/metadata/annotations/deprecated.daemonset.template.generation",
    "/metadata/creationTimestamp",
    "/metadata/finalizers",
    "/metadata/generation",
    "/metadata/namespace",
    "/metadata/uid",
    "/spec/clusterIP",
    "/spec/ipFamilies",
    "/nodePort",
    "controller-uid",
    "/status/lastPhaseTransitionTime",
];

#[test]
fn admitted_objects_are_what_the_server_would_store() {
    let (cluster, file) = (
        Cluster::start(),
        repository("tests/cluster/schemas/built_in.yaml"),
    );
    let objects = read_yaml(&cluster, &file);
    let printed = cluster
        .kubectl(&[
            "create",
            "--dry-run=server",
            SERVER_ALONE,
            "--output=json",
            "-f",
            file.to_str().unwrap(),
        ])
        .assert_ok();
    let stored: Vec<Value> = serde_json::Deserializer::from_str(&printed)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert_eq!(stored.len(), objects.len());

    let mut differences = Vec::new();
    for ((given, result), stored) in objects
        .iter()
        .zip(check(&cluster, &[], &[], &objects, &[]))
        .zip(&stored)
    {
        assert_eq!(result["allowed"], true, "{result}");
        for change in json_patch::diff(&admitted(given, &result), stored).0 {
            if !UNKNOWABLE
                .iter()
                .any(|part| change.path().as_str().contains(part))
            {
                differences.push(format!("{}: {change}", given["kind"]));
            }
        }
    }
    assert_eq!(differences, [""; 0]);
}

struct Case {
    title: String,
    old: Value,
    new: Value,
    /// `None` where holdfast warns that the live object decides.
    allowed: Option<bool>,
}

fn cases(cluster: &Cluster) -> Vec<Case> {
    let files = std::fs::read_dir(repository("policies/kubernetes"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.to_str().unwrap().ends_with(".test.yaml"));
    let files = files.filter(|file| !file.ends_with("later-versions.test.yaml"));
    let mut cases = Vec::new();
    for test in files.flat_map(|file| read_yaml(cluster, &file)) {
        for case in items(&test["spec"]["cases"]) {
            let [old, new] = ["old", "new"].map(|side| {
                let mut object = test["spec"]["base"].clone();
                json_patch::merge(&mut object, &case[side]);
                rename(&mut object, cases.len());
                object
            });
            cases.push(Case {
                title: format!("{}: {}", test["metadata"]["name"], case["name"]),
                allowed: items(&case["warnings"])
                    .is_empty()
                    .then(|| case["verdict"] == "Allowed"),
                old,
                new,
            });
        }
    }
    cases
}

/// Gives each case an object of its own, and keeps the quotas away from the Pods.
fn rename(object: &mut Value, number: usize) {
    let renamed = match text(&object["kind"]) {
        "CustomResourceDefinition" => {
            let group = format!("case-{number}.example.com");
            json!({"metadata": {"name": format!("widgets.{group}")}, "spec": {"group": group}})
        }
        "IPAddress" => json!({}),
        "ResourceQuota" => {
            json!({"metadata": {"name": format!("case-{number}"), "namespace": "quotas"}})
        }
        _ => json!({"metadata": {"name": format!("case-{number}")}}),
    };
    json_patch::merge(object, &renamed);
}

#[test]
fn the_packs_cases_have_the_verdict_of_kubectl_apply() {
    let cluster = Cluster::start();
    cluster.create_namespace("quotas");
    let cases = cases(&cluster);
    let apply = |objects: Vec<Value>| {
        cluster.kubectl_with(
            &["apply", SERVER_ALONE, "--output=name", "-f", "-"],
            &list(&objects),
        )
    };
    let without_status = |case: &Case| {
        let mut manifest = case.old.clone();
        manifest.as_object_mut().unwrap().remove("status");
        manifest
    };
    apply(cases.iter().map(without_status).collect()).assert_ok();
    for old in cases
        .iter()
        .map(|case| &case.old)
        .filter(|old| old.get("status").is_some())
    {
        let patch = json!({"status": old["status"]}).to_string();
        let command = [
            "patch",
            "--subresource=status",
            "--type=merge",
            "--patch",
            &patch,
            "-f",
            "-",
        ];
        cluster.kubectl_with(&command, &old.to_string()).assert_ok();
    }

    let applied = apply(cases.iter().map(|case| case.new.clone()).collect());
    let passed = |case: &Case| {
        applied
            .stdout
            .contains(&format!("/{}\n", text(&case.new["metadata"]["name"])))
    };
    let wrong = cases
        .iter()
        .filter(|case| case.allowed.is_some_and(|allowed| allowed != passed(case)));
    let wrong: Vec<&str> = wrong.map(|case| case.title.as_str()).collect();
    let compared = cases.iter().filter(|case| case.allowed.is_some()).count();
    println!(
        "{compared} of {} cases compared, {} disagreements",
        cases.len(),
        wrong.len()
    );
    assert!(
        cases.len() > 100 && wrong.is_empty(),
        "{wrong:#?}\n{}",
        applied.stderr
    );
}
