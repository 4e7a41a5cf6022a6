//! Operators, and `size`.

use std::cmp::Ordering;

use super::signature::*;
use super::{Cost, Function, count, function, mismatch, not_called};
use crate::error::{EvalError, Outcome};
use crate::{Budget, Value as V};

const EQUALITY: &[Signature] = &[global(&[A, A], Bool)];

const ORDER: &[Signature] = &[
    global(&[Bool, Bool], Bool),
    global(&[Int, Int], Bool),
    global(&[Int, Uint], Bool),
    global(&[Int, Double], Bool),
    global(&[Uint, Int], Bool),
    global(&[Uint, Uint], Bool),
    global(&[Uint, Double], Bool),
    global(&[Double, Int], Bool),
    global(&[Double, Uint], Bool),
    global(&[Double, Double], Bool),
    global(&[Str, Str], Bool).costing(Cost::ScanShorter),
    global(&[Bytes, Bytes], Bool).costing(Cost::ScanShorter),
    global(&[Timestamp, Timestamp], Bool),
    global(&[Duration, Duration], Bool),
];

const INTS: Signature = global(&[Int, Int], Int);
const UINTS: Signature = global(&[Uint, Uint], Uint);
const DOUBLES: Signature = global(&[Double, Double], Double);
const DURATIONS: Signature = global(&[Duration, Duration], Duration);
const SHIFT: Signature = global(&[Timestamp, Duration], Timestamp);
const OPTIONAL_LIST_INDEX: Signature = global(&[Optional(&List(&A)), Int], Optional(&A));
const OPTIONAL_MAP_INDEX: Signature = global(&[Optional(&Map(&A, &B)), A], Optional(&B));

pub(super) const FUNCTIONS: &[Function] = &[
    function("_==_", EQUALITY, equal).costing(Cost::ScanShorter),
    function("_!=_", EQUALITY, unequal).costing(Cost::ScanShorter),
    function("_<_", ORDER, |it, budget| {
        ordered(it, budget, Ordering::is_lt)
    }),
    function("_<=_", ORDER, |it, budget| {
        ordered(it, budget, Ordering::is_le)
    }),
    function("_>_", ORDER, |it, budget| {
        ordered(it, budget, Ordering::is_gt)
    }),
    function("_>=_", ORDER, |it, budget| {
        ordered(it, budget, Ordering::is_ge)
    }),
    function("!_", &[global(&[Bool], Bool)], not),
    function(
        "-_",
        &[global(&[Int], Int), global(&[Double], Double)],
        negate,
    ),
    function(
        "_+_",
        &[
            global(&[Bytes, Bytes], Bytes).costing(Cost::ScanBoth),
            DOUBLES,
            DURATIONS,
            global(&[Duration, Timestamp], Timestamp),
            SHIFT,
            INTS,
            global(&[List(&A), List(&A)], List(&A)),
            global(&[Str, Str], Str).costing(Cost::ScanBoth),
            UINTS,
        ],
        add,
    ),
    function(
        "_-_",
        &[
            DOUBLES,
            DURATIONS,
            INTS,
            SHIFT,
            global(&[Timestamp, Timestamp], Duration),
            UINTS,
        ],
        subtract,
    ),
    function("_*_", &[DOUBLES, INTS, UINTS], multiply),
    function("_/_", &[DOUBLES, INTS, UINTS], divide),
    function("_%_", &[INTS, UINTS], remainder),
    function(
        "@in",
        &[
            global(&[A, List(&A)], Bool).costing(Cost::LastSize),
            global(&[A, Map(&A, &B)], Bool),
        ],
        is_in,
    ),
    function("_?_:_", &[global(&[Bool, A, A], A)], not_called),
    function(
        "_[_]",
        &[
            global(&[List(&A), Int], A),
            global(&[Map(&A, &B), A], B),
            OPTIONAL_LIST_INDEX,
            OPTIONAL_MAP_INDEX,
        ],
        not_called,
    ),
    function(
        "_[?_]",
        &[
            global(&[List(&A), Int], Optional(&A)),
            OPTIONAL_LIST_INDEX,
            global(&[Map(&A, &B), A], Optional(&B)),
            OPTIONAL_MAP_INDEX,
        ],
        not_called,
    ),
    function(
        "size",
        &[
            global(&[Bytes], Int),
            method(&[Bytes], Int),
            global(&[List(&A)], Int),
            method(&[List(&A)], Int),
            global(&[Map(&A, &B)], Int),
            method(&[Map(&A, &B)], Int),
            global(&[Str], Int),
            method(&[Str], Int),
        ],
        size,
    ),
];

fn equal<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [a, b] = arguments else { return mismatch() };
    a.equality(b, budget)?
        .map_or_else(mismatch, |it| Ok(V::Bool(it)))
}

fn unequal<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [a, b] = arguments else { return mismatch() };
    Ok(V::Bool(a.equality(b, budget)? != Some(true)))
}

fn ordered<'a>(
    arguments: &[V<'a>],
    budget: &Budget,
    holds: fn(Ordering) -> bool,
) -> Outcome<V<'a>> {
    let [a, b] = arguments else { return mismatch() };
    budget.read(a.as_str().map_or(0, str::len))?;
    Ok(V::Bool(holds(a.order(b)?)))
}

fn not<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Bool(value)] => Ok(V::Bool(!value)),
        _ => mismatch(),
    }
}

fn signed(result: Option<i64>) -> Outcome<i64> {
    result.ok_or_else(|| EvalError::failed("integer overflow"))
}

fn unsigned<'a>(result: Option<u64>) -> Outcome<V<'a>> {
    result
        .map(V::Uint)
        .ok_or_else(|| EvalError::failed("unsigned integer overflow"))
}

fn negate<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Int(a)] => signed(a.checked_neg()).map(V::Int),
        [V::Duration(a)] => signed(a.checked_neg()).map(V::Duration),
        [V::Double(a)] => Ok(V::Double(-a)),
        _ => mismatch(),
    }
}

fn shift<'a>(time: crate::go::Timestamp, nanos: i128) -> Outcome<V<'a>> {
    time.shifted(nanos)
        .map(V::Timestamp)
        .ok_or_else(|| EvalError::failed("timestamp overflow"))
}

pub(super) fn add<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Int(a), V::Int(b)] => signed(a.checked_add(*b)).map(V::Int),
        [V::Uint(a), V::Uint(b)] => unsigned(a.checked_add(*b)),
        [V::Double(a), V::Double(b)] => Ok(V::Double(a + b)),
        [V::Duration(a), V::Duration(b)] => signed(a.checked_add(*b)).map(V::Duration),
        [V::Timestamp(time), V::Duration(by)] | [V::Duration(by), V::Timestamp(time)] => {
            shift(*time, (*by).into())
        }
        [V::String(a), V::String(b)] => {
            budget.step(a.len() + b.len())?;
            Ok(V::owned([&**a, &**b].concat()))
        }
        [V::Bytes(a), V::Bytes(b)] => {
            budget.step(a.len() + b.len())?;
            Ok(V::Bytes([&**a, &**b].concat().into()))
        }
        [V::List(a), V::List(b)] => a.concat(b, budget).map(V::List),
        _ => mismatch(),
    }
}

fn subtract<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Int(a), V::Int(b)] => signed(a.checked_sub(*b)).map(V::Int),
        [V::Uint(a), V::Uint(b)] => unsigned(a.checked_sub(*b)),
        [V::Double(a), V::Double(b)] => Ok(V::Double(a - b)),
        [V::Duration(a), V::Duration(b)] => signed(a.checked_sub(*b)).map(V::Duration),
        [V::Timestamp(time), V::Duration(by)] => shift(*time, signed(by.checked_neg())?.into()),
        [V::Timestamp(a), V::Timestamp(b)] => {
            signed((a.unix_nanos() - b.unix_nanos()).try_into().ok()).map(V::Duration)
        }
        _ => mismatch(),
    }
}

fn multiply<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Int(a), V::Int(b)] => signed(a.checked_mul(*b)).map(V::Int),
        [V::Uint(a), V::Uint(b)] => unsigned(a.checked_mul(*b)),
        [V::Double(a), V::Double(b)] => Ok(V::Double(a * b)),
        _ => mismatch(),
    }
}

fn divide<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Int(_), V::Int(0)] | [V::Uint(_), V::Uint(0)] => {
            Err(EvalError::failed("division by zero"))
        }
        [V::Int(a), V::Int(b)] => signed(a.checked_div(*b)).map(V::Int),
        [V::Uint(a), V::Uint(b)] => unsigned(a.checked_div(*b)),
        [V::Double(a), V::Double(b)] => Ok(V::Double(a / b)),
        _ => mismatch(),
    }
}

fn remainder<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::Int(_), V::Int(0)] | [V::Uint(_), V::Uint(0)] => {
            Err(EvalError::failed("modulus by zero"))
        }
        [V::Int(a), V::Int(b)] => signed(a.checked_rem(*b)).map(V::Int),
        [V::Uint(a), V::Uint(b)] => unsigned(a.checked_rem(*b)),
        _ => mismatch(),
    }
}

fn is_in<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [item, V::List(list)] => list.contains(item, budget).map(V::Bool),
        [key, V::Map(map)] => Ok(V::Bool(map.get(key).map(V::read).transpose()?.is_some())),
        _ => mismatch(),
    }
}

fn size<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [value] = arguments else {
        return mismatch();
    };
    budget.read(value.as_str().map_or(0, str::len))?;
    value.size().map(count).map_or_else(mismatch, Ok)
}
