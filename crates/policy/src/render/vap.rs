//! A FieldPolicy's rules as the variables and the validation of a ValidatingAdmissionPolicy.

use holdfast_core::{Operator, Selector};
use serde_json::{Value, json};

use super::syntax::{bind, embed, get, quote, strings};
use super::variables::Variables;
use super::{Enforce, Target, message, rule};
use crate::primitives::deletion;
use crate::{Action, Expression, FieldPolicy, Rule};
use holdfast_core::Pattern;

/// What one rule may cost. The server stops an expression at 1,000,000.
const RULE_ALLOWANCE: u64 = 900_000;

/// What all may cost. The server stops a policy at 10,000,000, and runs it again for the message.
const POLICY_ALLOWANCE: u64 = 3_600_000;

impl FieldPolicy {
    /// Whether the rule belongs in the ValidatingAdmissionPolicy of this action.
    pub(super) fn renders(&self, rule: &Rule, action: Action, target: &Target) -> bool {
        !rule.needs_webhook() && self.belongs([rule.entry.action, action], &rule.entry.path, target)
    }

    pub(super) fn renders_deletion(&self, action: Action, target: &Target) -> bool {
        let has_part =
            self.deletion_guard.is_some() || self.delete_rules.iter().any(|it| !it.needs_webhook());
        has_part
            && self
                .deletion
                .is_some_and(|own| self.belongs([own, action], &Pattern::default(), target))
    }

    /// Where there is a webhook, it warns of what an exception lets through.
    fn belongs(&self, [own, rendered]: [Action; 2], path: &Pattern, target: &Target) -> bool {
        let warns_of_exception = || {
            (own, rendered, target.enforce) == (Action::Deny, Action::Warn, Enforce::Vap)
                && self
                    .exceptions_in_force()
                    .any(|it| it.reach(path).is_some())
        };
        !self
            .condition
            .as_ref()
            .is_some_and(Expression::needs_webhook)
            && (own == rendered || warns_of_exception())
    }
}

/// The part of a policy's `spec` that judges: for these rules, and for deletion if asked.
pub(super) fn judging(
    policy: &FieldPolicy,
    action: Action,
    rules: &[&Rule],
    deletion: bool,
    _target: &Target,
) -> Value {
    let (variables, validation) = validation(policy, action, rules, deletion);
    let mut spec = json!({"variables": variables, "validations": [validation]});
    if let Some(exempt) = exempt(policy).filter(|_| action == Action::Deny) {
        spec["matchConditions"] =
            json!([{"name": "not-exempt", "expression": format!("!({exempt})")}]);
    }
    spec
}

/// One validation for all rules, because the server reports only the first that fails.
fn validation(
    policy: &FieldPolicy,
    action: Action,
    rules: &[&Rule],
    guards_deletion: bool,
) -> (Vec<Value>, Value) {
    let mut variables = Variables::default();
    // Each list of findings, and how much deeper it is nested.
    let mut lists: Vec<(String, usize)> = Vec::new();
    let mut passes = Vec::new();
    let costly = rules
        .iter()
        .filter(|rule| rule.may_abstain())
        .count()
        .max(1);
    let allowance = RULE_ALLOWANCE.min(POLICY_ALLOWANCE / costly as u64);
    for rule in rules {
        let label = format!("{}Findings", rule.entry.path.last_name());
        let not_deleting = if guards_deletion {
            "object == null ? [] :\n"
        } else {
            ""
        };
        let (findings, idle) = rule::findings(policy, rule, action, allowance, &mut variables);
        let mut list = variables.define(&label, format!("dyn({not_deleting}{findings})"));
        if let Some(when) = &rule.entry.when {
            // `||` absorbs an error on either side, so a `when` that fails matters only if the rule is broken.
            list = variables.define(
                &label,
                format!("dyn(size({list}) == 0 || !{} ? [] : {list})", embed(when)),
            );
        }
        let idle = idle.map(|idle| idle + " || ");
        passes.push(format!("({}size({list}) == 0)", idle.unwrap_or_default()));
        lists.push((list, rule.path.item_levels()));
    }
    if guards_deletion {
        for list in deletion::findings_in_cel(policy, action, &mut variables) {
            passes.push(format!("size({list}) == 0"));
            lists.push((list, 0));
        }
    }
    if let Some(applies) = applies(policy) {
        passes = vec![format!(
            "!{} || {}",
            variables.define("applies", applies),
            passes.join(" && ")
        )];
    }
    let depth = lists.iter().map(|(_, depth)| *depth).max().unwrap_or(0);
    let padded = lists
        .iter()
        .map(|(list, own)| (*own..depth).fold(list.clone(), |list, _| format!("dyn([{list}])")));
    let all = sum(&padded.collect::<Vec<_>>());
    let passes = variables.define("passes", passes.join(" && "));
    let message = message::joined(all, depth, &mut variables);
    let validation = json!({
        "expression": if policy.has_secrets { discreetly(&passes) } else { passes.clone() },
        // The server computes the message of a validation that passes, too.
        "messageExpression": format!("{passes} ? \"\" : {message}"),
        "message": format!("the write breaks FieldPolicy {}; `holdfast check` lists how", policy.name),
        "reason": "Invalid",
    });
    (variables.into_list(), validation)
}

/// Balanced, because the server's parser limits depth.
fn sum(lists: &[String]) -> String {
    match lists {
        [] => "[]".into(),
        [only] => only.clone(),
        _ => {
            let (left, right) = lists.split_at(lists.len() / 2);
            format!("({} + {})", sum(left), sum(right))
        }
    }
}

/// The same verdict, but an error is one that quotes no value: of two errors, the server reports the first.
fn discreetly(passes: &str) -> String {
    let error = r#"{request.operation: true}["an expression failed, and the cause is withheld, as it may show a secret"]"#;
    format!("({error} || {passes}) && {passes}")
}

/// Not a match condition: an error there would refuse every write, not just those that break a rule.
fn applies(policy: &FieldPolicy) -> Option<String> {
    let condition = bind("self", "object", &embed(policy.condition.as_ref()?));
    // The server's own selector can't tell whether one and the same version meets both.
    let tests = ["object != null".into()]
        .into_iter()
        .chain(label_tests(&policy.target.object_selector))
        .chain([condition]);
    Some(format!(
        "[dyn(object), dyn(oldObject)].exists(object, {})",
        tests.collect::<Vec<_>>().join(" && ")
    ))
}

pub(crate) fn label_tests(selector: &Selector) -> impl Iterator<Item = String> {
    let label = |key: &str| get("object", ["metadata", "labels", key]);
    let equal = selector
        .match_labels
        .iter()
        .map(move |(key, value)| format!("{} == {}", label(key), quote(value)));
    equal.chain(
        selector
            .match_expressions
            .iter()
            .map(move |test| match test.operator {
                Operator::In => format!("{} in {}", label(&test.key), strings(&test.values)),
                Operator::NotIn => format!("!({} in {})", label(&test.key), strings(&test.values)),
                Operator::Exists => format!("{} != null", label(&test.key)),
                Operator::DoesNotExist => format!("{} == null", label(&test.key)),
            }),
    )
}

pub(super) fn exempt(policy: &FieldPolicy) -> Option<String> {
    (!policy.exempt.is_empty()).then(|| policy.exempt.includes_in_cel())
}
