//! Runs a rule at each of its fields. `render::rule` is its twin in CEL.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use holdfast_core::{Decision, Violation, same};
use serde_json::Value;

use super::context::{Context, Failure};
use super::normal::{is_normal, normal, present, without};
use super::sites::{self, Item};
use super::values;
pub use crate::primitives::deletion::judge as judge_deletion;
use crate::{Action, Expression, Rule, ending, watch};

/// Of one rule. A long list that breaks it in every item must not fill the memory.
const MOST_FINDINGS: usize = 100;

/// One field, as a primitive sees it. What counts as absent is `None`.
pub struct Field<'a, 'c> {
    pub context: &'a Context<'c>,
    pub rule: &'a Rule,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    /// The object, or the list item that holds the field, was there before.
    pub paired: bool,
    /// The write changes another field that the rule reads.
    pub stirred: bool,
    /// The earlier object and the new one.
    pub objects: [Option<&'a Value>; 2],
    /// What `unique` finds once for all of a rule's fields.
    pub repeated: &'a OnceCell<HashSet<Value>>,
}

/// The old and the new value as they are compared. Null is absent.
type Difference<'a> = Option<(Cow<'a, Value>, Cow<'a, Value>)>;

impl<'a> Field<'a, '_> {
    /// Most fields don't differ, and that costs no copy.
    pub fn difference(&self) -> Difference<'a> {
        (self.old != self.new)
            .then(|| (compared(self.rule, self.old), compared(self.rule, self.new)))
            .filter(|(old, new)| !same(old, new))
    }

    /// The difference, unless the field came with its object or item.
    pub fn update(&self) -> Difference<'a> {
        self.paired.then(|| self.difference()).flatten()
    }

    pub fn is_created(&self) -> bool {
        self.objects[0].is_none()
    }

    pub fn holds(&self, expression: &Expression) -> Result<bool, Failure> {
        self.context
            .holds(&self.rule.entry, expression, [self.old, self.new])
    }
}

pub fn judge(context: &Context<'_>, rule: &Rule, decision: &mut Decision) {
    let (request, entry) = (context.request, &rule.entry);
    let earlier = ending::earlier(&rule.leeway, request);
    let objects = [
        earlier.as_ref().or(request.old_object.as_ref()),
        request.object.as_ref(),
    ];
    let stirred = watch::is_stirred(rule, request, objects[0]);
    let (repeated, switched_on) = (OnceCell::new(), OnceCell::new());
    // Excepted findings are counted apart, so that they can't crowd out a denial.
    let mut found = [0; 2];
    sites::visit(&rule.path, rule.visit, objects, &mut |site, items| {
        if found[0] > MOST_FINDINGS || matches!(switched_on.get(), Some(Ok(false))) {
            return;
        }
        let [old, new] = [site.old, site.new].map(|it| present(it, entry.unset));
        let field = Field {
            context,
            rule,
            old,
            new,
            paired: site.paired,
            stirred,
            objects,
            repeated: &repeated,
        };
        let failure = match rule.primitive.is_broken(&field) {
            Ok(false) => return,
            broken => broken.err(),
        };
        let failure = match switched_on.get_or_init(|| context.is_on(entry)) {
            Ok(false) => return,
            Ok(true) => failure,
            Err(unknown) => Some(unknown.clone()),
        };
        // What can't deny needs no verdict, and a warning on a guess would be noise.
        if entry.action != Action::Deny && failure.as_ref().is_some_and(Failure::is_of_the_unknown)
        {
            return;
        }
        let exception = context.exception(entry.action, &entry.path, items);
        let count = &mut found[usize::from(exception.is_some())];
        *count += 1;
        if *count <= MOST_FINDINGS + 1 {
            let mut violation = violation(field, items);
            if *count > MOST_FINDINGS {
                violation.message += ", and no later item is listed";
            }
            context.record_broken(entry.action, exception, violation, failure, decision);
        }
    });
}

/// The value as the rule compares and shows it. Null is absent.
pub fn compared<'a>(rule: &Rule, value: Option<&'a Value>) -> Cow<'a, Value> {
    match value {
        Some(value) if rule.normalises() && !is_normal(value, rule.entry.unset, &rule.except) => {
            Cow::Owned(without(normal(value, rule.entry.unset), &rule.except))
        }
        _ => Cow::Borrowed(value.unwrap_or(&Value::Null)),
    }
}

fn violation(mut field: Field<'_, '_>, items: &[Item<'_>]) -> Violation {
    let Field { context, rule, .. } = field;
    let entry = &rule.entry;
    if let Some(child) = rule.primitive.child() {
        (field.old, field.new) = (
            present(field.old.and_then(|it| it.get(child)), entry.unset),
            None,
        );
    }
    let (old, new) = (compared(rule, field.old), compared(rule, field.new));
    let message = (rule.message_expression())
        .and_then(|it| context.text(entry, it, [field.old, field.new]))
        .or_else(|| entry.message.clone())
        .or_else(|| rule.removal_message().filter(|_| new.is_null()))
        .or_else(|| rule.primitive.closer_message(&field))
        .unwrap_or_else(|| rule.primitive.message(rule.name()));
    let only_new = field.is_created() || !rule.primitive.shows_change();
    let described = rule
        .shows_values()
        .then(|| values::describe(&old, &new, only_new));
    let (values, within) = described.flatten().unzip();
    // A lost item has no place in the new object, so its list stands for it.
    let items = if rule.looks_back() { &[] } else { items };
    Violation {
        rule: Some(entry.index),
        values,
        within: within.unwrap_or_default(),
        hint: entry.hint.clone(),
        sensitive: rule.hides_values,
        ..Violation::new(
            &context.policy.name,
            Some(sites::path_of(&entry.path, items)).filter(|it| !it.0.is_empty()),
            message,
        )
    }
}
