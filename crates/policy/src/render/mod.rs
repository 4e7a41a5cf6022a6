//! From policies to the objects that make an API server enforce them.

mod message;
mod normal;
mod rule;
mod scope;
mod sites;
mod syntax;
mod vap;
mod variables;
mod webhooks;

pub use scope::spare_control_plane;
pub use vap::admission_policies;
pub use webhooks::webhooks;

use crate::{Action, FieldPolicy, PolicySet};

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
