//! Which requests reach a policy, in the terms that webhooks and ValidatingAdmissionPolicies share.

use std::collections::BTreeSet;

use holdfast_core::{BUILT_IN_GROUPS, Operation, Operator, Requirement, Selector};
use serde_json::{Value, json};

use super::Target;
use super::syntax::strings;
use crate::{FieldPolicy, SPARED_NAMESPACES};

pub fn match_constraints(policy: &FieldPolicy, operations: &[Operation], target: &Target) -> Value {
    json!({
        "matchPolicy": "Exact",
        "namespaceSelector": sparing(policy.target.namespace_selector.clone(), policy, target),
        "objectSelector": policy.target.object_selector,
        "resourceRules": resource_rules(policy, operations, policy.judges_status),
    })
}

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

/// The same as a match condition, for rules that may mix built-in and custom kinds.
pub fn sparing_condition(target: &Target) -> Value {
    let namespace =
        r#"request.resource.resource == "namespaces" ? request.?name : request.?namespace"#;
    let (groups, spared) = (strings(BUILT_IN_GROUPS), strings(spared_namespaces(target)));
    let expression = format!(
        r#"!(request.resource.group in {groups} && ({namespace}).orValue("") in {spared})"#
    );
    json!({"name": "holdfast.dev/spare-the-control-plane", "expression": expression})
}

/// Gives a plain ValidatingAdmissionPolicy that condition, if it matches a built-in kind.
pub fn spare_control_plane(policy: &mut Value, target: &Target) {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let (spec, sparing) = (&policy["spec"], sparing_condition(target));
    let is_built_in = items(&spec["matchConstraints"]["resourceRules"])
        .flat_map(|rule| items(&rule["apiGroups"]).filter_map(Value::as_str))
        .any(|group| group == "*" || BUILT_IN_GROUPS.contains(&group));
    if is_built_in {
        // The policy may have been exported from a cluster.
        let own = items(&spec["matchConditions"]).filter(|it| it["name"] != sparing["name"]);
        let conditions: Vec<_> = own.chain([&sparing]).collect();
        let patch = json!({"spec": {"matchConditions": conditions}});
        json_patch::merge(policy, &patch);
    }
}
