//! One policy facing one request: its CEL's variables, and what becomes of a broken rule.

use std::cell::OnceCell;

use holdfast_cel::{self as cel, Budget, ErrorKind};
use holdfast_core::{Decision, Request, Violation};
use holdfast_facts::{FactSource, Facts};
use serde_json::Value;

use super::views::Views;
use crate::exceptions::Exception;
use crate::expression::request_value;
use crate::{Action, Entry, Expression, FieldPolicy, PolicySet, wording};

pub struct Context<'a> {
    pub policy: &'a FieldPolicy,
    pub request: &'a Request,
    set: &'a PolicySet,
    pub(super) facts: &'a Facts,
    /// Whether the policy applies hangs on a Namespace that is not known.
    pub unsure: bool,
    views: OnceCell<Views<'a>>,
    /// For what can deny, and for the rest: a costly warning must not use up a denial's.
    pub(super) budgets: [Budget; 2],
}

/// Why an expression gave no result.
#[derive(Clone)]
pub enum Failure {
    Error(String),
    UnknownFact(String),
    UnknownUser,
}

impl Failure {
    pub fn is_of_the_unknown(&self) -> bool {
        !matches!(self, Self::Error(_))
    }
}

impl<'a> Context<'a> {
    /// One for each FieldPolicy that applies to the request, or may.
    pub fn all(
        set: &'a PolicySet,
        facts: &'a Facts,
        request: &'a Request,
    ) -> impl Iterator<Item = Self> {
        let policies = set.policies_for(&request.kind.group, &request.resource);
        policies.filter_map(move |policy| Self::new(set, facts, policy, request))
    }

    /// `None` if the policy, which is for the request's resource, doesn't apply.
    pub fn new(
        set: &'a PolicySet,
        facts: &'a Facts,
        policy: &'a FieldPolicy,
        request: &'a Request,
    ) -> Option<Self> {
        let mut context = Self {
            policy,
            request,
            set,
            facts,
            unsure: false,
            views: OnceCell::new(),
            budgets: Default::default(),
        };
        if !context.selects_object() {
            return None;
        }
        let selected = context.selects_namespace();
        context.unsure = selected.is_none();
        selected.unwrap_or(true).then_some(context)
    }

    /// `sides` are `oldSelf` and `self`.
    pub fn evaluate<'v>(
        &'v self,
        entry: &Entry,
        expression: &'v Expression,
        sides: [Option<&'v Value>; 2],
    ) -> Result<cel::Value<'v>, Failure> {
        let json = |value: Option<&'v Value>| cel::Value::json(value.unwrap_or(&Value::Null));
        let views = (!expression.facts.is_empty()).then(|| {
            self.views
                .get_or_init(|| Views::new(self.policy, self.facts))
        });
        let facts = views.map_or(json(None), |it| cel::Value::stored_map(it, 0));
        let Request {
            object, old_object, ..
        } = self.request;
        let variables = [
            json(object.as_ref()),
            json(old_object.as_ref()),
            facts,
            match expression.reads_request {
                true => request_value(self.request),
                false => json(None),
            },
            json(sides[1]),
            json(sides[0]),
        ];
        let budget = &self.budgets[usize::from(entry.action != Action::Deny)];
        let result = expression.program.eval(&variables, budget);
        if let Some(kind) = views.and_then(Views::take_missed) {
            return Err(Failure::UnknownFact(kind.into()));
        }
        result.map_err(|error| match self.unknown_fact(expression) {
            Some(source) => Failure::UnknownFact(source.kind.kind.clone()),
            None if error.kind() == ErrorKind::Unknown
                && self.request.user.username.is_empty()
                && expression.reads_of_request("userInfo") =>
            {
                Failure::UnknownUser
            }
            // An error may quote any value that the expression read.
            None if self.may_read_secrets(expression) => Failure::Error(error.redacted().into()),
            None => Failure::Error(wording::one_line(&error.to_string())),
        })
    }

    fn sources(&self, expression: &Expression) -> impl Iterator<Item = &FactSource> {
        self.policy
            .facts
            .iter()
            .filter(move |(name, _)| expression.reads_fact(name))
            .map(|(_, fact)| &fact.source)
    }

    fn unknown_fact(&self, expression: &Expression) -> Option<&FactSource> {
        self.sources(expression)
            .find(|source| self.facts.get(source).is_none())
    }

    fn may_read_secrets(&self, expression: &Expression) -> bool {
        self.set
            .has_secrets(&self.request.kind.group, &self.request.resource)
            || self
                .sources(expression)
                .any(|it| self.set.has_secrets(&it.kind.group, &it.resource))
    }

    pub fn holds(
        &self,
        entry: &Entry,
        expression: &Expression,
        sides: [Option<&Value>; 2],
    ) -> Result<bool, Failure> {
        let result = self.evaluate(entry, expression, sides)?;
        result
            .as_bool()
            .ok_or_else(|| Failure::Error("it gave no boolean".into()))
    }

    pub fn text(
        &self,
        entry: &Entry,
        expression: &Expression,
        sides: [Option<&Value>; 2],
    ) -> Option<String> {
        let text = self
            .evaluate(entry, expression, sides)
            .ok()?
            .as_str()?
            .replace(['\n', '\r'], " ");
        (!text.is_empty()).then_some(text)
    }

    /// As with the condition, a `when` that fails switches nothing off. It is an error only if it hangs
    /// on something that is not known.
    pub fn is_on(&self, entry: &Entry) -> Result<bool, Failure> {
        match entry
            .when
            .as_ref()
            .map(|when| self.holds(entry, when, [None; 2]))
        {
            None | Some(Err(Failure::Error(_))) => Ok(true),
            Some(result) => result,
        }
    }

    /// Files a broken rule under what its action, an exemption and the facts at hand make of it.
    pub fn record(&self, action: Action, violation: Violation, decision: &mut Decision) {
        self.record_broken(action, None, violation, None, decision);
    }

    /// The same for a rule that may have an exception, or have failed to give a result.
    pub fn record_broken(
        &self,
        action: Action,
        exception: Option<&Exception>,
        mut violation: Violation,
        failure: Option<Failure>,
        decision: &mut Decision,
    ) {
        const GIVE_FACTS: &str = "give it with --facts; in a cluster, try again";
        let user = &self.request.user;
        let unknown = match failure {
            Some(Failure::UnknownFact(kind)) => {
                Some((format!("the set of {kind} objects"), GIVE_FACTS))
            }
            Some(Failure::UnknownUser) => {
                Some(("the user".into(), "name one with --as and --as-group"))
            }
            Some(Failure::Error(cause)) => {
                violation.message += &format!(" (the expression failed: {cause})");
                None
            }
            None => None,
        };
        let namespace = || (format!("Namespace {:?}", self.namespace_name()), GIVE_FACTS);
        let is_exempt = action == Action::Deny && self.policy.exempts(user);
        let list = match (
            unknown.or_else(|| self.unsure.then(namespace)),
            exception,
            action,
        ) {
            (Some((unknown, hint)), None, Action::Deny) if !is_exempt => {
                violation.message = format!(
                    "could not judge whether {}: {unknown} is not known",
                    violation.message
                );
                violation.hint = Some(hint.into());
                &mut decision.unjudged
            }
            // Nothing would be denied in any case.
            (Some(_), ..) => return,
            (None, Some(exception), _) => {
                violation.message += &exception.words();
                violation.hint = None;
                &mut decision.warnings
            }
            _ if is_exempt => {
                violation.message += &format!(", but {:?} is exempt", user.username);
                violation.hint = None;
                if !decision.exemptions.contains(&self.policy.name) {
                    decision.exemptions.push(self.policy.name.clone());
                }
                &mut decision.warnings
            }
            (.., Action::Deny) => &mut decision.violations,
            (.., Action::Warn) => &mut decision.warnings,
            (.., Action::Audit) => &mut decision.audited,
        };
        if !self.policy.repeats_resource || !list.contains(&violation) {
            list.push(violation);
        }
    }
}
