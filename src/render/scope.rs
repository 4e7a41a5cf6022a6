//! Which requests reach a policy, in the terms that webhooks and ValidatingAdmissionPolicies share.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Target;
use crate::object::{Operation, Operator, Requirement, Selector};
use crate::policy::{FieldPolicy, SPARED_NAMESPACES};

/// `status` adds the subresource, which a rule for the resource doesn't cover.
pub fn resource_rules(policy: &FieldPolicy, operations: &[Operation], status: bool) -> Vec<Value> {
    let target = &policy.target;
    let versions = if target.versions.is_empty() {
        json!(["*"])
    } else {
        json!(target.versions)
    };
    let rule = |resource: &str, operations: &[Operation]| json!({"apiGroups": [target.group], "apiVersions": versions, "resources": [resource], "operations": operations});
    let status = status && operations.contains(&Operation::Update);
    let status = status.then(|| rule(&format!("{}/status", target.resource), &[Operation::Update]));
    (!operations.is_empty())
        .then(|| rule(&target.resource, operations))
        .into_iter()
        .chain(status)
        .collect()
}

pub fn spared_namespaces(target: &Target) -> BTreeSet<&str> {
    SPARED_NAMESPACES
        .into_iter()
        .chain(target.own_namespace.as_deref())
        .collect()
}

/// Narrows `selector` so that it spares the namespaces that a repair needs.
pub fn sparing(mut selector: Selector, policy: &FieldPolicy, target: &Target) -> Selector {
    if policy.is_built_in() {
        let values = spared_namespaces(target)
            .into_iter()
            .map(str::to_owned)
            .collect();
        selector.match_expressions.push(Requirement {
            key: "kubernetes.io/metadata.name".into(),
            operator: Operator::NotIn,
            values,
        });
    }
    selector
}
