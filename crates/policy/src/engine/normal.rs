//! The form in which old and new values are compared. `render::normal` is its twin in CEL.

use serde_json::{Map, Value};

use crate::{Mask, Unset};

/// The value, unless it counts as absent.
pub fn present(value: Option<&Value>, unset: Unset) -> Option<&Value> {
    value.filter(|value| !is_unset(value, unset))
}

fn is_unset(value: &Value, unset: Unset) -> bool {
    match value {
        Value::Null => true,
        _ if unset == Unset::Null => false,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(|field| is_unset(field, unset)),
    }
}

/// Whether the value is its own normal form, as most are, and needs no copy.
pub fn is_normal(value: &Value, unset: Unset, mask: &Mask) -> bool {
    let inner = |value| is_normal(value, unset, mask);
    matches!(mask, Mask::Nothing)
        && match value {
            Value::Array(items) => items.iter().all(inner),
            Value::Object(fields) => fields
                .values()
                .all(|field| !is_unset(field, unset) && inner(field)),
            other => !other.is_f64(),
        }
}

/// A copy without the fields that count as absent, in which `1.0` is `1`.
pub fn normal(value: &Value, unset: Unset) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| normal(item, unset)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(_, field)| !is_unset(field, unset));
            Value::Object(
                kept.map(|(name, field)| (name.clone(), normal(field, unset)))
                    .collect(),
            )
        }
        Value::Number(number) if number.is_f64() => {
            let whole = number
                .as_f64()
                .filter(|float| float.fract() == 0.0 && float.abs() < 1e15);
            whole.map_or_else(|| value.clone(), |whole| Value::from(whole as i64))
        }
        _ => value.clone(),
    }
}

/// Drops the masked parts. A map that held nothing else goes with them, and gives null.
pub fn without(value: Value, mask: &Mask) -> Value {
    match (mask, value) {
        (Mask::Everything, _) => Value::Null,
        (Mask::Items(inner), Value::Array(items)) => {
            items.into_iter().map(|item| without(item, inner)).collect()
        }
        (Mask::Items(inner), Value::Object(fields)) => remaining(fields, |_| Some(inner)),
        (Mask::Fields(masks), Value::Object(fields)) => remaining(fields, |name| masks.get(name)),
        (_, value) => value,
    }
}

fn remaining<'a>(fields: Map<String, Value>, mask_of: impl Fn(&str) -> Option<&'a Mask>) -> Value {
    let masked = fields.into_iter().map(|(name, field)| {
        let field = without(field, mask_of(&name).unwrap_or(&Mask::Nothing));
        (name, field)
    });
    let kept: Map<_, _> = masked.filter(|(_, field)| !field.is_null()).collect();
    if kept.is_empty() {
        Value::Null
    } else {
        kept.into()
    }
}
