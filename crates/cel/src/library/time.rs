//! The parts of timestamps and durations.

use super::signature::*;
use super::{Function, function, mismatch};
use crate::Value as V;
use crate::error::{EvalError, Outcome};
use crate::go::WallClock;

const IN_UTC: Signature = method(&[Timestamp], Int);
const IN_ZONE: Signature = method(&[Timestamp, Str], Int);
const DATE_PART: &[Signature] = &[IN_UTC, IN_ZONE];
const TIME_PART: &[Signature] = &[IN_UTC, IN_ZONE, method(&[Duration], Int)];

const SECOND: i64 = 1_000_000_000;

pub(super) const FUNCTIONS: &[Function] = &[
    function("getFullYear", DATE_PART, |it, _| part(it, |at| at.year)),
    function("getMonth", DATE_PART, |it, _| {
        part(it, |at| i64::from(at.civil.month()) - 1)
    }),
    function("getDayOfYear", DATE_PART, |it, _| {
        part(it, |at| i64::from(at.civil.day_of_year()) - 1)
    }),
    function("getDayOfMonth", DATE_PART, |it, _| {
        part(it, |at| i64::from(at.civil.day()) - 1)
    }),
    function("getDate", DATE_PART, |it, _| {
        part(it, |at| at.civil.day().into())
    }),
    function("getDayOfWeek", DATE_PART, |it, _| {
        part(it, |at| at.civil.weekday().to_sunday_zero_offset().into())
    }),
    function("getHours", TIME_PART, |it, _| {
        part_or_total(it, 3600 * SECOND, |at| at.civil.hour().into())
    }),
    function("getMinutes", TIME_PART, |it, _| {
        part_or_total(it, 60 * SECOND, |at| at.civil.minute().into())
    }),
    function("getSeconds", TIME_PART, |it, _| {
        part_or_total(it, SECOND, |at| at.civil.second().into())
    }),
    function("getMilliseconds", TIME_PART, |it, _| {
        part_or_total(it, SECOND / 1000, |at| at.civil.millisecond().into())
    }),
];

fn part<'a>(arguments: &[V<'a>], pick: fn(&WallClock) -> i64) -> Outcome<V<'a>> {
    let (time, zone) = match arguments {
        [V::Timestamp(time)] => (time, "UTC"),
        [V::Timestamp(time), V::String(zone)] => (time, &**zone),
        _ => return mismatch(),
    };
    let clock = time
        .in_zone(zone)
        .ok_or_else(|| EvalError::quoting(format!("unknown time zone {zone}")))?;
    Ok(V::Int(pick(&clock)))
}

/// A duration gives its whole length in the unit.
fn part_or_total<'a>(
    arguments: &[V<'a>],
    unit: i64,
    pick: fn(&WallClock) -> i64,
) -> Outcome<V<'a>> {
    match arguments {
        [V::Duration(nanos)] => Ok(V::Int(nanos / unit)),
        _ => part(arguments, pick),
    }
}
