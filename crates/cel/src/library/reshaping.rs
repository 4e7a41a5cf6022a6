//! The functions that make a list, which a new expression may use from Kubernetes 1.35 on.

use std::cmp::Ordering;
use std::mem::discriminant;

use holdfast_core::KubeVersion;

use super::signature::*;
use super::{Cost, Function, Run, function, mismatch};
use crate::error::{EvalError, Outcome};
use crate::value::List as Items;
use crate::{Budget, Value as V};

pub(crate) const SINCE: KubeVersion = KubeVersion::V1_35;

const SAME: &[Signature] = &[method(&[List(&A)], List(&A))];
const FLATTEN: &[Signature] = &[
    method(&[List(&List(&A))], List(&A)),
    method(&[List(&Dyn), Int], List(&Dyn)),
];
const SORT: &[Signature] = &[
    method(&[List(&Int)], List(&Int)),
    method(&[List(&Uint)], List(&Uint)),
    method(&[List(&Double)], List(&Double)),
    method(&[List(&Bool)], List(&Bool)),
    method(&[List(&Duration)], List(&Duration)),
    method(&[List(&Timestamp)], List(&Timestamp)),
    method(&[List(&Str)], List(&Str)),
    method(&[List(&Bytes)], List(&Bytes)),
];

pub(super) const FUNCTIONS: &[Function] = &[
    maker("distinct", SAME, Cost::SelfCompare, distinct),
    maker("flatten", FLATTEN, Cost::Flatten, flatten),
    maker(
        "lists.range",
        &[global(&[Int], List(&Int))],
        Cost::NewList,
        range,
    ),
    maker("reverse", SAME, Cost::NewList, |it, budget| {
        Ok(V::list(items(it, budget)?.into_iter().rev().collect()))
    }),
    maker(
        "slice",
        &[method(&[List(&A), Int, Int], List(&A))],
        Cost::NewList,
        slice,
    ),
    maker("sort", SORT, Cost::SelfCompare, |it, budget| {
        let items = items(it, budget)?;
        sorted(items.clone(), items, budget)
    }),
];

const fn maker(name: &'static str, types: &'static [Signature], cost: Cost, run: Run) -> Function {
    function(name, types, run).costing(cost).since(SINCE)
}

fn items<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<Vec<V<'a>>> {
    let [V::List(list), ..] = arguments else {
        return mismatch();
    };
    budget.allocate_values(list.len())?;
    list.iter().collect()
}

fn distinct<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let mut kept: Vec<V> = Vec::new();
    'items: for item in items(arguments, budget)? {
        for earlier in &kept {
            if item.equality(earlier, budget)? == Some(true) {
                continue 'items;
            }
        }
        kept.push(item);
    }
    Ok(V::list(kept))
}

fn flatten<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let (list, depth) = match arguments {
        [V::List(list)] => (list, 1),
        [V::List(_), V::Int(..0)] => return Err(EvalError::failed("level must be non-negative")),
        [V::List(list), V::Int(depth)] => (list, *depth),
        _ => return mismatch(),
    };
    let mut flat = Vec::new();
    spread(list, depth, &mut flat, budget)?;
    Ok(V::list(flat))
}

fn spread<'a>(list: &Items<'a>, depth: i64, flat: &mut Vec<V<'a>>, budget: &Budget) -> Outcome<()> {
    budget.allocate_values(list.len())?;
    for item in list.iter() {
        match item? {
            V::List(inner) if depth > 0 => spread(&inner, depth - 1, flat, budget)?,
            item => flat.push(item),
        }
    }
    Ok(())
}

fn range<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::Int(count)] = arguments else {
        return mismatch();
    };
    budget.allocate_values(usize::try_from(*count).unwrap_or(0))?;
    Ok(V::list((0..*count).map(V::Int).collect()))
}

fn slice<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::List(list), V::Int(start), V::Int(end)] = arguments else {
        return mismatch();
    };
    let cause = match (usize::try_from(*start), usize::try_from(*end)) {
        (Ok(start), Ok(end)) if start > end => {
            "start index must be less than or equal to end index".into()
        }
        (Ok(_), Ok(end)) if end > list.len() => format!("list is length {}", list.len()),
        (Ok(start), Ok(end)) => {
            budget.allocate_values(end - start)?;
            let part = (start..end).filter_map(|index| list.get(index));
            return Ok(V::list(part.collect::<Outcome<_>>()?));
        }
        _ => "negative indexes not supported".into(),
    };
    let message = format!("cannot slice({start}, {end}), {cause}");
    Err(EvalError::new(crate::ErrorKind::Failed, message))
}

/// The items in the order of their keys.
pub(crate) fn sorted<'a>(items: Vec<V<'a>>, keys: Vec<V<'a>>, budget: &Budget) -> Outcome<V<'a>> {
    let is_nan = |key: &V| matches!(key, V::Double(number) if number.is_nan());
    if let Some(first) = keys.first() {
        if first.partial_order(first).is_none() && !is_nan(first) {
            return Err(EvalError::failed("list elements must be comparable"));
        }
        if keys
            .iter()
            .any(|key| discriminant(key) != discriminant(first))
        {
            return Err(EvalError::failed("list elements must have the same type"));
        }
    }
    let bytes: usize = keys.iter().filter_map(V::as_str).map(str::len).sum();
    budget.read(bytes.saturating_mul(keys.len().max(1).ilog2() as usize))?;
    let mut pairs: Vec<_> = keys.into_iter().zip(items).collect();
    // NaNs go last, since sorting needs a total order.
    pairs.sort_by(|(a, _), (b, _)| {
        let order = a.partial_order(b).unwrap_or(Ordering::Equal);
        is_nan(a).cmp(&is_nan(b)).then(order)
    });
    Ok(V::list(pairs.into_iter().map(|(_, item)| item).collect()))
}
