//! Telling manifests from the other YAML and JSON that a folder holds.

use std::path::Path;

use serde_json::Value;

use crate::manifest::{Parsed, Reading};
use crate::object::Object;

/// Drops what is not meant for a cluster, and says whether that was the whole file.
pub fn pass_over(path: &Path, reading: &mut Reading) -> bool {
    if !reading.meant_as_manifest || is_helm_template(path, reading) {
        reading.parsed = Parsed::default();
        return true;
    }
    let Parsed {
        documents,
        problems,
    } = &mut reading.parsed;
    let found = documents.len();
    documents.retain(|document| !configures_a_tool(&document.value));
    found > 0 && documents.is_empty() && problems.is_empty()
}

pub fn is_policy_test(object: &Value) -> bool {
    object.kind() == "PolicyTest" && object.api_version().starts_with("holdfast.dev/")
}

/// Takes two signs of three, because real manifests hold `{{ }}` too, as in alert rules.
fn is_helm_template(path: &Path, reading: &Reading) -> bool {
    let text = &reading.file.text;
    if !text.contains("{{") {
        return false;
    }
    let helm_words = [".Values", ".Release.", ".Chart.", "include \""];
    let signs = [
        path.iter().any(|folder| folder == "templates"),
        helm_words.iter().any(|word| text.contains(word)),
        !reading.parsed.problems.is_empty(),
    ];
    signs.iter().filter(|&&sign| sign).count() >= 2
}

/// Kustomizations, kubeconfigs and the like have a kind, but no cluster stores them.
fn configures_a_tool(object: &Value) -> bool {
    let local = object.annotation("config.kubernetes.io/local-config");
    let groups = ["kustomize.config.k8s.io/", "skaffold/"];
    let content = ["metadata", "spec", "data", "stringData"];
    groups.iter().any(|it| object.api_version().starts_with(it))
        || object.api_version() == "builtin"
        || local.is_some_and(|value| value != "false")
        || content.iter().all(|key| object.get(key).is_none())
}
