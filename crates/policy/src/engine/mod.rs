//! From a request to a decision. It reads only its arguments, so that `check` and the webhook agree.

mod assumed_defaults;
pub(crate) mod context;
mod defaults;
pub(crate) mod normal;
mod offline;
pub(crate) mod rules;
mod scope;
pub(crate) mod sites;
mod stored;
pub(crate) mod values;
mod views;

use context::Context;
pub use offline::{admit, audit, describe, place};
pub use stored::{as_stored, facts_of, stored_among, stored_sources};

use crate::doors;
use crate::{Action, Expression, FieldPolicy, PolicySet, Rule};
use holdfast_core::{Decision, Operation, Request};
use holdfast_facts::{FactSource, Facts};

/// The webhook's route that refuses a FieldPolicy which doesn't compile.
pub const POLICY_PATH: &str = "/validate/field-policy";

/// How much of the judging falls to the engine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Share {
    Everything,
    /// The API server runs the plain and the rendered policies too, and gives their warnings itself.
    BesideVaps,
}

impl Share {
    /// The webhook's route. It is in the registration, so `serve` can't disagree with the manager.
    pub fn path(self) -> &'static str {
        match self {
            Self::Everything => "/validate",
            Self::BesideVaps => "/validate/beside-vaps",
        }
    }

    pub fn fact_sources(self, set: &PolicySet) -> Vec<FactSource> {
        match self {
            Self::Everything => set.fact_sources().into(),
            Self::BesideVaps => set.fact_sources_beside_vaps(),
        }
    }

    /// Denials stay: they guard the moment before a rendered policy takes effect, and warn exempt users.
    pub fn takes(self, action: Action) -> bool {
        self == Self::Everything || action == Action::Deny
    }

    pub fn takes_rule(self, rule: &Rule) -> bool {
        self.takes(rule.entry.action) || rule.needs_webhook()
    }
}

/// The FieldPolicies that apply to the request.
pub fn matching<'a>(
    set: &'a PolicySet,
    facts: &'a Facts,
    request: &'a Request,
) -> Vec<&'a FieldPolicy> {
    Context::all(set, facts, request)
        .map(|context| context.policy)
        .collect()
}

/// Fills in defaults, in the request's object and as a patch in the decision.
pub fn mutate(set: &PolicySet, facts: &Facts, request: &mut Request, decision: &mut Decision) {
    if !matches!(request.subresource.as_str(), "" | "status") {
        return;
    }
    for policy in set.policies_for(&request.kind.group, &request.resource) {
        Judge { set, facts }.defaults(policy, request, decision);
    }
}

fn judge_plain_policies(
    set: &PolicySet,
    facts: &Facts,
    request: &Request,
    decision: &mut Decision,
) {
    let sensitive = || {
        let objects = request.object.iter().chain(&request.old_object);
        objects
            .flat_map(|object| set.sensitive_paths(&request.kind, object))
            .collect()
    };
    set.admission_policies()
        .judge(request, facts, set.schemas(), &sensitive, decision);
}

/// Runs the plain ValidatingAdmissionPolicies and the FieldPolicies.
pub fn validate(
    set: &PolicySet,
    facts: &Facts,
    request: &Request,
    share: Share,
    decision: &mut Decision,
) {
    if share == Share::Everything {
        judge_plain_policies(set, facts, request, decision);
    }
    for policy in set.policies_for(&request.kind.group, &request.resource) {
        Judge { set, facts }.write(policy, request, share, &|_| true, decision);
    }
}

/// Runs one policy on a request. Each method does nothing unless the policy applies.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub set: &'a PolicySet,
    pub facts: &'a Facts,
}

type Takes<'a> = &'a dyn Fn(&Rule) -> bool;

impl<'a> Judge<'a> {
    fn context(self, policy: &'a FieldPolicy, request: &'a Request) -> Option<Context<'a>> {
        Context::new(self.set, self.facts, policy, request)
    }

    pub fn applies(self, policy: &FieldPolicy, request: &Request) -> bool {
        self.context(policy, request).is_some()
    }

    /// Whatever the request calls for, with those rules that `takes` picks.
    pub fn write(
        self,
        policy: &FieldPolicy,
        request: &Request,
        share: Share,
        takes: Takes<'_>,
        decision: &mut Decision,
    ) {
        let Some(context) = self.context(policy, request) else {
            return;
        };
        decision.covered = true;
        // No rendered policy can tell whether such a policy applies.
        let is_rendered = !policy.condition.iter().any(Expression::needs_webhook);
        let share = if is_rendered {
            share
        } else {
            Share::Everything
        };
        match request.operation {
            Operation::Delete => rules::judge_deletion(&context, share, decision),
            Operation::Create | Operation::Update => {
                if policy.judges(&request.subresource) {
                    let rules = policy
                        .rules
                        .iter()
                        .filter(|it| share.takes_rule(it) && takes(it));
                    rules.for_each(|rule| rules::judge(&context, rule, decision));
                }
                doors::judge_leaving(self, policy, request, share, decision);
            }
            Operation::Connect => {}
        }
    }

    pub fn rules(
        self,
        policy: &FieldPolicy,
        request: &Request,
        takes: Takes<'_>,
        decision: &mut Decision,
    ) {
        if let Some(context) = self.context(policy, request) {
            let rules = policy.rules.iter().filter(|rule| takes(rule));
            rules.for_each(|rule| rules::judge(&context, rule, decision));
        }
    }

    pub fn deletion(
        self,
        policy: &FieldPolicy,
        request: &Request,
        share: Share,
        decision: &mut Decision,
    ) {
        if let Some(context) = self.context(policy, request) {
            decision.covered = true;
            rules::judge_deletion(&context, share, decision);
        }
    }

    pub fn defaults(self, policy: &FieldPolicy, request: &mut Request, decision: &mut Decision) {
        // One at a time, because a default may read an earlier one or share a parent with it.
        for default in &policy.defaults {
            let context = self.context(policy, request);
            let addition = context.and_then(|context| defaults::fill(&context, default, decision));
            if let (Some(addition), Some(object)) = (addition, &mut request.object)
                && json_patch::patch(object, std::slice::from_ref(&addition)).is_ok()
            {
                decision.patch.0.push(addition);
            }
        }
    }
}
