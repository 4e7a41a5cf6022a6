//! Which requests reach a policy, in the terms that webhooks and ValidatingAdmissionPolicies share.

use std::collections::BTreeSet;

use holdfast_core::{
    BUILT_IN_GROUPS, Loose, NAME_LABEL, Operation, Operator, Requirement, Selector,
};
use serde_json::{Value, json};

use super::Target;
use super::calls::{self, Write};
use super::syntax::strings;
use crate::doors::Door;
use crate::{FieldPolicy, PolicySet, SPARED_NAMESPACES};

/// Writes to a policy's objects.
pub struct Requests {
    pub writes: Vec<Write>,
    /// They carry the object itself, with its labels and in a version of its own.
    pub carry_it: bool,
}

impl Requests {
    /// A rule for a resource doesn't cover its `subresources`, which take only updates.
    pub fn to(policy: &FieldPolicy, operations: &[Operation], subresources: &[&str]) -> Self {
        let resource = &policy.target.resource;
        let own = operations.iter().map(|it| (resource.clone(), *it));
        let updated = subresources
            .iter()
            .filter(|_| operations.contains(&Operation::Update));
        let updated = updated.map(|it| (format!("{resource}/{it}"), Operation::Update));
        Self::new(policy, own.chain(updated), true)
    }

    pub fn through(door: Door, policy: &FieldPolicy) -> Self {
        let operation = if door == Door::Scale {
            Operation::Update
        } else {
            Operation::Create
        };
        let own = format!("{}/{}", policy.target.resource, door.name());
        let resources = (door == Door::Binding)
            .then(|| "bindings".into())
            .into_iter()
            .chain([own]);
        Self::new(policy, resources.map(|it| (it, operation)), false)
    }

    fn new(
        policy: &FieldPolicy,
        writes: impl Iterator<Item = (String, Operation)>,
        carry_it: bool,
    ) -> Self {
        let write = |(resource, operation)| Write {
            group: policy.target.group.clone(),
            resource,
            operation,
        };
        Self {
            writes: writes.map(write).collect(),
            carry_it,
        }
    }

    /// One list for each registration that they need.
    pub fn versions(
        &self,
        set: &PolicySet,
        policy: &FieldPolicy,
        target: &Target,
    ) -> Vec<Vec<String>> {
        match self.carry_it {
            true => target.survey.versions(set, policy),
            false => vec![Vec::new()],
        }
    }

    /// For the namespace, and for the object.
    pub fn selectors(&self, policy: &FieldPolicy, target: &Target) -> [Selector; 2] {
        let objects = self.carry_it.then(|| policy.target.object_selector.clone());
        [
            sparing(policy.target.namespace_selector.clone(), policy, target),
            objects.unwrap_or_default(),
        ]
    }

    pub fn match_constraints(
        &self,
        policy: &FieldPolicy,
        versions: &[String],
        target: &Target,
    ) -> Value {
        let [namespaces, objects] = self.selectors(policy, target);
        json!({
            "matchPolicy": "Equivalent",
            "namespaceSelector": namespaces,
            "objectSelector": objects,
            "resourceRules": calls::rules(versions, &Vec::from_iter(&self.writes)),
        })
    }
}

/// Adds to the `matchConditions` of a webhook, or of a policy's `spec`.
pub fn add_condition(spec: &mut Value, name: &str, expression: String) {
    let condition = json!({"name": name, "expression": expression});
    match &mut spec["matchConditions"] {
        Value::Array(conditions) => conditions.push(condition),
        none => *none = json!([condition]),
    }
}

fn spared_namespaces(target: &Target) -> BTreeSet<&str> {
    SPARED_NAMESPACES
        .into_iter()
        .chain(target.own_namespace.as_deref())
        .collect()
}

/// Narrows `selector` so that it spares the namespaces that a repair needs.
fn sparing(mut selector: Selector, policy: &FieldPolicy, target: &Target) -> Selector {
    if policy.is_built_in() {
        let spared = Requirement::new(NAME_LABEL, Operator::NotIn, spared_namespaces(target));
        selector.match_expressions.push(spared);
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
    let (spec, sparing) = (&policy["spec"], sparing_condition(target));
    let is_built_in = spec["matchConstraints"]["resourceRules"]
        .items()
        .iter()
        .flat_map(|rule| rule["apiGroups"].texts())
        .any(|group| group == "*" || BUILT_IN_GROUPS.contains(&group));
    if is_built_in {
        // The policy may have been exported from a cluster.
        let own = spec["matchConditions"]
            .items()
            .iter()
            .filter(|it| it["name"] != sparing["name"]);
        let conditions: Vec<_> = own.chain([&sparing]).collect();
        let patch = json!({"spec": {"matchConditions": conditions}});
        json_patch::merge(policy, &patch);
    }
}
