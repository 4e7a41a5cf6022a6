//! The contract of each `change`.

use std::collections::HashSet;

use holdfast_core::Quantity;
use serde_json::Value;

use crate::Change;

/// Takes two normal forms that differ. Null is absent.
pub fn permits(change: Change, old: &Value, new: &Value) -> bool {
    match change {
        Change::Never => false,
        _ if old.is_null() => true,
        Change::SetOnce => false,
        Change::NoRemoval => !new.is_null(),
        Change::AppendOnly => keeps_every_item(old, new),
        Change::GrowOnly => grows(old, new),
    }
}

fn keeps_every_item(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old.iter().all(|(key, value)| new.get(key) == Some(value)),
        (Value::Array(old), _) => {
            let kept: HashSet<&Value> = new.as_array().into_iter().flatten().collect();
            old.iter().all(|item| kept.contains(item))
        }
        _ => false,
    }
}

/// A value that is no number or quantity can't be shown to have grown.
fn grows(old: &Value, new: &Value) -> bool {
    if let (Some(old), Some(new)) = (old.as_i64(), new.as_i64()) {
        return new >= old;
    }
    if let (Some(old), Some(new)) = (old.as_f64(), new.as_f64()) {
        return new >= old;
    }
    let quantity = |value: &Value| match value {
        Value::String(text) if !has_huge_exponent(text) => Quantity::parse(text).ok(),
        Value::Number(number) => Quantity::parse(&number.to_string()).ok(),
        _ => None,
    };
    quantity(old)
        .zip(quantity(new))
        .is_some_and(|(old, new)| new >= old)
}

/// A rendered policy must refuse these, to spare the API server, so the engine does too.
fn has_huge_exponent(text: &str) -> bool {
    text.rsplit_once(['e', 'E'])
        .is_some_and(|(_, exponent)| exponent.trim_start_matches(['+', '-']).len() > 3)
}
