//! From policies to the objects that make an API server enforce them.

pub(crate) mod message;
pub(crate) mod normal;
mod rule;
mod scope;
pub(crate) mod sites;
pub(crate) mod syntax;
mod vap;
pub(crate) mod variables;
mod webhooks;

pub use scope::spare_control_plane;
pub use webhooks::webhooks;

use serde_json::{Value, json};

use crate::{Action, FieldPolicy, PolicySet, Rule};

const API_VERSION: &str = "admissionregistration.k8s.io/v1";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Enforce {
    /// The webhook judges everything, plain ValidatingAdmissionPolicies included
    Webhook,
    /// No webhook: rules that read facts, and defaults, are not enforced
    Vap,
    /// The API server runs what it can, and the webhook the rest
    #[default]
    Both,
}

impl Enforce {
    /// As `--enforce` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Webhook => "webhook",
            Self::Vap => "vap",
            Self::Both => "both",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub enforce: Enforce,
    /// Where holdfast is installed.
    pub own_namespace: Option<String>,
}

fn enforced(set: &PolicySet) -> impl Iterator<Item = &FieldPolicy> {
    set.field_policies()
        .iter()
        .filter(|policy| !policy.check_only)
}

pub struct Rendered {
    pub policy: Value,
    pub binding: Value,
}

/// A binding has one action for all of its policy, so each action that a FieldPolicy uses gets its own pair.
pub fn admission_policies(set: &PolicySet, target: &Target) -> Vec<Rendered> {
    let actions = |policy| {
        [Action::Deny, Action::Warn, Action::Audit].map(|action| render(policy, action, target))
    };
    enforced(set).flat_map(actions).flatten().collect()
}

fn render(policy: &FieldPolicy, action: Action, target: &Target) -> Option<Rendered> {
    let rules: Vec<&Rule> = policy
        .rules
        .iter()
        .filter(|rule| policy.renders(rule, action, target))
        .collect();
    let deletion = policy.renders_deletion(action, target);
    let operations = policy.operations(rules.iter().copied(), deletion);
    if operations.is_empty() {
        return None;
    }
    let (suffix, verb) = match action {
        Action::Deny => ("", "Deny"),
        Action::Warn => (".warn", "Warn"),
        Action::Audit => (".audit", "Audit"),
    };
    let name = format!("{}{suffix}", policy.vap_name());
    let mut spec = vap::judging(policy, action, &rules, deletion, target);
    spec["failurePolicy"] = "Fail".into();
    spec["matchConstraints"] = scope::match_constraints(policy, &operations, target);
    let object = |kind: &str, spec: Value| json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec});
    Some(Rendered {
        policy: object("ValidatingAdmissionPolicy", spec),
        binding: object(
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": name, "validationActions": [verb]}),
        ),
    })
}

/// One sentence for each thing that no ValidatingAdmissionPolicy can do.
pub fn webhook_only(set: &PolicySet) -> Vec<String> {
    let mut sentences = Vec::new();
    for policy in enforced(set) {
        let name = &policy.name;
        let reading = policy.rules.iter().filter(|rule| rule.reads_facts());
        sentences.extend(
            reading.map(|rule| format!("{name}: the rule on {} reads facts", rule.entry.path)),
        );
        sentences.extend(
            policy
                .defaults
                .iter()
                .map(|default| format!("{name}: {} has a default", default.entry.path)),
        );
        let denies = policy.deletion == Some(Action::Deny)
            || policy
                .rules
                .iter()
                .any(|rule| rule.entry.action == Action::Deny);
        if denies && !(policy.exempt.users.is_empty() && policy.exempt.groups.is_empty()) {
            sentences.push(format!("{name}: an exempt user gets a warning"));
        }
    }
    sentences.dedup();
    sentences
}
