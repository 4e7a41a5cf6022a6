//! Quantities, which decoding has made canonical, and numbers that may be percentages.

use holdfast_core::Quantity;

use super::{Errors, Field};

const PERCENT: &str = "a valid percent string must be a numeric string followed by an ending '%' (e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')";

pub fn of(field: Field) -> Option<Quantity> {
    Quantity::parse(field.value().as_str()?).ok()
}

/// False unless both are set.
pub fn exceeds(field: Field, other: Field) -> bool {
    field.is_set() && other.is_set() && field.text() != other.text() && of(field) > of(other)
}

/// False unless both are set.
pub fn differs(field: Field, other: Field) -> bool {
    exceeds(field, other) || exceeds(other, field)
}

pub fn is_positive(field: Field) -> bool {
    !matches!(field.text().as_bytes(), [] | [b'0'] | [b'-', ..])
}

/// A canonical quantity has a suffix below one only if it is no whole number.
pub fn is_fractional(field: Field) -> bool {
    let text = field.text();
    let may_be = text.ends_with(['m', 'u', 'n']) || text.contains("e-");
    may_be && of(field).is_some_and(|amount| amount.approximate().fract() != 0.0)
}

/// Rounded up, as the server reads bytes and counts.
pub fn whole(amount: &Quantity) -> i128 {
    amount
        .as_integer()
        .map_or_else(|| amount.approximate().ceil() as i128, i128::from)
}

pub fn non_negative(field: Field, errors: &mut Errors) {
    if field.text().starts_with('-') {
        errors.invalid(field, "must be greater than or equal to 0");
    }
}

pub fn positive(field: Field, errors: &mut Errors) {
    if field.is_set() && !is_positive(field) {
        errors.invalid(field, "must be greater than zero");
    }
}

pub fn warn_of_fractional_bytes(field: Field, errors: &mut Errors) {
    if is_fractional(field) {
        errors.warn(
            field,
            format!(
                "fractional byte value {} is invalid, must be an integer",
                field.value()
            ),
        );
    }
}

fn percent(field: Field) -> Option<i64> {
    let digits = field.text().strip_suffix('%')?;
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(i64::MAX))
}

/// Whether a count or percentage comes to nothing, as a malformed one does.
pub fn is_none(field: Field) -> bool {
    let number = field
        .number()
        .or_else(|| percent(field))
        .or_else(|| field.text().parse().ok());
    number.unwrap_or_default() == 0
}

pub fn count_or_percent(field: Field, errors: &mut Errors) {
    errors.non_negative(field);
    if field.value().is_string() && percent(field).is_none() {
        errors.invalid(field, PERCENT);
    }
}

/// A count, or a percentage of at most 100.
pub fn count_or_share(field: Field, errors: &mut Errors) {
    count_or_percent(field, errors);
    if percent(field).is_some_and(|percent| percent > 100) {
        errors.invalid(field, "must not be greater than 100%");
    }
}
