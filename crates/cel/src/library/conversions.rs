//! `int`, `string`, `timestamp` and their like.

use super::network::{CIDR, IP};
use super::signature::*;
use super::{Cost, Function, function, mismatch, new_text};
use crate::error::{ErrorKind, EvalError, Outcome};
use crate::go::{self, duration, number};
use crate::{Budget, Value as V};

pub(super) const FUNCTIONS: &[Function] = &[
    function("dyn", &[global(&[A], Dyn)], |it, _| {
        it.first().cloned().map_or_else(mismatch, Ok)
    }),
    function("type", &[global(&[A], Meta(&A))], |it, _| {
        it.first()
            .map_or_else(mismatch, |value| Ok(V::Type(value.type_name())))
    }),
    function(
        "bool",
        &[global(&[Bool], Bool), global(&[Str], Bool)],
        to_bool,
    ),
    function(
        "bytes",
        &[
            global(&[Bytes], Bytes),
            global(&[Str], Bytes).costing(Cost::Scan(1)),
        ],
        to_bytes,
    ),
    function(
        "double",
        &[
            global(&[Double], Double),
            global(&[Int], Double),
            global(&[Str], Double),
            global(&[Uint], Double),
        ],
        to_double,
    ),
    function(
        "int",
        &[
            global(&[Int], Int),
            global(&[Double], Int),
            global(&[Duration], Int),
            global(&[Str], Int),
            global(&[Timestamp], Int),
            global(&[Uint], Int),
        ],
        to_int,
    ),
    function(
        "uint",
        &[
            global(&[Uint], Uint),
            global(&[Double], Uint),
            global(&[Int], Uint),
            global(&[Str], Uint),
        ],
        to_uint,
    ),
    function(
        "string",
        &[
            global(&[Str], Str),
            global(&[Bool], Str),
            global(&[Bytes], Str).costing(Cost::Scan(1)),
            global(&[Double], Str),
            global(&[Duration], Str),
            global(&[Int], Str),
            global(&[Timestamp], Str),
            global(&[Uint], Str),
            global(&[IP], Str),
            global(&[CIDR], Str),
        ],
        to_string,
    ),
    function(
        "duration",
        &[global(&[Duration], Duration), global(&[Str], Duration)],
        to_duration,
    ),
    function(
        "timestamp",
        &[
            global(&[Timestamp], Timestamp),
            global(&[Int], Timestamp),
            global(&[Str], Timestamp),
        ],
        to_timestamp,
    ),
];

fn parsed<'a>(
    text: &str,
    target: &str,
    budget: &Budget,
    parse: impl FnOnce(&str) -> Option<V<'a>>,
) -> Outcome<V<'a>> {
    budget.read(text.len())?;
    parse(text).ok_or_else(|| {
        EvalError::new(
            ErrorKind::Failed,
            format!("type conversion error from 'string' to '{target}'"),
        )
    })
}

fn to_bool<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [same @ V::Bool(_)] => Ok(same.clone()),
        [V::String(text)] => parsed(text, "bool", budget, |text| match text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(V::Bool(true)),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(V::Bool(false)),
            _ => None,
        }),
        _ => mismatch(),
    }
}

fn to_bytes<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [same @ V::Bytes(_)] => Ok(same.clone()),
        [V::String(text)] => budget
            .step(text.len())
            .map(|()| V::Bytes(text.as_bytes().into())),
        _ => mismatch(),
    }
}

fn to_double<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::String(text)] => parsed(text, "double", budget, |text| {
            number::parse(text).map(V::Double)
        }),
        [other] => other.as_number().map(V::Double).map_or_else(mismatch, Ok),
        _ => mismatch(),
    }
}

fn to_int<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let int = match arguments {
        [V::Int(value) | V::Duration(value)] => Some(*value),
        [V::Uint(value)] => i64::try_from(*value).ok(),
        [V::Double(value)] => (value.abs() < i64::MAX as f64).then_some(*value as i64),
        [V::Timestamp(time)] => Some(time.unix_seconds()),
        [V::String(text)] => {
            return parsed(text, "int", budget, |text| text.parse().ok().map(V::Int));
        }
        _ => return mismatch(),
    };
    int.map(V::Int)
        .ok_or_else(|| EvalError::failed("integer overflow"))
}

fn to_uint<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let uint = match arguments {
        [V::Uint(value)] => Some(*value),
        [V::Int(value)] => u64::try_from(*value).ok(),
        [V::Double(value)] => (0.0..u64::MAX as f64)
            .contains(value)
            .then_some(*value as u64),
        [V::String(text)] => {
            return parsed(text, "uint", budget, |text| {
                text.parse()
                    .ok()
                    .filter(|_| !text.starts_with('+'))
                    .map(V::Uint)
            });
        }
        _ => return mismatch(),
    };
    uint.map(V::Uint)
        .ok_or_else(|| EvalError::failed("unsigned integer overflow"))
}

pub(super) fn to_string<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let text = match arguments {
        [same @ V::String(_)] => return Ok(same.clone()),
        [V::Bool(value)] => value.to_string(),
        [V::Int(value)] => value.to_string(),
        [V::Uint(value)] => value.to_string(),
        [V::Double(value)] => number::shortest(*value),
        [V::Bytes(bytes)] => utf8(bytes)?.into(),
        [V::Duration(nanos)] => duration::in_seconds(*nanos),
        [V::Timestamp(time)] => time.to_string(),
        [V::Ip(ip)] => ip.to_string(),
        [V::Cidr(cidr)] => cidr.to_string(),
        _ => return mismatch(),
    };
    new_text(text, budget)
}

pub(super) fn utf8(bytes: &[u8]) -> Outcome<&str> {
    str::from_utf8(bytes)
        .map_err(|_| EvalError::failed("invalid UTF-8 in bytes, cannot convert to string"))
}

fn to_duration<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [same @ V::Duration(_)] => Ok(same.clone()),
        [V::String(text)] => parsed(text, "google.protobuf.Duration", budget, |text| {
            duration::parse(text).map(V::Duration)
        }),
        _ => mismatch(),
    }
}

fn to_timestamp<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [same @ V::Timestamp(_)] => Ok(same.clone()),
        [V::Int(seconds)] => (go::Timestamp::from_unix(*seconds).map(V::Timestamp))
            .ok_or_else(|| EvalError::failed("timestamp overflow")),
        [V::String(text)] => parsed(text, "google.protobuf.Timestamp", budget, |text| {
            go::Timestamp::parse(text)?.shifted(0).map(V::Timestamp)
        }),
        _ => mismatch(),
    }
}
