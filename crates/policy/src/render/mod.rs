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
pub(crate) use vap::label_tests;
pub use webhooks::webhooks;

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use self::doors::Held;
use self::scope::Requests;
use crate::doors::Survey;
use crate::{Action, Expression, FieldPolicy, PolicySet, Rule};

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
    let spec = vap::judging(policy, action, &rules, deletion, target);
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
    webhook_only_in(set, &Survey::default())
}

/// The same, in a cluster whose CRDs are known.
pub fn webhook_only_in(set: &PolicySet, survey: &Survey) -> Vec<String> {
    let (mut sentences, mut seen) = (Vec::new(), HashSet::new());
    for policy in enforced(set) {
        let all = beyond_rendering(policy)
            .into_iter()
            .chain(doors::left_open(set, policy, survey));
        sentences.extend(all.map(|it| format!("{}: {it}", policy.name)));
    }
    sentences.retain(|it| seen.insert(it.clone()));
    sentences
}

fn beyond_rendering(policy: &FieldPolicy) -> Vec<String> {
    const TOO_NEW: &str = "needs a newer API server";
    let why = |expressions: &mut dyn Iterator<Item = &Expression>| {
        let beyond: Vec<_> = expressions.filter(|it| it.needs_webhook()).collect();
        let reads_facts = beyond.iter().any(|it| !it.facts.is_empty());
        (!beyond.is_empty()).then_some(if reads_facts { "reads facts" } else { TOO_NEW })
    };
    let mut sentences =
        Vec::from_iter(why(&mut policy.condition.iter()).map(|why| format!("its condition {why}")));
    for rule in &policy.rules {
        let too_long = (rule.may_abstain() && rule.entry.action == Action::Deny)
            .then_some("is skipped for a value too long for the server's cost limit");
        let why = why(&mut rule.expressions()).or(too_long);
        sentences.extend(why.map(|why| format!("the rule on {} {why}", rule.entry.path)));
    }
    sentences
        .extend(why(&mut policy.deletion_expressions()).map(|why| format!("a deleteRule {why}")));
    sentences.extend(
        policy
            .defaults
            .iter()
            .map(|it| format!("{} has a default", it.entry.path)),
    );
    let mut actions = policy
        .rules
        .iter()
        .map(|it| it.entry.action)
        .chain(policy.deletion);
    if actions.any(|it| it == Action::Deny) && !policy.exempt.is_empty() {
        sentences.push("an exempt user gets a warning".into());
    }
    sentences
}
