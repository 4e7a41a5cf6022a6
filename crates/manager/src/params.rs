//! Keeps the API server watching the built-in kinds that plain policies take as params.
//!
//! When the last binding with such a param goes, the server stops its informer and can't start it
//! again, so everyone's later bindings see stale params until it restarts (kubernetes#133827). A
//! keeper is a policy of that param kind that matches nothing. It has no owner, so it outlasts the
//! recovery command, a change of mode and an uninstall.

use std::collections::BTreeSet;

use holdfast_cluster::{Api, Error, Kind, LASTING_LABEL, kinds};
use holdfast_core::{BUILT_IN_GROUPS, Gvk};
use serde_json::{Value, json};

use super::SETTLING;

/// The keepers that these policies need, each before its binding.
pub fn keepers<'a>(policies: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let params = policies
        .map(|it| &it["spec"]["paramKind"])
        .filter(|it| it.is_object());
    let kinds: BTreeSet<_> = params
        .map(Gvk::of)
        .filter(|it| BUILT_IN_GROUPS.contains(&it.group.as_str()))
        .collect();
    kinds.iter().flat_map(keeper).collect()
}

fn keeper(param: &Gvk) -> [Value; 2] {
    let name = format!("params.holdfast.dev.{}.{}", param.kind, param.api_version())
        .to_lowercase()
        .replace('/', ".");
    let object = |kind: Kind, spec| json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name, "labels": {LASTING_LABEL: "params"}}, "spec": spec});
    let nothing = json!({"apiGroups": ["holdfast.dev"], "apiVersions": ["v1alpha1"], "operations": ["CONNECT"], "resources": ["nothing"]});
    let policy = json!({
        "paramKind": {"apiVersion": param.api_version(), "kind": param.kind},
        "failurePolicy": "Ignore",
        "matchConstraints": {"resourceRules": [nothing]},
        "validations": [{"expression": "true"}]});
    [
        object(kinds::POLICY, policy),
        object(
            kinds::BINDING,
            json!({"policyName": name, "validationActions": ["Audit"]}),
        ),
    ]
}

/// Creates those that are missing, and returns once the server knows of them.
pub async fn keep(api: &Api, keepers: &[Value]) -> Result<(), Error> {
    let mut is_new = false;
    for keeper in keepers {
        if api.live(keeper).await?.is_none() {
            match api.create(keeper).await {
                Err(error) if !error.is_conflict() => return Err(error),
                _ => is_new = true,
            }
        }
    }
    if is_new {
        tokio::time::sleep(SETTLING).await;
    }
    Ok(())
}

/// For the policies that are about to go. It may lack the rights, which must not keep them in force.
pub async fn keep_if_possible(api: &Api, leaving: &[&Value]) -> Option<String> {
    let error = keep(api, &keepers(leaving.iter().copied())).await.err()?;
    Some(format!(
        "the API server may see stale params until it restarts, unless another binding has params of that kind: {error}"
    ))
}
