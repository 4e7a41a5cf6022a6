//! What a scalar means to kubectl: YAML 1.1 as go-yaml has it, then a trip through JSON.

use std::borrow::Cow;

use base64::Engine;
use granit_parser::{ScalarStyle, Tag};
use serde_json::{Number, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Typed {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
}

#[derive(Clone, Debug)]
pub struct Scalar<'a> {
    pub text: Cow<'a, str>,
    /// `None` is text.
    pub typed: Option<Typed>,
}

impl<'a> Scalar<'a> {
    pub fn new(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Self, String> {
        let Some(tag) = tag else {
            let typed = (style == ScalarStyle::Plain).then(|| plain(&text));
            return Ok(Self {
                typed: typed.flatten(),
                text,
            });
        };
        let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
        let typed = match (name.as_deref(), plain(&text)) {
            (Some("binary"), _) => return Self::binary(&text),
            (Some("null"), typed @ Some(Typed::Null))
            | (Some("bool"), typed @ Some(Typed::Bool(_)))
            | (Some("int"), typed @ Some(Typed::Int(_)))
            | (Some("float"), typed @ Some(Typed::Int(_) | Typed::Float(_))) => typed,
            (Some(name @ ("null" | "bool" | "int" | "float")), _) => {
                return Err(format!("the value does not fit its tag !!{name}"));
            }
            _ => None,
        };
        Ok(Self { text, typed })
    }

    fn binary(text: &str) -> Result<Self, String> {
        let bytes = base64::engine::general_purpose::STANDARD
            .decode(text.replace('\n', ""))
            .map_err(|_| "the !!binary value is not base64")?;
        Ok(Self {
            text: String::from_utf8_lossy(&bytes).into_owned().into(),
            typed: None,
        })
    }

    pub fn into_value(self) -> Result<Value, String> {
        Ok(match self.typed {
            None => Value::String(self.text.into_owned()),
            Some(Typed::Null) => Value::Null,
            Some(Typed::Bool(value)) => value.into(),
            Some(Typed::Int(value)) => value.into(),
            // Go prints a whole float without a point, so the API server sees an integer.
            Some(Typed::Float(value)) if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => {
                (value as i64).into()
            }
            Some(Typed::Float(value)) => Number::from_f64(value)
                .ok_or("JSON has no infinity or NaN; quote the value if it is text")?
                .into(),
        })
    }

    /// JSON's keys are text, so kubectl prints a key that YAML read as something else.
    pub fn into_key(self) -> Result<String, String> {
        Ok(match self.typed {
            None => self.text.into_owned(),
            Some(Typed::Null) => return Err("a key may not be null or empty; quote it".into()),
            Some(Typed::Bool(value)) => value.to_string(),
            Some(Typed::Int(value)) => value.to_string(),
            Some(Typed::Float(value)) => float_key(value as f32),
        })
    }
}

/// The type of an unquoted scalar, unless it is text.
pub fn plain(text: &str) -> Option<Typed> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Typed::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Typed::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Typed::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Typed::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Typed::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Typed::Float(f64::NEG_INFINITY),
        _ if text.starts_with("._") => return None,
        _ if text.starts_with(['+', '-', '.'])
            || text.starts_with(|c: char| c.is_ascii_digit()) =>
        {
            return if text.contains('_') {
                number(&text.replace('_', ""))
            } else {
                number(text)
            };
        }
        _ => return None,
    })
}

fn number(text: &str) -> Option<Typed> {
    if let Some(whole) = integer(text) {
        return Some(i64::try_from(whole).map_or(Typed::Float(whole as f64), Typed::Int));
    }
    // Rust also parses `+inf` and `1e400`, which stay text in go-yaml.
    let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    Some(Typed::Float(value))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -size } else { size })
}

/// Go's `%g` of a 32-bit float.
fn float_key(value: f32) -> String {
    let scientific = format!("{value:e}");
    let parts = scientific.split_once('e');
    match parts.and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((_, -4..=5)) => value.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None if value.is_nan() => ".nan".into(),
        None if value < 0.0 => "-.inf".into(),
        None => ".inf".into(),
    }
}
