//! Telling manifests from the other YAML and JSON that a folder holds.

use std::path::Path;

use holdfast_core::Object;
use holdfast_yaml::{Parsed, Reading};
use serde_json::Value;

use super::Search;

/// Drops what is not meant for a cluster, and says whether that was the whole file.
pub fn pass_over(path: &Path, reading: &mut Reading, search: Search) -> bool {
    let guesses = search == Search::Manifests;
    if !reading.meant_as_manifest || (guesses && is_helm_template(path, reading)) {
        reading.parsed = Parsed::default();
        return true;
    }
    let Parsed {
        documents,
        problems,
    } = &mut reading.parsed;
    let found = documents.len();
    documents.retain(|it| !(belongs_to_a_tool(&it.value) || guesses && seems_local(&it.value)));
    found > 0 && documents.is_empty() && problems.is_empty()
}

pub fn is_policy_test(object: &Value) -> bool {
    object.kind() == "PolicyTest" && object.api_version().starts_with("holdfast.dev/")
}

/// Real manifests hold `{{ }}` too, as in alert rules and in a HelmRelease's values. So outside a
/// chart, the braces must stand where no manifest could have them.
fn is_helm_template(path: &Path, reading: &Reading) -> bool {
    let text = &reading.file.text;
    if !text.contains("{{") {
        return false;
    }
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let folders = || path.ancestors().filter(|it| it.ends_with("templates"));
    let helm_words = [".Values", ".Release.", ".Chart.", "include \""];
    let is_likely = folders().next().is_some() || helm_words.iter().any(|it| text.contains(it));
    folders().any(|it| it.with_file_name("Chart.yaml").is_file())
        || (is_likely && braces_spoil_it(reading))
}

fn braces_spoil_it(reading: &Reading) -> bool {
    let Parsed {
        documents,
        problems,
    } = &reading.parsed;
    let lines: Vec<_> = reading.file.text.lines().collect();
    let before_braces = |line: usize| Some(lines.get(line.checked_sub(1)?)?.split_once("{{")?.0);
    // The parser may notice bare braces only on the next line.
    let is_at_braces = |line: usize| {
        let above = before_braces(line.saturating_sub(1));
        before_braces(line).is_some() || above.is_some_and(|it| !it.contains(['"', '\'', '#']))
    };
    problems.iter().filter_map(|it| it.line).any(is_at_braces)
        || documents.iter().any(|it| {
            [it.value.name(), it.value.namespace()]
                .iter()
                .any(|it| it.contains("{{"))
        })
}

/// Kustomizations and the like have a kind, but no cluster stores them.
fn belongs_to_a_tool(object: &Value) -> bool {
    let groups = ["kustomize.config.k8s.io/", "skaffold/"];
    groups.iter().any(|it| object.api_version().starts_with(it))
        || object.api_version() == "builtin"
}

/// Marked as such, or like a kubeconfig without anything that a cluster would store.
fn seems_local(object: &Value) -> bool {
    let local = object.annotation("config.kubernetes.io/local-config");
    let content = ["metadata", "spec", "data", "stringData"];
    local.is_some_and(|value| value != "false")
        || content.iter().all(|key| object.get(key).is_none())
}
