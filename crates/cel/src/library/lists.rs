//! Kubernetes' list functions, and `sets`.

use std::cmp::Ordering;

use super::signature::*;
use super::{Cost, Function, function, mismatch, operators, position};
use crate::error::{ErrorKind, EvalError, Outcome};
use crate::value::List as Items;
use crate::{Budget, Value as V};

const EXTREME: &[Signature] = &[
    method(&[List(&Int)], Int),
    method(&[List(&Uint)], Uint),
    method(&[List(&Double)], Double),
    method(&[List(&Bool)], Bool),
    method(&[List(&Duration)], Duration),
    method(&[List(&Timestamp)], Timestamp),
    method(&[List(&Str)], Str),
    method(&[List(&Bytes)], Bytes),
];

const SORTED: &[Signature] = &[
    method(&[List(&Int)], Bool),
    method(&[List(&Uint)], Bool),
    method(&[List(&Double)], Bool),
    method(&[List(&Bool)], Bool),
    method(&[List(&Duration)], Bool),
    method(&[List(&Timestamp)], Bool),
    method(&[List(&Str)], Bool),
    method(&[List(&Bytes)], Bool),
];

const SETS: &[Signature] = &[global(&[List(&A), List(&A)], Bool)];

pub(super) const FUNCTIONS: &[Function] = &[
    function("isSorted", SORTED, is_sorted).costing(Cost::Traverse),
    function("min", EXTREME, |it, _| {
        extreme(it, "min", Ordering::Greater)
    })
    .costing(Cost::Traverse),
    function("max", EXTREME, |it, _| extreme(it, "max", Ordering::Less)).costing(Cost::Traverse),
    function("sum", &[method(&[List(&Int)], Int)], |it, budget| {
        sum(it, V::Int(0), budget)
    })
    .costing(Cost::Traverse),
    function("sum", &[method(&[List(&Uint)], Uint)], |it, budget| {
        sum(it, V::Uint(0), budget)
    })
    .costing(Cost::Traverse),
    function("sum", &[method(&[List(&Double)], Double)], |it, budget| {
        sum(it, V::Double(0.0), budget)
    })
    .costing(Cost::Traverse),
    function(
        "sum",
        &[method(&[List(&Duration)], Duration)],
        |it, budget| sum(it, V::Duration(0), budget),
    )
    .costing(Cost::Traverse),
    function("sets.contains", SETS, |it, budget| match it {
        [V::List(a), V::List(b)] => any_item(b, a, false, budget).map(|lacks| V::Bool(!lacks)),
        _ => mismatch(),
    })
    .costing(Cost::Pairs(1)),
    function("sets.intersects", SETS, |it, budget| match it {
        [V::List(a), V::List(b)] => any_item(a, b, true, budget).map(V::Bool),
        _ => mismatch(),
    })
    .costing(Cost::Pairs(1)),
    function("sets.equivalent", SETS, |it, budget| match it {
        [V::List(a), V::List(b)] => Ok(V::Bool(
            !any_item(b, a, false, budget)? && !any_item(a, b, false, budget)?,
        )),
        _ => mismatch(),
    })
    .costing(Cost::Pairs(2)),
];

/// Whether some item is in `other`, or, if not `inside`, missing from it.
fn any_item<'a>(
    items: &Items<'a>,
    other: &Items<'a>,
    inside: bool,
    budget: &Budget,
) -> Outcome<bool> {
    for item in items.iter() {
        if other.contains(&item?, budget)? == inside {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn first_place<'a>(
    items: impl Iterator<Item = (usize, Outcome<V<'a>>)>,
    wanted: &V<'a>,
    budget: &Budget,
) -> Outcome<V<'a>> {
    for (place, item) in items {
        if item?.equality(wanted, budget)? == Some(true) {
            return Ok(position(Some(place)));
        }
    }
    Ok(position(None))
}

/// Each item must be of a type that has an order. The server overlooks two that share none.
fn ordered_items<'a>(arguments: &[V<'a>]) -> Outcome<impl Iterator<Item = Outcome<V<'a>>>> {
    let [V::List(list)] = arguments else {
        return mismatch();
    };
    Ok(list.iter().map(|item| match item? {
        item @ (V::Int(_)
        | V::Uint(_)
        | V::Double(_)
        | V::Bool(_)
        | V::Duration(_)
        | V::Timestamp(_)
        | V::String(_)
        | V::Bytes(_)) => Ok(item),
        _ => mismatch(),
    }))
}

fn is_sorted<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    let mut previous = V::Null;
    for item in ordered_items(arguments)? {
        let item = item?;
        if previous.partial_order(&item) == Some(Ordering::Greater) {
            return Ok(V::Bool(false));
        }
        previous = item;
    }
    Ok(V::Bool(true))
}

fn extreme<'a>(arguments: &[V<'a>], name: &str, beaten: Ordering) -> Outcome<V<'a>> {
    let mut items = ordered_items(arguments)?;
    let first = items
        .next()
        .ok_or_else(|| EvalError::new(ErrorKind::Failed, format!("{name} called on empty list")));
    items.try_fold(first??, |best, item| {
        let item = item?;
        Ok(if best.partial_order(&item) == Some(beaten) {
            item
        } else {
            best
        })
    })
}

fn sum<'a>(arguments: &[V<'a>], zero: V<'a>, budget: &Budget) -> Outcome<V<'a>> {
    let [V::List(list)] = arguments else {
        return mismatch();
    };
    let zero = match list.get(0).transpose()? {
        None => zero,
        Some(V::Int(_)) => V::Int(0),
        Some(V::Uint(_)) => V::Uint(0),
        Some(V::Double(_)) => V::Double(0.0),
        Some(V::Duration(_)) => V::Duration(0),
        Some(_) => return mismatch(),
    };
    list.iter()
        .try_fold(zero, |sum, item| operators::add(&[sum, item?], budget))
}
