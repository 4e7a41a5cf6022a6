//! From policies to the objects that make an API server enforce them.

mod calls;
mod doors;
pub(crate) mod message;
pub(crate) mod normal;
pub(crate) mod rule;
mod scope;
pub(crate) mod sites;
pub(crate) mod syntax;
mod vap;
pub(crate) mod variables;
mod webhooks;

pub use scope::spare_control_plane;
pub use webhooks::webhooks;

use std::sync::Arc;

use serde_json::{Value, json};

use self::doors::Held;
use self::scope::Requests;
use crate::doors::Survey;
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
    pub survey: Arc<Survey>,
}

fn enforced(set: &PolicySet) -> impl Iterator<Item = &FieldPolicy> {
    set.field_policies()
        .iter()
        .filter(|policy| !policy.check_only)
}

pub struct Rendered {
    /// The name of the FieldPolicy that it comes from.
    pub field_policy: String,
    pub policy: Value,
    pub binding: Value,
}

/// A binding has one action for all of its policy, so each action that a FieldPolicy uses gets its own pair.
pub fn admission_policies(set: &PolicySet, target: &Target) -> Vec<Rendered> {
    let actions = |policy| {
        [Action::Deny, Action::Warn, Action::Audit]
            .map(|action| render(set, policy, action, target))
    };
    enforced(set).flat_map(actions).flatten().collect()
}

/// What judges the writes that carry the object.
fn front_door(policy: &FieldPolicy, action: Action, target: &Target) -> Option<Held> {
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
    let mut spec = vap::judging(policy, action, &rules, deletion, target);
    if policy.judges("finalize") {
        scope::add_condition(
            &mut spec,
            "not-ending",
            format!("!({})", doors::ends_a_namespace()),
        );
    }
    Some(Held {
        door: "",
        spec,
        requests: Requests::to(policy, &operations, &policy.subresources),
    })
}

fn render(set: &PolicySet, policy: &FieldPolicy, action: Action, target: &Target) -> Vec<Rendered> {
    let (suffix, verb) = match action {
        Action::Deny => ("", "Deny"),
        Action::Warn => (".warn", "Warn"),
        Action::Audit => (".audit", "Audit"),
    };
    let mut rendered = Vec::new();
    for held in front_door(policy, action, target)
        .into_iter()
        .chain(doors::held(set, policy, action, target))
    {
        for (position, versions) in held
            .requests
            .versions(set, policy, target)
            .iter()
            .enumerate()
        {
            let version = versions
                .first()
                .filter(|_| position > 0)
                .map_or("", String::as_str);
            let name = match format!("{}{version}", held.door) {
                door if door.is_empty() => format!("{}{suffix}", policy.vap_name()),
                door => format!(
                    "{}{suffix}",
                    policy
                        .vap_name()
                        .replacen("holdfast", &format!("holdfast.{door}"), 1)
                ),
            };
            let mut spec = held.spec.clone();
            spec["failurePolicy"] = "Fail".into();
            spec["matchConstraints"] = held.requests.match_constraints(policy, versions, target);
            let object = |kind: &str, spec: Value| json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec});
            let binding = json!({"policyName": name, "validationActions": [verb]});
            rendered.push(Rendered {
                field_policy: policy.name.clone(),
                policy: object("ValidatingAdmissionPolicy", spec),
                binding: object("ValidatingAdmissionPolicyBinding", binding),
            });
        }
    }
    rendered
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
        let open = doors::left_open(set, policy, &Target::default());
        sentences.extend(open.into_iter().map(|door| format!("{name}: {door}")));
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
