//! `transitions`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::render::rule::FieldInCel;
use crate::render::syntax::{quote, strings};
use crate::render::variables::Variables;

/// Each state's successors.
pub struct Transitions(BTreeMap<String, Vec<String>>);

impl Transitions {
    pub fn new(written: &BTreeMap<String, Vec<Value>>) -> Result<Self, String> {
        let named = written.iter().map(|(state, next)| {
            let names: Option<_> = next.iter().map(state_name).collect();
            let cause =
                || format!("the successors of {state:?} must be strings, numbers or booleans");
            Ok((state.clone(), names.ok_or_else(cause)?))
        });
        named.collect::<Result<_, _>>().map(Self)
    }

    fn successors(&self, old: &Value) -> Option<&Vec<String>> {
        self.0.get(&state_name(old)?)
    }
}

impl Primitive for Transitions {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field.update().is_some_and(|(old, new)| {
            let step = self.successors(&old).zip(state_name(&new));
            !old.is_null() && step.is_none_or(|(next, new)| !next.contains(&new))
        }))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        let steps = self.0.iter().map(|(from, to)| {
            format!(
                "string(was) == {} && string(now) in {}",
                quote(from),
                strings(to)
            )
        });
        let steps: Vec<_> = steps.chain(["false".into()]).collect();
        format!(
            "was != null && !({} && {} && ({})) && {}",
            is_state("was"),
            is_state("now"),
            steps.join(" || "),
            field.differs()
        )
    }

    fn message(&self, name: &str) -> String {
        format!("{name} may not change any more")
    }

    fn closer_message(&self, field: &Field<'_, '_>) -> Option<String> {
        let name = field.rule.name();
        match field.rule.hides_values {
            true => Some(discreet(name)),
            false => only_to(name, self.successors(field.old?)?),
        }
    }

    fn closer_message_in_cel(&self, field: &FieldInCel<'_>, usual: String) -> String {
        let name = field.rule.name();
        let by_state = self.0.iter().filter_map(|(from, to)| {
            Some(format!("{}: {}", quote(from), quote(&only_to(name, to)?)))
        });
        match by_state.collect::<Vec<_>>().join(", ") {
            _ if field.rule.hides_values => quote(&discreet(name)),
            by_state if by_state.is_empty() => usual,
            by_state => format!(
                "{} ? {{{by_state}}}[?string(was)].orValue({usual}) : {usual}",
                is_state("was")
            ),
        }
    }

    fn forbids_removal(&self) -> bool {
        true
    }
}

fn only_to(name: &str, successors: &[String]) -> Option<String> {
    (!successors.is_empty())
        .then(|| format!("{name} may only change to {}", successors.join(" or ")))
}

/// The successors would tell the old value.
fn discreet(name: &str) -> String {
    format!("{name} may not change this way")
}

fn state_name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

fn is_state(value: &str) -> String {
    format!("{value} != null && type({value}) != map && type({value}) != list")
}
