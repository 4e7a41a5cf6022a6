//! Runs a FieldPolicy's rules. `render::rule` is its twin in CEL.

use std::borrow::Cow;

use holdfast_core::{Decision, FieldPath, Object, Step, Violation, same};
use serde_json::Value;

use super::context::{Context, Failure};
use super::normal::{is_normal, normal, present, without};
use super::sites::{self, Item, Site};
use super::{Share, change, values};
use crate::wording::{ALLOW_DELETE, DELETION_GUARDED};
use crate::{Check, Expression, Rule, state_name};

pub fn judge(context: &Context<'_>, rule: &Rule, decision: &mut Decision) {
    let request = context.request;
    let mut switched_on = None;
    sites::visit(
        &rule.path,
        request.old_object.as_ref(),
        request.object.as_ref(),
        &mut |site, items| {
            let unset = rule.entry.unset;
            let site = Site {
                old: present(site.old, unset),
                new: present(site.new, unset),
                ..site
            };
            let kept = is_kept(context, rule, site);
            if matches!(kept, Ok(true))
                || !*switched_on.get_or_insert_with(|| context.is_on(&rule.entry))
            {
                return;
            }
            let violation = violation(context, rule, site, items);
            match kept {
                Ok(_) => context.record(rule.entry.action, violation, decision),
                Err(failure) => {
                    context.record_failure(rule.entry.action, violation, failure, decision)
                }
            }
        },
    );
}

pub fn judge_deletion(context: &Context<'_>, share: Share, decision: &mut Decision) {
    let Some(action) = context.policy.deletion.filter(|it| share.takes(*it)) else {
        return;
    };
    if context
        .request
        .old_object
        .as_ref()
        .and_then(|old| old.annotation(ALLOW_DELETE))
        != Some("true")
    {
        let field =
            FieldPath::of_fields(&["metadata", "annotations"]).with(Step::Key(ALLOW_DELETE.into()));
        context.record(
            action,
            Violation::new(&context.policy.name, Some(field), DELETION_GUARDED),
            decision,
        );
    }
}

/// The value as the rule compares and shows it. Null is absent.
fn compared<'a>(rule: &Rule, value: Option<&'a Value>) -> Cow<'a, Value> {
    match value {
        Some(value) if rule.normalises() && !is_normal(value, rule.entry.unset, &rule.except) => {
            Cow::Owned(without(normal(value, rule.entry.unset), &rule.except))
        }
        _ => Cow::Borrowed(value.unwrap_or(&Value::Null)),
    }
}

/// The compared values, if they differ. Most fields don't, and that costs no copy.
fn difference<'a>(rule: &Rule, site: Site<'a>) -> Option<(Cow<'a, Value>, Cow<'a, Value>)> {
    (site.old != site.new)
        .then(|| (compared(rule, site.old), compared(rule, site.new)))
        .filter(|(old, new)| !same(old, new))
}

fn is_kept(context: &Context<'_>, rule: &Rule, site: Site<'_>) -> Result<bool, Failure> {
    let update = || site.paired.then(|| difference(rule, site)).flatten();
    let holds = |expression: &Expression| {
        let result = context.evaluate(&rule.entry, expression, [site.old, site.new])?;
        result
            .as_bool()
            .ok_or_else(|| Failure::Error("it gave no boolean".into()))
    };
    Ok(match &rule.check {
        Check::Change(change) => {
            update().is_none_or(|(old, new)| change::permits(*change, &old, &new))
        }
        Check::Transitions(_) => {
            let follows = |new: &Value| {
                successors(rule, site)
                    .zip(state_name(new))
                    .is_some_and(|(next, new)| next.contains(&new))
            };
            update().is_none_or(|(old, new)| old.is_null() || follows(&new))
        }
        Check::Required => site.new.is_some() || (site.paired && site.old.is_none()),
        Check::HasChild(child) => {
            let lacks = |parent: Option<&Value>| {
                parent.is_some() && child_of(rule, parent, child).is_none()
            };
            !lacks(site.new) || lacks(site.old)
        }
        Check::Holds {
            rule: expression,
            runs,
        } => {
            let due = match site.old {
                Some(_) => runs.if_unchanged || difference(rule, site).is_some(),
                None => {
                    runs.without_old_value
                        && (runs.on_create || context.request.old_object.is_some())
                }
            };
            site.new.is_none() || !due || holds(expression)?
        }
        Check::ChangeHolds(expression) => update().is_none() || holds(expression)?,
    })
}

fn child_of<'a>(rule: &Rule, parent: Option<&'a Value>, child: &Step) -> Option<&'a Value> {
    present(child.get(parent?), rule.entry.unset)
}

fn successors<'r>(rule: &'r Rule, site: Site<'_>) -> Option<&'r [String]> {
    let Check::Transitions(transitions) = &rule.check else {
        return None;
    };
    transitions.get(&state_name(site.old?)?).map(Vec::as_slice)
}

fn violation(
    context: &Context<'_>,
    rule: &Rule,
    mut site: Site<'_>,
    items: &[Item<'_>],
) -> Violation {
    let entry = &rule.entry;
    if let Check::HasChild(child) = &rule.check {
        (site.old, site.new) = (child_of(rule, site.old, child), None);
    }
    let (old, new) = (compared(rule, site.old), compared(rule, site.new));
    let computed = entry
        .message_expression
        .as_ref()
        .and_then(|it| context.text(entry, it, [site.old, site.new]));
    let written = || {
        if new.is_null() {
            rule.removal_message()
        } else {
            rule.message(successors(rule, site))
        }
    };
    let creating = context.request.old_object.is_none();
    let described = rule
        .shows_values()
        .then(|| values::describe(&old, &new, creating));
    let (values, within) = described.flatten().unzip();
    Violation {
        policy: context.policy.name.clone(),
        rule: Some(entry.index),
        field: Some(sites::path_of(&entry.path, items)).filter(|path| !path.0.is_empty()),
        message: computed.unwrap_or_else(written),
        values,
        within: within.unwrap_or_default(),
        hint: entry.hint.clone(),
        sensitive: rule.hides_values,
        reason: None,
    }
}
