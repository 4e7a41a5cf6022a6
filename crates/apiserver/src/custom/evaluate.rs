//! Runs `x-kubernetes-validations` over an object.

use std::cell::LazyCell;
use std::ops::ControlFlow;

use holdfast_cel::{self as cel, Budget, ErrorKind, EvalError};
use holdfast_core::{FieldPath, KubeVersion, Loose};
use serde_json::Value;

use super::correlate::{EarlierItems, unchanged};
use super::node::Node;
use super::rules::{Compiled, Rule};
use crate::field_error::{Effect, FieldError, Reason};
use crate::place::Place;
use crate::release::Release;

const LONGEST_MESSAGE: usize = 5 * 1024;
const NOT_CHECKED: &str = "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation";

/// `faults` holds what the schema found, some of which keeps the rules from running.
pub fn validate(
    root: &Node,
    object: &Value,
    old: Option<&Value>,
    place: &Place,
    release: &Release,
    faults: &mut Vec<FieldError>,
) {
    if !root.has_rules {
        return;
    }
    if faults.iter().any(|fault| fault.reason.blocks_rules()) {
        return faults.push(FieldError::new(
            Reason::Malformed,
            FieldPath::default(),
            NOT_CHECKED,
        ));
    }
    let mut run = Run {
        budget: Budget::default(),
        quotes_values: release.version() >= KubeVersion::V1_35,
        faults,
    };
    // A break has left its fault.
    let _ = run.visit(root, object, old, place, &|| false);
}

struct Run<'a> {
    budget: Budget,
    /// Older servers give the value's type in its place.
    quotes_values: bool,
    faults: &'a mut Vec<FieldError>,
}

/// A value whose node has rules.
struct Site<'a> {
    node: &'a Node,
    compiled: &'a Compiled,
    value: &'a Value,
    old: Option<&'a Value>,
    place: &'a Place<'a>,
}

impl Run<'_> {
    /// A value with no earlier self is as unchanged as its nearest parent that has one.
    fn visit(
        &mut self,
        node: &Node,
        value: &Value,
        old: Option<&Value>,
        place: &Place,
        parent_unchanged: &dyn Fn() -> bool,
    ) -> ControlFlow<()> {
        if !node.has_rules || value.is_null() {
            return ControlFlow::Continue(());
        }
        let is_unchanged =
            LazyCell::new(|| old.map_or_else(parent_unchanged, |old| unchanged(node, value, old)));
        let is_unchanged = || *is_unchanged;
        if !node.rules.is_empty() {
            self.run_rules(
                node,
                value,
                old.filter(|old| !old.is_null()),
                place,
                &is_unchanged,
            )?;
        }
        for (name, member) in value.entries() {
            let old = old.and_then(|old| old.get(name));
            if let Some(node) = node.properties.get(name) {
                self.visit(node, member, old, &place.field(name), &is_unchanged)?;
            } else if let Some(node) = node.values() {
                self.visit(node, member, old, &place.key(name), &is_unchanged)?;
            }
        }
        if let Some(item_node) = node.items.as_ref().filter(|node| node.has_rules) {
            let earlier = EarlierItems::new(node, old);
            for (index, item) in value.items().iter().enumerate() {
                self.visit(
                    item_node,
                    item,
                    earlier.find(item),
                    &place.index(index),
                    &is_unchanged,
                )?;
            }
        }
        ControlFlow::Continue(())
    }

    fn run_rules(
        &mut self,
        node: &Node,
        value: &Value,
        old: Option<&Value>,
        place: &Place,
        is_unchanged: &dyn Fn() -> bool,
    ) -> ControlFlow<()> {
        let compiled = match node.compiled_rules() {
            Ok(compiled) => compiled,
            Err(refusal) => {
                let (index, key, cause) = (refusal.index, refusal.key, &refusal.cause);
                let detail = format!(
                    "the CRD is not valid: x-kubernetes-validations[{index}].{key}: {cause}"
                );
                self.faults.push(
                    FieldError::new(Reason::Malformed, place, detail).effect(Effect::Unjudged),
                );
                return ControlFlow::Continue(());
            }
        };
        let site = Site {
            node,
            compiled,
            value,
            old,
            place,
        };
        for rule in &compiled.rules {
            if rule.is_transition && old.is_none() && !rule.optional_old_self {
                continue;
            }
            match rule
                .program
                .eval(&site.variables(rule.optional_old_self), &self.budget)
            {
                Ok(result) if result.as_bool() == Some(true) => {}
                Ok(_) => self.refuse(&site, rule, !rule.is_transition && is_unchanged())?,
                Err(error) => self.fail(&site, rule, &error)?,
            }
        }
        ControlFlow::Continue(())
    }

    fn refuse(&mut self, site: &Site, rule: &Rule, ratcheted: bool) -> ControlFlow<()> {
        let plain = match &rule.message {
            Some(message) => message.clone(),
            None => format!("failed rule: {}", rule.name()),
        };
        let message = match self.computed_message(site, rule) {
            Err(error) if is_final(&error) && !ratcheted => return self.fail(site, rule, &error),
            computed => computed.ok().flatten().unwrap_or_else(|| plain.clone()),
        };
        let path = FieldPath([site.place.path().0, rule.field_path.clone()].concat());
        let mut fault = FieldError::new(rule.reason, path, message).discreetly(site.place, plain);
        if matches!(rule.reason, Reason::Invalid | Reason::Duplicate) {
            fault = match site.value {
                _ if !self.quotes_values => fault.of(&site.node.type_name.as_str().into()),
                Value::Object(_) | Value::Array(_) => fault,
                scalar => fault.of(scalar),
            };
        }
        let below = |names: Vec<String>| {
            (names.iter()).fold(site.place.path(), |path, it| {
                path.field(&holdfast_cel::unescape(it))
            })
        };
        fault.reads = rule.program.reads("self").into_iter().map(below).collect();
        self.faults.push(fault.effect(if ratcheted {
            Effect::Warn
        } else {
            Effect::Deny
        }));
        ControlFlow::Continue(())
    }

    fn computed_message(&self, site: &Site, rule: &Rule) -> Result<Option<String>, EvalError> {
        // The server binds `oldSelf` only where some rule reads it, and never as an optional.
        let has_old_self = site.old.is_some()
            && !rule.optional_old_self
            && site.compiled.rules.iter().any(|rule| rule.is_transition);
        let program = rule.message_expression.as_ref();
        let Some(program) = program.filter(|program| has_old_self || !program.uses("oldSelf"))
        else {
            return Ok(None);
        };
        let result = program.eval(&site.variables(false), &self.budget)?;
        let message = result.as_str().unwrap_or_default().trim();
        let fits = (1..=LONGEST_MESSAGE).contains(&message.len()) && !message.contains('\n');
        Ok(fits.then(|| message.into()))
    }

    fn fail(&mut self, site: &Site, rule: &Rule, error: &EvalError) -> ControlFlow<()> {
        let name = rule.name();
        let word = |cause: &str| match error.kind() {
            ErrorKind::OutOfBudget => cause.to_owned(),
            ErrorKind::CostLimit => format!(
                "'{cause}': no further validation rules will be run due to call cost exceeds limit for rule: {name}"
            ),
            _ if cause.starts_with("no such overload") => format!(
                "'{cause}': call arguments did not match a supported operator, function or macro signature for rule: {name}"
            ),
            _ => format!("{cause} evaluating rule: {name}"),
        };
        let fault = FieldError::invalid(
            site.place,
            &site.node.type_name.as_str().into(),
            word(&error.to_string()),
        );
        let effect = if error.kind() == ErrorKind::Unknown {
            Effect::Unjudged
        } else {
            Effect::Deny
        };
        self.faults.push(
            fault
                .discreetly(site.place, word(error.redacted()))
                .effect(effect),
        );
        if is_final(error) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

fn is_final(error: &EvalError) -> bool {
    matches!(error.kind(), ErrorKind::CostLimit | ErrorKind::OutOfBudget)
}

impl<'a> Site<'a> {
    fn variables(&self, optional_old_self: bool) -> [cel::Value<'a>; 2] {
        let typed = |value| cel::Value::typed(value, &self.compiled.self_type);
        let old = match (self.old, optional_old_self) {
            // The server loses the schema of an object or list that it wraps in an optional.
            (Some(old @ (Value::Object(_) | Value::Array(_))), true) => {
                cel::Value::optional(Some(cel::Value::json(old)))
            }
            (old, true) => cel::Value::optional(old.map(typed)),
            (old, false) => old.map_or(cel::Value::Null, typed),
        };
        [typed(self.value), old]
    }
}
