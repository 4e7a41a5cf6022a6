//! Resource quantities, and the comparisons that they share with versions.

use std::cmp::Ordering;
use std::sync::Arc;

use holdfast_core::Quantity;

use super::signature::*;
use super::versions::SEMVER;
use super::{Cost, Function, function, mismatch, only_text};
use crate::error::{ErrorKind, EvalError, Outcome};
use crate::value::Origin;
use crate::{Opaque, Value as V};

const QUANTITY: Shape = Shape::Opaque(Opaque::Quantity);
const COMPARISON: &[Signature] = &[
    method(&[QUANTITY, QUANTITY], Bool),
    method(&[SEMVER, SEMVER], Bool),
];
const ARITHMETIC: &[Signature] = &[
    method(&[QUANTITY, QUANTITY], QUANTITY),
    method(&[QUANTITY, Int], QUANTITY),
];

pub(super) const FUNCTIONS: &[Function] = &[
    function("quantity", &[global(&[Str], QUANTITY)], |it, budget| {
        let parsed = Quantity::parse(only_text(it, budget)?);
        let quantity =
            parsed.map_err(|cause| EvalError::new(ErrorKind::Failed, cause.to_string()))?;
        Ok(V::Quantity(Arc::new(quantity), Origin::Parsed))
    })
    .costing(Cost::Scan(1)),
    function("isQuantity", &[global(&[Str], Bool)], |it, budget| {
        Ok(V::Bool(Quantity::parse(only_text(it, budget)?).is_ok()))
    })
    .costing(Cost::Scan(1)),
    function("sign", &[global(&[QUANTITY], Int)], |it, _| {
        Ok(V::Int(only(it)?.cmp(&0.into()) as i64))
    }),
    function("isInteger", &[method(&[QUANTITY], Bool)], |it, _| {
        Ok(V::Bool(only(it)?.as_integer().is_some()))
    }),
    function("asInteger", &[method(&[QUANTITY], Int)], |it, _| {
        (only(it)?.as_integer().map(V::Int))
            .ok_or_else(|| EvalError::failed("cannot convert value to integer"))
    }),
    function(
        "asApproximateFloat",
        &[method(&[QUANTITY], Double)],
        |it, _| Ok(V::Double(only(it)?.approximate())),
    ),
    function("add", ARITHMETIC, |it, _| {
        combine(it, Quantity::checked_add)
    }),
    function("sub", ARITHMETIC, |it, _| {
        combine(it, Quantity::checked_sub)
    }),
    function("isLessThan", COMPARISON, |it, _| {
        Ok(V::Bool(compare(it)?.is_lt()))
    }),
    function("isGreaterThan", COMPARISON, |it, _| {
        Ok(V::Bool(compare(it)?.is_gt()))
    }),
    function(
        "compareTo",
        &[
            method(&[QUANTITY, QUANTITY], Int),
            method(&[SEMVER, SEMVER], Int),
        ],
        |it, _| Ok(V::Int(compare(it)? as i64)),
    ),
];

fn only<'v>(arguments: &'v [V]) -> Outcome<&'v Quantity> {
    match arguments {
        [V::Quantity(quantity, _)] => Ok(quantity),
        _ => mismatch(),
    }
}

fn compare(arguments: &[V]) -> Outcome<Ordering> {
    match arguments {
        [V::Quantity(a, _), V::Quantity(b, _)] => Ok(a.cmp(b)),
        [V::Semver(a), V::Semver(b)] => Ok(a.cmp_precedence(b)),
        _ => mismatch(),
    }
}

fn combine<'a>(
    arguments: &[V<'a>],
    operation: fn(&Quantity, &Quantity) -> Option<Quantity>,
) -> Outcome<V<'a>> {
    let result = match arguments {
        [V::Quantity(a, _), V::Quantity(b, _)] => operation(a, b),
        [V::Quantity(a, _), V::Int(b)] => operation(a, &(*b).into()),
        _ => return mismatch(),
    };
    let result = result.ok_or_else(|| {
        EvalError::new(
            ErrorKind::Unknown,
            "the quantities' exponents are too far apart",
        )
    });
    Ok(V::Quantity(Arc::new(result?), Origin::Computed))
}
