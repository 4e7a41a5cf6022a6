//! Optional values.

use super::signature::*;
use super::{Function, function, mismatch, not_called};
use crate::error::{EvalError, Outcome};
use crate::value::Map as MapValue;
use crate::{Budget, Value as V};

const WRAP: &[Signature] = &[global(&[A], Optional(&A))];
const END: &[Signature] = &[method(&[List(&A)], Optional(&A))];

pub(super) const FUNCTIONS: &[Function] = &[
    function("optional.of", WRAP, |it, _| {
        Ok(V::optional(it.first().cloned()))
    }),
    function("optional.ofNonZeroValue", WRAP, |it, _| {
        Ok(V::optional(
            it.first().filter(|value| !is_zero(value)).cloned(),
        ))
    }),
    function("optional.none", &[global(&[], Optional(&A))], |_, _| {
        Ok(V::Optional(None))
    }),
    function(
        "hasValue",
        &[method(&[Optional(&A)], Bool)],
        |it, _| match it {
            [V::Optional(value)] => Ok(V::Bool(value.is_some())),
            _ => mismatch(),
        },
    ),
    function("value", &[method(&[Optional(&A)], A)], |it, _| match it {
        [V::Optional(Some(value))] => Ok(V::clone(value)),
        [V::Optional(None)] => Err(EvalError::failed("optional.none() dereference")),
        _ => mismatch(),
    }),
    function(
        "or",
        &[method(&[Optional(&A), Optional(&A)], Optional(&A))],
        not_called,
    ),
    function("orValue", &[method(&[Optional(&A), A], A)], not_called),
    function("first", END, |it, _| match it {
        [V::List(list)] => list.iter().next().transpose().map(V::optional),
        _ => mismatch(),
    }),
    function("last", END, |it, _| match it {
        [V::List(list)] => list.iter().next_back().transpose().map(V::optional),
        _ => mismatch(),
    }),
    function(
        "optional.unwrap",
        &[global(&[List(&Optional(&A))], List(&A))],
        unwrap,
    ),
    function(
        "unwrapOpt",
        &[method(&[List(&Optional(&A))], List(&A))],
        unwrap,
    ),
];

/// To the server, a list or map that a schema describes is never zero.
fn is_zero(value: &V) -> bool {
    match value {
        V::Null | V::Bool(false) | V::Duration(0) => true,
        V::Timestamp(time) => time.is_earliest(),
        V::String(text) => text.is_empty(),
        V::List(list) => list.is_empty() && list.declared().is_none(),
        V::Map(MapValue::Json(_, Some(_))) => false,
        other => other.as_number() == Some(0.0) || other.size() == Some(0),
    }
}

fn unwrap<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::List(list)] = arguments else {
        return mismatch();
    };
    budget.allocate_values(list.len())?;
    let mut values = Vec::new();
    for item in list.iter() {
        let V::Optional(value) = item? else {
            return mismatch();
        };
        values.extend(value.as_deref().cloned());
    }
    Ok(V::list(values))
}
