//! Fills in a FieldPolicy's defaults.

use holdfast_core::{Decision, Operation, Violation};
use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation};
use serde_json::{Map, Value};

use super::context::Context;
use super::normal::present;
use crate::{Action, DefaultRule};

/// The operation that gives the field its value, if it lacks one and one is to be had.
pub fn fill(
    context: &Context<'_>,
    default: &DefaultRule,
    decision: &mut Decision,
) -> Option<PatchOperation> {
    let (request, entry) = (context.request, &default.entry);
    let object = request.object.as_ref()?;
    let writes_status = !request.subresource.is_empty();
    let in_reach = !writes_status || entry.path.leading_names().next() == Some("status");
    if !in_reach
        || present(default.field.get(object), entry.unset).is_some()
        // The field may not suit an object that leaves the policy.
        || (request.old_object.is_some() && !context.selects(object))
        || matches!(context.is_on(entry), Ok(false))
    {
        return None;
    }
    let finding = |message: String| Violation {
        rule: Some(entry.index),
        ..Violation::new(&context.policy.name, Some(default.field.clone()), message)
    };
    let needs_default = || finding(format!("{} needs its default", entry.path.last_name()));
    let value = match request.operation {
        // Never computed anew: the facts may have changed, and the field may be immutable.
        Operation::Update => {
            present(default.field.get(request.old_object.as_ref()?), entry.unset)?.clone()
        }
        _ => match context.evaluate(entry, &default.value, [None; 2]) {
            Ok(value) => {
                let value = value.to_json().filter(|value| !value.is_null());
                let warning = default.warning.as_ref().filter(|_| value.is_none());
                let words = |warning| match default.hides_warning {
                    true => Some(format!(
                        "{} is left without a default",
                        entry.path.last_name()
                    )),
                    false => context.text(entry, warning, [None; 2]),
                };
                if let Some(warning) = warning.and_then(words) {
                    context.record(
                        Action::Warn,
                        Violation {
                            hint: entry.hint.clone(),
                            ..finding(warning)
                        },
                        decision,
                    );
                }
                value?
            }
            Err(failure) => {
                let exception = context.exception(entry.action, &entry.path, &[]);
                context.record_broken(
                    entry.action,
                    exception,
                    needs_default(),
                    Some(failure),
                    decision,
                );
                return None;
            }
        },
    };
    if context.unsure {
        context.record(Action::Deny, needs_default(), decision);
        return None;
    }
    addition(
        object,
        &entry.path.leading_names().collect::<Vec<_>>(),
        value,
    )
}

/// Adds at the first missing parent. A parent that is no map is left for validation to refuse.
fn addition(object: &Value, names: &[&str], value: Value) -> Option<PatchOperation> {
    let (mut parent, mut path) = (object, PointerBuf::new());
    for (depth, name) in names.iter().enumerate() {
        let below = &names[depth + 1..];
        path.push_back(*name);
        match parent.as_object()?.get(*name) {
            Some(child) if !child.is_null() && !below.is_empty() => parent = child,
            _ => {
                let nest = |inner: Value, name: &&str| {
                    Map::from_iter([((*name).to_owned(), inner)]).into()
                };
                return Some(PatchOperation::Add(AddOperation {
                    path,
                    value: below.iter().rev().fold(value, nest),
                }));
            }
        }
    }
    None
}
