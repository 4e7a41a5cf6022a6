//! FieldPolicy as a Kubernetes API: its CRD, the guard on its authors' rights, and its status.

mod gaps;
mod guard;
mod readiness;
mod schema;
mod status;

use holdfast_cluster::{Api, Error, Kind, LASTING_LABEL, Owner, kinds};
use serde_json::{Value, json};

pub(crate) use gaps::Gaps;
pub(crate) use readiness::Observed;
pub(crate) use status::Reporter;
pub use status::stand_down;

/// Of the CRD, and of the guard and its binding.
pub const NAME: &str = "fieldpolicies.holdfast.dev";
pub const GROUP: &str = "holdfast.dev";
pub const RESOURCE: &str = "fieldpolicies";

/// The guard comes first, so that the kind is never served without it.
pub fn manifests() -> [Value; 3] {
    let binding = json!({"policyName": NAME, "validationActions": ["Deny"]});
    [
        lasting(&kinds::POLICY, guard::spec()),
        lasting(&kinds::BINDING, binding),
        lasting(&kinds::CRD, definition()),
    ]
}

/// Deleting the CRD would delete the users' policies, so no tool is to remove it with holdfast.
fn lasting(kind: &Kind, spec: Value) -> Value {
    let annotations = json!({
        "helm.sh/resource-policy": "keep",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"});
    let metadata =
        json!({"name": NAME, "labels": {LASTING_LABEL: "policy-api"}, "annotations": annotations});
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec})
}

fn definition() -> Value {
    let column = |name, path| json!({"name": name, "type": "string", "jsonPath": path});
    let ready = |field| format!(r#".status.conditions[?(@.type=="Ready")].{field}"#);
    let columns = [
        column("Kinds", ".status.kinds".into()),
        column("Action", ".status.action".into()),
        column("Enforced by", ".status.enforcedBy".into()),
        column("Ready", ready("status")),
        column("Reason", ready("reason")),
        json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}),
        json!({"name": "Message", "type": "string", "jsonPath": ready("message"), "priority": 1}),
    ];
    json!({
        "group": GROUP,
        "scope": "Cluster",
        "names": {"kind": kinds::FIELD_POLICY.name, "plural": RESOURCE, "singular": "fieldpolicy", "categories": ["holdfast"]},
        "versions": [{
            "name": "v1alpha1", "served": true, "storage": true,
            "subresources": {"status": {}},
            "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": schema::of_field_policy()}}]})
}

/// For `dev`, which leaves the objects alone if something else brought them.
pub async fn provide(api: &Api, owner: &Owner) -> Result<(), Error> {
    for wanted in manifests() {
        if api
            .live(&wanted)
            .await?
            .is_none_or(|it| owner.has_written(&it))
        {
            match api.apply(&wanted, false).await {
                Err(error) if !error.is_conflict() => return Err(error),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Refuses a policy that does not compile. It may be skipped: such a policy only keeps its last good
/// form, while a dead webhook must not stand in the way of a repair.
pub fn webhook(client_config: Value) -> Value {
    json!({
        "name": "field-policies.holdfast.dev",
        "admissionReviewVersions": ["v1"],
        "clientConfig": client_config,
        "failurePolicy": "Ignore",
        "matchConditions": [{"name": "new-spec", "expression": "oldObject == null || oldObject.spec != object.spec"}],
        "rules": [{"apiGroups": [GROUP], "apiVersions": ["*"], "resources": [RESOURCE], "operations": ["CREATE", "UPDATE"]}],
        "sideEffects": "None",
        "timeoutSeconds": 5})
}
