//! `'%s'.format([x])`, in the version that Kubernetes has, whose numbers are those of en-US.

use super::conversions::{to_string, utf8};
use super::signature::{Dyn, List, Str, method};
use super::strings::escape_letter;
use super::{Cost, Function, function, mismatch};
use crate::error::{ErrorKind, EvalError, Outcome};
use crate::go::{Pattern, number};
use crate::value::Map;
use crate::{Budget, Type, Value as V};

pub(super) const FUNCTIONS: &[Function] =
    &[function("format", &[method(&[Str, List(&Dyn)], Str)], format).costing(Cost::Scan(1))];

pub(crate) enum Piece<'t> {
    Text(&'t str),
    Clause { verb: Verb, precision: usize },
}

#[derive(Clone, Copy)]
pub(crate) struct Verb(char);

impl Verb {
    pub fn accepts(self, ty: &Type) -> bool {
        match (self.0, ty) {
            (_, Type::Dyn) => true,
            ('s', ty) => !matches!(ty, Type::Optional(_) | Type::Opaque(_) | Type::Object(_)),
            ('f' | 'e', ty) => matches!(ty, Type::Double | Type::String),
            (_, Type::Int | Type::Uint)
            | ('b', Type::Bool)
            | ('x' | 'X', Type::String | Type::Bytes) => true,
            _ => false,
        }
    }

    pub fn complaint(self, given: &str) -> String {
        let rule = match self.0 {
            's' => {
                "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps"
            }
            'd' => "decimal clause can only be used on integers",
            'f' => "fixed-point clause can only be used on doubles",
            'e' => "scientific clause can only be used on doubles",
            'b' => "only integers and bools can be formatted as binary",
            'o' => "octal clause can only be used on integers",
            _ => "only integers, byte buffers, and strings can be formatted as hex",
        };
        format!("error during formatting: {rule}, was given {given}")
    }

    fn refuse<T>(self, given: &V) -> Outcome<T> {
        Err(EvalError::new(
            ErrorKind::Failed,
            self.complaint(given.type_name()),
        ))
    }
}

/// Ends after an error.
pub(crate) fn pieces(mut template: &str) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    std::iter::from_fn(move || {
        let rest = std::mem::take(&mut template);
        let piece = match rest.strip_prefix('%') {
            Some(rest) => clause(rest),
            None if rest.is_empty() => return None,
            None => {
                let (text, rest) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
                Ok((Piece::Text(text), rest))
            }
        };
        Some(piece.map(|(piece, rest)| {
            template = rest;
            piece
        }))
    })
}

fn clause(text: &str) -> Result<(Piece<'_>, &str), String> {
    if let Some(rest) = text.strip_prefix('%') {
        return Ok((Piece::Text("%"), rest));
    }
    let (precision, rest) = match text.strip_prefix('.').map(number::split_digits) {
        Some((digits, rest)) => (digits.parse().ok(), rest),
        None => (Some(6), text),
    };
    let mut rest = rest.chars();
    match (precision, rest.next()) {
        (None, _) => Err("could not parse formatting clause: error while parsing precision".into()),
        (_, None) => Err("unexpected end of string".into()),
        (Some(precision), Some(verb)) if "sdfebxXo".contains(verb) => Ok((
            Piece::Clause {
                verb: Verb(verb),
                precision,
            },
            rest.as_str(),
        )),
        (_, Some(verb)) => Err(format!(
            "could not parse formatting clause: unrecognized formatting clause \"{verb}\""
        )),
    }
}

fn format<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::String(template), V::List(values)] = arguments else {
        return mismatch();
    };
    let mut values = values.iter();
    let mut out = Output {
        text: String::new(),
        budget,
    };
    for piece in pieces(template) {
        match piece.map_err(EvalError::quoting)? {
            Piece::Text(text) => out.push(text)?,
            Piece::Clause { verb, precision } => {
                let value = values
                    .next()
                    .ok_or_else(|| EvalError::failed("too few arguments for the format"))?;
                out.clause(verb, precision, &value?)?;
            }
        }
    }
    Ok(V::owned(out.text))
}

struct Output<'b> {
    text: String,
    budget: &'b Budget,
}

impl Output<'_> {
    fn push(&mut self, text: &str) -> Outcome<()> {
        self.budget.step(text.len())?;
        self.text.push_str(text);
        Ok(())
    }

    fn clause(&mut self, verb: Verb, precision: usize, value: &V) -> Outcome<()> {
        let text = match (verb.0, value) {
            ('s', V::List(_) | V::Map(_)) => return self.literal(value),
            ('s', _) => self.plain(value)?,
            ('f' | 'e', _) => self.fraction(verb, precision, value)?,
            (_, V::Int(int)) => format!(
                "{}{}",
                if *int < 0 { "-" } else { "" },
                radix(verb, int.unsigned_abs())
            ),
            (_, V::Uint(uint)) => radix(verb, *uint),
            ('b', V::Bool(flag)) => u8::from(*flag).to_string(),
            ('x' | 'X', V::String(text)) => hex(verb, text.as_bytes()),
            ('x' | 'X', V::Bytes(bytes)) => hex(verb, bytes),
            _ => return verb.refuse(value),
        };
        self.push(&text)
    }

    fn plain(&self, value: &V) -> Outcome<String> {
        match value {
            V::Null => Ok("null".into()),
            V::Type(name) => Ok((*name).into()),
            V::Ip(_) | V::Cidr(_) => Verb('s').refuse(value),
            _ => match to_string(std::slice::from_ref(value), self.budget) {
                Err(error) if error.is_no_overload() => Verb('s').refuse(value),
                text => Ok(text?.as_str().unwrap_or_default().into()),
            },
        }
    }

    fn fraction(&self, verb: Verb, precision: usize, value: &V) -> Outcome<String> {
        let number = match (value, value.as_str()) {
            (V::Double(number), _) => *number,
            (_, Some("NaN")) => f64::NAN,
            (_, Some("Infinity")) => f64::INFINITY,
            (_, Some("-Infinity")) => f64::NEG_INFINITY,
            _ => return verb.refuse(value),
        };
        let Ok(precision) = u8::try_from(precision) else {
            return Err(EvalError::new(
                ErrorKind::Unknown,
                "holdfast formats with a precision of at most 255",
            ));
        };
        Ok(match verb.0 {
            'f' => number::grouped(number, precision.into()),
            // The server passes the precision on as a width.
            _ => format!(
                "{:>width$}",
                number::scientific(number),
                width = precision.into()
            ),
        })
    }

    /// A value inside a list or map, which is written as in an expression.
    fn literal(&mut self, value: &V) -> Outcome<()> {
        let text = match value {
            V::List(list) => {
                self.push("[")?;
                for (index, item) in list.iter().enumerate() {
                    self.push(if index > 0 { ", " } else { "" })?;
                    self.literal(&item?)?;
                }
                "]".into()
            }
            V::Map(map) => return self.map(map),
            V::String(text) => quoted(text)?,
            V::Bytes(bytes) => format!("b{}", quoted(utf8(bytes)?)?),
            V::Double(number) if number.is_finite() => format!("{number:.6}"),
            V::Double(number) => format!("\"{}\"", number::shortest(*number)),
            V::Duration(_) => format!("duration(\"{}\")", self.plain(value)?),
            V::Timestamp(time) => format!("timestamp(\"{time}\")"),
            other => self.plain(&other.clone().read()?)?,
        };
        self.push(&text)
    }

    fn map(&mut self, map: &Map) -> Outcome<()> {
        let entries = map.iter().map(|(key, value)| match &key {
            V::String(text) => Ok((quoted(text)?, value)),
            V::Bool(_) | V::Int(_) | V::Uint(_) => Ok((self.plain(&key)?, value)),
            _ => Err(EvalError::failed(
                "error during formatting: no formatting function for this map key",
            )),
        });
        let mut entries: Vec<_> = entries.collect::<Outcome<_>>()?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        self.push("{")?;
        for (index, (key, value)) in entries.iter().enumerate() {
            self.push(&[if index > 0 { ", " } else { "" }, key, ":"].concat())?;
            self.literal(value)?;
        }
        self.push("}")
    }
}

fn radix(verb: Verb, number: u64) -> String {
    match verb.0 {
        'b' => format!("{number:b}"),
        'o' => format!("{number:o}"),
        'x' => format!("{number:x}"),
        'X' => format!("{number:X}"),
        _ => number.to_string(),
    }
}

fn hex(verb: Verb, bytes: &[u8]) -> String {
    let digits = |byte: &u8| format!("{:0>2}", radix(verb, (*byte).into()));
    bytes.iter().map(digits).collect()
}

/// As Go's `%q`.
fn quoted(text: &str) -> Outcome<String> {
    static PRINTABLE: Pattern = Pattern::translated(r"[\pL\pM\pN\pP\pS]");
    let mut quoted = String::from('"');
    for c in text.chars() {
        match (escape_letter(c), u32::from(c)) {
            (Some(letter), _) => quoted.extend(['\\', letter]),
            (_, 0x20..0x7f) => quoted.push(c),
            (_, code @ ..0x80) => quoted += &format!("\\x{code:02x}"),
            _ if PRINTABLE.is_match(c.encode_utf8(&mut [0; 4]))? => quoted.push(c),
            (_, code @ ..0x10000) => quoted += &format!("\\u{code:04x}"),
            (_, code) => quoted += &format!("\\U{code:08x}"),
        }
    }
    Ok(quoted + "\"")
}
