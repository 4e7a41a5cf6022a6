//! `holdfast check` beside a real API server, on custom resources and on built-in kinds.

mod built_in;
mod crds;
mod definitions;
mod formats;
mod generate;
mod mistakes;

use serde_json::{Value, json};

use crate::support::{Cluster, run};

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// The result of `holdfast check` for each of `new`, in order.
fn check(
    cluster: &Cluster,
    crds: &[Value],
    old: &[Value],
    new: &[Value],
    flags: &[&str],
) -> Vec<Value> {
    for (name, objects) in [("crds.json", crds), ("old.json", old), ("new.json", new)] {
        cluster.write(name, &list(objects));
    }
    let files = ["--policies", "crds.json", "--old", "old.json", "new.json"];
    let mut command = cluster.holdfast(&["check", "--output", "json"]);
    let version = cluster.get("/version").assert_ok();
    command.env("HOLDFAST_KUBE_VERSION", text(&version["gitVersion"]));
    let finished = run(command.args(flags).args(files), "");
    assert!(
        matches!(finished.code, Some(0 | 1)),
        "{}{}",
        finished.stderr,
        finished.stdout
    );
    let report: Value = serde_json::from_str(&finished.stdout).unwrap();
    let result_of = |object: &Value| {
        let is_its =
            |it: &&Value| it["kind"] == object["kind"] && it["name"] == object["metadata"]["name"];
        items(&report["results"])
            .iter()
            .find(is_its)
            .unwrap()
            .clone()
    };
    new.iter().map(result_of).collect()
}

fn admitted(given: &Value, result: &Value) -> Value {
    let patch: json_patch::Patch = serde_json::from_value(result["patch"].clone()).unwrap();
    let mut object = given.clone();
    json_patch::patch(&mut object, &patch).unwrap();
    object
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A cluster-scoped kind whose `v1` has the schema. Its `v0` takes anything, and so can store what `v1` would refuse.
fn crd(kind: &str, schema: &Value, has_status: bool) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let subresources = if has_status {
        json!({"status": {}})
    } else {
        json!({})
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {
            "group": "example.com", "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": "v1", "served": true, "storage": true, "subresources": subresources, "schema": {"openAPIV3Schema": schema}},
                {"name": "v0", "served": true, "storage": false, "schema": {"openAPIV3Schema": anything}},
            ],
        },
    })
}

/// Sends a write that the server judges strictly, as kubectl asks it to, and doesn't keep.
fn try_write(cluster: &Cluster, method: &str, path: &str, object: &Value) -> crate::support::Reply {
    cluster.request(
        method,
        &format!("{path}?dryRun=All&fieldValidation=Strict"),
        Some(object),
    )
}
