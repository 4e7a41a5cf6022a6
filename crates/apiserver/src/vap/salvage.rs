//! What can be read of a cluster's policy or binding that has fields or values unknown to holdfast:
//! enough to tell which requests it may match. A part that can't be read narrows nothing.

use holdfast_core::Loose;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::spec::{Action, BindingSpec, MatchResources, PolicySpec, Rule};

fn part<T: DeserializeOwned + Default>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_default()
}

pub(super) fn policy(spec: &Value) -> PolicySpec {
    PolicySpec {
        match_constraints: resources(&spec["matchConstraints"]),
        param_kind: part(&spec["paramKind"]),
        match_conditions: part(&spec["matchConditions"]),
        failure_policy: part(&spec["failurePolicy"]),
        variables: Vec::new(),
        validations: Vec::new(),
        audit_annotations: Vec::new(),
    }
}

pub(super) fn binding(spec: &Value) -> BindingSpec {
    let actions: Option<_> = part(&spec["validationActions"]);
    BindingSpec {
        policy_name: part(&spec["policyName"]),
        validation_actions: actions.unwrap_or_else(|| vec![Action::Deny]),
        param_ref: None,
        match_resources: resources(&spec["matchResources"]),
    }
}

fn resources(given: &Value) -> MatchResources {
    let rule = |rule: &Value| Rule {
        api_groups: part(&rule["apiGroups"]),
        api_versions: part(&rule["apiVersions"]),
        operations: part(&rule["operations"]),
        resources: part(&rule["resources"]),
        resource_names: part(&rule["resourceNames"]),
        scope: part(&rule["scope"]),
    };
    MatchResources {
        namespace_selector: part(&given["namespaceSelector"]),
        object_selector: part(&given["objectSelector"]),
        resource_rules: given["resourceRules"].items().iter().map(rule).collect(),
        exclude_resource_rules: part(&given["excludeResourceRules"]),
        match_policy: part(&given["matchPolicy"]),
    }
}
