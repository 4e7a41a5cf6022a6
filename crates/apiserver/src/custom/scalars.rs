//! OpenAPI's checks of one value, with the server's own arithmetic and conversions.

use holdfast_cel::go;
use holdfast_core::KubeVersion;
use serde_json::Value;

use super::node::{Limit, Node};
use super::values::Subject;
use crate::field_error::{Effect, FieldError, Reason, show};

/// The largest whole number that JSON carries exactly.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

pub fn type_fault(node: &Node, subject: &Subject) -> Option<FieldError> {
    let value = subject.value;
    let wanted = if node.int_or_string {
        "integer,string"
    } else {
        &node.type_name
    };
    let found = type_of(value);
    let fits = wanted.split(',').any(|name| match (name, found) {
        ("number", "integer") => true,
        ("integer", "number") => value.as_f64().is_some_and(is_whole),
        _ => name == found,
    });
    let (wanted, found) = match (&node.format, found) {
        _ if fits => return None,
        (_, "null") if node.nullable || wanted.is_empty() => return None,
        (None, _) if wanted.is_empty() => return None,
        (None, _) | (_, "null") => (wanted, found),
        // Beside a format the server lets a list pass for a string.
        (Some(_), "string" | "array") if !node.int_or_string => return None,
        (Some(_), "array") => (wanted, found),
        (Some(format), "integer") => (&*format.name, "int64"),
        (Some(format), "number") => (&*format.name, "float64"),
        (Some(format), _) => (&*format.name, ""),
    };
    let detail = subject.says(format_args!("must be of type {wanted}: {found:?}"));
    let hint = wanted == "string" && (value.is_number() || value.is_boolean());
    let fault = FieldError::new(Reason::WrongType, subject.place, detail).of(&found.into());
    Some(fault.hint(hint.then(|| "put it in quotes".into())))
}

/// Forgives a positive number a rounding error upwards.
fn is_whole(number: f64) -> bool {
    let whole = number.trunc();
    number.abs() <= LARGEST_EXACT
        && (number == whole || whole > 0.0 && (number - whole) / (number + whole) < 1e-9)
}

pub fn enum_fault(node: &Node, subject: &Subject) -> Option<FieldError> {
    if node.allowed.is_empty()
        || node
            .allowed
            .iter()
            .any(|member| converts_to(subject.value, member))
    {
        return None;
    }
    let quoted = |member: &Value| match member {
        Value::String(_) => member.to_string(),
        _ => Value::from(member.to_string()).to_string(),
    };
    let members: Vec<String> = node.allowed.iter().map(quoted).collect();
    let detail = format!("supported values: {}", members.join(", "));
    Some(FieldError::new(Reason::Unsupported, subject.place, detail).of(subject.value))
}

/// The server converts the value to the member's Go type before it compares them.
fn converts_to(value: &Value, member: &Value) -> bool {
    match (value, member) {
        (Value::Null, _) => false,
        (Value::Number(_), Value::Number(_)) if value.is_i64() != member.is_i64() => {
            let cut = |number: f64| {
                if member.is_i64() {
                    number.trunc()
                } else {
                    number
                }
            };
            value.as_f64().map(cut) == member.as_f64()
        }
        (Value::Number(code), Value::String(text)) => {
            let code = code.as_u64().and_then(|code| u32::try_from(code).ok());
            code.and_then(char::from_u32)
                .is_some_and(|c| text.chars().eq([c]))
        }
        _ => value == member,
    }
}

/// Only the first of a string's faults is reported.
pub fn string_fault(node: &Node, text: &str, subject: &Subject) -> Option<FieldError> {
    let length = || text.chars().count() as u64;
    if let Some(max) = node.length.max.filter(|max| length() > *max) {
        let unit = if max == 1 { "byte" } else { "bytes" };
        let detail = format!("may not be more than {max} {unit}");
        return Some(FieldError::new(Reason::TooLong, subject.place, detail));
    }
    if let Some(min) = node.length.min.filter(|min| length() < *min) {
        return Some(subject.invalid(format_args!("should be at least {min} chars long")));
    }
    let pattern = node.pattern.as_ref()?;
    match pattern.is_match(text) {
        Ok(true) => None,
        Ok(false) => Some(subject.invalid(format_args!("should match '{}'", pattern.source))),
        Err(error) => {
            let detail = format!(
                "the CRD's pattern '{}' does not compile: {error}",
                pattern.source
            );
            Some(FieldError::new(Reason::Malformed, subject.place, detail).effect(Effect::Unjudged))
        }
    }
}

pub fn format_fault(node: &Node, text: &str, subject: &Subject) -> Option<FieldError> {
    let format = node
        .format
        .as_ref()
        .filter(|format| !(format.accepts)(text) && subject.release.version() >= format.since)?;
    let complaint = subject.says(format_args!("must be of type {}", format.name));
    let detail = format!("{complaint}: {}", show(subject.value));
    let fault = FieldError::new(Reason::WrongType, subject.place, detail);
    Some(fault.of(subject.value).discreetly(subject.place, complaint))
}

/// From 1.36 on a number must fit its format. So must the schema's own bounds, or no value passes.
pub fn range_faults(node: &Node, subject: &Subject) -> Vec<FieldError> {
    let fits = |number: f64| match (node.type_name.as_str(), node.number_format) {
        (_, "int32") => f64::from(number as i32) == number,
        ("integer", _) => number.fract() == 0.0 && number.abs() < i64::MAX as f64,
        (_, "float") => (number as f32).is_finite(),
        _ => true,
    };
    let is_exact = subject.value.is_i64() && node.number_format != "int32";
    let numbers = [
        ("Checked", subject.value.as_f64().filter(|_| !is_exact)),
        ("MultipleOf", node.multiple_of),
        ("Maximum boundary", node.maximum.as_ref().map(|it| it.value)),
        ("Minimum boundary", node.minimum.as_ref().map(|it| it.value)),
    ];
    let misfits = numbers.into_iter().filter(|(_, number)| {
        number.is_some_and(|it| !fits(it)) && subject.release.version() >= KubeVersion::V1_36
    });
    let fault = |(what, _)| {
        let format = match node.number_format {
            "" => "(default format)".into(),
            format => format!("with format {format}"),
        };
        let (type_name, path) = (&node.type_name, subject.name());
        let detail = format!("{what} value must be of type {type_name} {format} in {path}");
        FieldError::invalid(subject.place, &"".into(), detail)
    };
    misfits.map(fault).collect()
}

/// Against an integer the server cuts the fraction off the schema's numbers.
pub fn number_faults(node: &Node, subject: &Subject) -> impl Iterator<Item = FieldError> {
    let faults = [
        node.multiple_of
            .and_then(|factor| multiple_fault(factor, subject)),
        node.minimum
            .as_ref()
            .and_then(|limit| limit_fault(limit, true, subject)),
        node.maximum
            .as_ref()
            .and_then(|limit| limit_fault(limit, false, subject)),
    ];
    faults.into_iter().flatten()
}

fn shown_beside(value: &Value, number: f64) -> String {
    match value.is_i64() {
        true => (number as i64).to_string(),
        false => go::number::shortest(number),
    }
}

fn multiple_fault(factor: f64, subject: &Subject) -> Option<FieldError> {
    let value = subject.value;
    let divides = match (value.as_i64(), value.as_f64()?) {
        (Some(_), _) if factor < 1.0 => None,
        (Some(whole), _) => Some(whole % factor as i64 == 0),
        _ if factor <= 0.0 => None,
        (None, number) if factor < 1.0 => Some(is_whole(1.0 / factor * number)),
        (None, number) => Some(is_whole(number / factor)),
    };
    let shown = || shown_beside(value, factor);
    match divides {
        Some(true) => None,
        Some(false) => Some(subject.invalid(format_args!("should be a multiple of {}", shown()))),
        None => {
            let detail = format!(
                "factor MultipleOf declared for {} must be positive: {}",
                subject.name(),
                shown()
            );
            Some(FieldError::invalid(
                subject.place,
                &(factor as i64).into(),
                detail,
            ))
        }
    }
}

fn limit_fault(limit: &Limit, is_minimum: bool, subject: &Subject) -> Option<FieldError> {
    let order = match subject.value.as_i64() {
        Some(whole) => whole.cmp(&(limit.value as i64)),
        None => subject.value.as_f64()?.partial_cmp(&limit.value)?,
    };
    let inward = if is_minimum { order } else { order.reverse() };
    (inward.is_lt() || inward.is_eq() && limit.exclusive).then(|| {
        let side = if is_minimum { "greater" } else { "less" };
        let or_equal = if limit.exclusive { "" } else { " or equal to" };
        let bound = shown_beside(subject.value, limit.value);
        subject.invalid(format_args!("should be {side} than{or_equal} {bound}"))
    })
}
