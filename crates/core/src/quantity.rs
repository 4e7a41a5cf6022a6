//! Resource quantities such as `500m` and `1.5Gi`, exactly as the API server keeps them.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};

/// Far above any real quantity. It keeps arithmetic on hostile ones cheap.
const MAX_DIGITS: usize = 1000;
const NANO: i64 = -9;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Compares by value.
#[derive(Clone, Debug)]
pub struct Quantity {
    /// The value is `units` times ten to the `exponent`.
    units: BigInt,
    exponent: i64,
    notation: Notation,
    /// The server holds it in 64 bits, and only then calls it an integer.
    compact: bool,
    /// The text, if the server takes it for canonical without working that out.
    kept: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    #[error(
        "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"
    )]
    Format,
    #[error("unable to parse quantity's suffix")]
    Suffix,
    #[error("unable to parse numeric part of quantity")]
    Number,
}

impl Quantity {
    pub fn parse(text: &str) -> Result<Self, QuantityError> {
        let (written_whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let after_letters = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
        if text.is_empty()
            || !split_digits(
                after_letters
                    .strip_prefix(['+', '-'])
                    .unwrap_or(after_letters),
            )
            .1
            .is_empty()
        {
            return Err(QuantityError::Format);
        }
        let (notation, power) = read_suffix(suffix).ok_or(QuantityError::Suffix)?;
        let whole = Some(written_whole.trim_start_matches('0'))
            .filter(|it| !it.is_empty())
            .unwrap_or("0");
        let digits = [whole, fraction].concat();
        let magnitude: BigInt = (Some(&digits)
            .filter(|it| it.len() <= MAX_DIGITS)
            .and_then(|it| it.parse().ok()))
        .ok_or(QuantityError::Number)?;
        let (shift, exponent) = match notation {
            Notation::Binary => (power, -(fraction.len() as i64)),
            _ => (0, power - fraction.len() as i64),
        };
        let (compact, canonical) = match notation {
            Notation::Binary => (
                fraction.is_empty() && whole.len() as i64 + power * 3 / 10 <= 14,
                magnitude.trailing_zeros().is_some_and(|zeros| zeros < 3),
            ),
            _ => (
                digits.len() <= 18 && exponent >= NANO,
                exponent % 3 == 0 && !digits.ends_with("000") && !digits.starts_with('0'),
            ),
        };
        if !compact && written_whole.is_empty() && fraction.is_empty() {
            return Err(QuantityError::Number);
        }
        let mut quantity = Self {
            units: magnitude << shift,
            exponent,
            notation,
            compact,
            kept: (compact && canonical).then(|| text.into()),
        };
        if !compact {
            quantity.round_and_cap();
        }
        if text.starts_with('-') {
            quantity.units = -quantity.units;
        }
        Ok(quantity)
    }

    /// Rounds a positive value up to whole nanos. A binary one stops at the largest 64-bit integer.
    fn round_and_cap(&mut self) {
        if self.is_zero() {
            return;
        }
        if self.exponent < NANO {
            let divisor = power_of_ten((NANO - self.exponent).min(2 * MAX_DIGITS as i64));
            self.units = (&self.units + &divisor - 1) / divisor;
            self.exponent = NANO;
        } else if let Some(nanos) = self.units_at(NANO) {
            (self.units, self.exponent) = (nanos, NANO);
        }
        if self.notation == Notation::Binary && *self > i64::MAX.into() {
            (self.units, self.exponent) = (i64::MAX.into(), 0);
        }
    }

    /// The text that the server stores and prints.
    pub fn canonical(&self) -> String {
        if self.is_zero() {
            return "0".into();
        }
        self.kept
            .clone()
            .or_else(|| self.binary_text())
            .unwrap_or_else(|| self.decimal_text())
    }

    /// Only for a whole number of at least 1024.
    fn binary_text(&self) -> Option<String> {
        let (digits, exponent) = self.significant_digits();
        let whole = digits
            .parse::<i128>()
            .ok()?
            .checked_mul(10i128.checked_pow(exponent.try_into().ok()?)?)?;
        let power = (whole.trailing_zeros() as usize / 10).min(BINARY_SUFFIXES.len() - 1);
        (self.notation == Notation::Binary && whole.abs() >= 1024)
            .then(|| format!("{}{}", whole >> (10 * power), BINARY_SUFFIXES[power]))
    }

    fn decimal_text(&self) -> String {
        let (digits, exponent) = self.significant_digits();
        let zeros = exponent.rem_euclid(3);
        let exponent = exponent - zeros;
        let suffix = match self.notation {
            Notation::Exponent if exponent != 0 => format!("e{exponent}"),
            _ => {
                let place = usize::try_from((exponent - NANO) / 3).ok();
                place
                    .and_then(|it| DECIMAL_SUFFIXES.get(it))
                    .copied()
                    .unwrap_or_default()
                    .into()
            }
        };
        format!("{digits}{}{suffix}", "0".repeat(zeros as usize))
    }

    /// The signed digits without their trailing zeros, and the exponent that goes with them.
    fn significant_digits(&self) -> (String, i64) {
        let all = self.units.to_string();
        let digits = all.trim_end_matches('0');
        (
            digits.into(),
            self.exponent + (all.len() - digits.len()) as i64,
        )
    }

    /// `None` also for `1000m` and `1.5Gi`, as on the server.
    pub fn as_integer(&self) -> Option<i64> {
        let whole = (self.compact && self.exponent >= 0).then(|| self.units_at(0))??;
        whole.try_into().ok()
    }

    pub fn approximate(&self) -> f64 {
        let number = |text: String| text.parse().unwrap_or(f64::NAN);
        number(self.units.to_string()) * number(format!("1e{}", self.exponent))
    }

    /// `None` if the exponents are absurdly far apart.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        let compact = self.compact && other.compact;
        let exponent = match (compact && other.is_zero(), compact && self.is_zero()) {
            (true, _) => self.exponent,
            (_, true) => other.exponent,
            _ => self.exponent.min(other.exponent),
        };
        let (a, b) = (self.units_at(exponent)?, other.units_at(exponent)?);
        let units = &a + &b;
        Some(Self {
            compact: compact
                && [&a, &b, &units]
                    .into_iter()
                    .all(|it| i64::try_from(it).is_ok()),
            units,
            exponent,
            notation: if self.is_zero() {
                other.notation
            } else {
                self.notation
            },
            kept: None,
        })
    }

    pub fn checked_sub(&self, other: &Self) -> Option<Self> {
        self.checked_add(&Self {
            units: -&other.units,
            ..other.clone()
        })
    }

    fn is_zero(&self) -> bool {
        self.units.sign() == Sign::NoSign
    }

    /// The units at an exponent no larger than its own, unless they would be too many digits.
    fn units_at(&self, exponent: i64) -> Option<BigInt> {
        match self.exponent - exponent {
            _ if self.is_zero() => Some(BigInt::ZERO),
            gap => (gap <= 2 * MAX_DIGITS as i64).then(|| &self.units * power_of_ten(gap)),
        }
    }
}

impl From<i64> for Quantity {
    fn from(value: i64) -> Self {
        Self {
            units: value.into(),
            exponent: 0,
            notation: Notation::Exponent,
            compact: true,
            kept: None,
        }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.units_at(exponent), other.units_at(exponent)) {
            (Some(a), Some(b)) => a.cmp(&b),
            // The one that is too large to write out decides.
            (None, _) => self.units.sign().cmp(&Sign::NoSign),
            (_, None) => Sign::NoSign.cmp(&other.units.sign()),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

fn power_of_ten(exponent: i64) -> BigInt {
    BigInt::from(10).pow(exponent.try_into().unwrap_or(0))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The power is of two for a binary suffix, and otherwise of ten.
fn read_suffix(suffix: &str) -> Option<(Notation, i64)> {
    let place = |suffixes: &[&str]| Some(suffixes.iter().position(|it| *it == suffix)? as i64);
    if let Some(place) = place(&DECIMAL_SUFFIXES) {
        return Some((Notation::Decimal, NANO + 3 * place));
    }
    if let Some(place) = place(&BINARY_SUFFIXES) {
        return Some((Notation::Binary, 10 * place));
    }
    let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((Notation::Exponent, exponent.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        Quantity::parse(text).unwrap()
    }

    #[test]
    fn the_canonical_form_is_the_servers() {
        for (text, canonical) in [
            ("0.5", "500m"),
            ("1000m", "1"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("0.5Ki", "512"),
            ("1000Ki", "1000Ki"),
            ("12000", "12k"),
            ("1e4", "10e3"),
            ("0.1n", "1n"),
            ("+1", "+1"),
            ("0Gi", "0"),
            ("100Ei", "9223372036854775807"),
        ] {
            assert_eq!(quantity(text).canonical(), canonical, "{text}");
        }
    }

    #[test]
    fn order_is_by_value_however_far_apart() {
        let ascending = [
            "-1e2000000000",
            "-1",
            "0",
            "1e-2000000000",
            "1G",
            "1Gi",
            "1e30",
            "1e2000000000",
        ];
        assert!(ascending.map(quantity).is_sorted_by(|a, b| a < b));
        assert_eq!(quantity("1Ki"), quantity("1.024k"));
    }

    #[test]
    fn each_fault_has_its_cause() {
        assert_eq!(Quantity::parse("1 Gi"), Err(QuantityError::Format));
        assert_eq!(Quantity::parse("1K"), Err(QuantityError::Suffix));
        assert_eq!(
            Quantity::parse(&"1".repeat(5000)),
            Err(QuantityError::Number)
        );
    }
}
