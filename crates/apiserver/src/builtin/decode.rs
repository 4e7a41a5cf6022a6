//! Strict decoding: reports unknown fields and wrong types, and rewrites the rest as the server would.
//!
//! No message quotes a value, since it may be a Secret's.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};
use holdfast_core::{KubeVersion, Quantity};
use serde_json::{Map, Value};

use super::shape::{Shape, Struct};
use crate::field_error::{Effect, FieldError, Reason};
use crate::place::Place;
use crate::release::Release;

static METADATA: LazyLock<Shape> = LazyLock::new(|| Shape::named("meta/v1.ObjectMeta"));
static SCHEMA: LazyLock<Shape> = LazyLock::new(|| Shape::named("apiextensions/v1.JSONSchemaProps"));

const GO_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    general_purpose::PAD.with_decode_allow_trailing_bits(true),
);

pub struct Decoder<'a> {
    pub release: &'a Release,
    /// An unknown field is still reported.
    pub keeps_unknown: bool,
}

pub fn metadata_shape() -> &'static Shape {
    &METADATA
}

pub fn decode_metadata(metadata: &mut Value, place: &Place, faults: &mut Vec<FieldError>) {
    decode_as_newest(&METADATA, metadata, place, faults);
}

/// Decodes one version's `openAPIV3Schema`.
pub fn decode_definition(schema: &mut Value, place: &Place, faults: &mut Vec<FieldError>) {
    decode_as_newest(&SCHEMA, schema, place, faults);
}

fn decode_as_newest(shape: &Shape, value: &mut Value, place: &Place, faults: &mut Vec<FieldError>) {
    let release = &Release::new(Some(KubeVersion::NEWEST));
    Decoder {
        release,
        keeps_unknown: false,
    }
    .decode(shape, value, place, faults);
}

impl Decoder<'_> {
    pub fn decode(
        &self,
        shape: &Shape,
        value: &mut Value,
        place: &Place,
        faults: &mut Vec<FieldError>,
    ) {
        if value.is_null() {
            *value = zero(shape);
        }
        match (shape, &mut *value) {
            (Shape::Struct(layout), Value::Object(fields)) => {
                self.fields(layout, fields, place, faults)
            }
            (Shape::Map(shape), Value::Object(entries)) => {
                for (key, entry) in entries {
                    self.decode(shape, entry, &place.key(key), faults);
                }
            }
            (Shape::List(shape), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.decode(shape, item, &place.index(index), faults);
                }
            }
            (Shape::Subschema, Value::Bool(_) | Value::Array(_)) => {}
            (Shape::Subschema, _) => self.decode(&SCHEMA, value, place, faults),
            _ => match canonical(shape, value) {
                Ok(Some(rewritten)) => *value = rewritten,
                Ok(None) => {}
                Err(detail) => {
                    let wants_text =
                        matches!(shape, Shape::Text) && (value.is_number() || value.is_boolean());
                    let hint = wants_text.then(|| "put it in quotes".into());
                    faults.push(FieldError::new(Reason::WrongType, place, detail).hint(hint));
                }
            },
        }
    }

    fn fields(
        &self,
        layout: &Struct,
        fields: &mut Map<String, Value>,
        place: &Place,
        faults: &mut Vec<FieldError>,
    ) {
        let version = self.release.version();
        fields.retain(|name, value| {
            let place = place.field(name);
            let unknown = || FieldError::unknown_field(place.path(), layout.names());
            let field = match layout.field(name) {
                Some(field) if field.span.contains(version) => field,
                Some(field) => {
                    faults.push(unknown().hint(Some(field.span.hint(version))));
                    return self.keeps_unknown;
                }
                None => {
                    faults.push(self.perhaps_new(unknown()));
                    return self.keeps_unknown;
                }
            };
            if field.span.since > KubeVersion::OLDEST && self.release.is_assumed() {
                faults.push(unknown().only_until(field.span.since.previous()));
            }
            if value.is_null() {
                return false;
            }
            self.decode(&field.shape, value, &place, faults);
            !(field.omits_zero && is_zero(&field.shape, value))
        });
    }

    /// A later version may have the field, unless its name looks like a known one misspelled.
    fn perhaps_new(&self, fault: FieldError) -> FieldError {
        if !self.release.is_newer_than_known() || fault.has_hint() {
            return fault;
        }
        let hint = format!(
            "it may be new, as holdfast knows Kubernetes only up to {}",
            KubeVersion::NEWEST
        );
        fault.hint(Some(hint)).effect(Effect::Warn)
    }
}

fn is_zero(shape: &Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Text | Shape::Bytes, Value::String(text)) => text.is_empty(),
        // Go writes these out whatever they hold.
        (Shape::Quantity | Shape::Time | Shape::MicroTime, _) => false,
        _ => *value == zero(shape),
    }
}

/// What Go makes of a null in a list or map.
fn zero(shape: &Shape) -> Value {
    match shape {
        Shape::Any | Shape::Time | Shape::MicroTime => Value::Null,
        Shape::Bool => false.into(),
        Shape::Int32 | Shape::Int64 | Shape::Float | Shape::IntOrText => 0.into(),
        Shape::Text | Shape::Bytes => "".into(),
        Shape::Quantity => "0".into(),
        Shape::List(_) => Value::Array(Vec::new()),
        Shape::Map(_) | Shape::Struct(_) | Shape::Subschema => Map::new().into(),
    }
}

/// The scalar as the server writes it back, if that may differ.
fn canonical(shape: &Shape, value: &Value) -> Result<Option<Value>, String> {
    match (shape, value) {
        (Shape::Any, _)
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Float, Value::Number(_))
        | (Shape::Text | Shape::IntOrText, Value::String(_)) => Ok(None),
        (Shape::Int64, Value::Number(number)) if number.is_i64() => Ok(None),
        (Shape::Int32 | Shape::IntOrText, Value::Number(number))
            if number.as_i64().is_some_and(|n| i32::try_from(n).is_ok()) =>
        {
            Ok(None)
        }
        (Shape::Quantity, Value::String(text)) => quantity(text.trim()),
        (Shape::Quantity, Value::Number(number)) => quantity(&number.to_string()),
        (Shape::Bytes, Value::String(text)) => {
            match GO_BASE64.decode(text.replace(['\r', '\n'], "")) {
                Ok(bytes) => Ok(Some(GO_BASE64.encode(bytes).into())),
                Err(_) => Err("illegal base64 data".into()),
            }
        }
        (Shape::Time, Value::String(text)) => match time(text) {
            Some(time) => Ok(Some(format!("{time:.0}").into())),
            None => Err("must be a time such as 2006-01-02T15:04:05Z".into()),
        },
        (Shape::MicroTime, Value::String(text)) => {
            let fraction = text
                .get(19..)
                .and_then(|it| it.strip_prefix('.'))
                .unwrap_or_default();
            match time(text).filter(|_| fraction.find(|it: char| !it.is_ascii_digit()) == Some(6)) {
                Some(time) => Ok(Some(format!("{time:.6}").into())),
                None => Err("must be a time such as 2006-01-02T15:04:05.000000Z".into()),
            }
        }
        (Shape::Int32 | Shape::Int64 | Shape::IntOrText, Value::Number(_)) => {
            Err(format!("must be {}", expected(shape)))
        }
        _ => Err(format!(
            "must be {}, not {}",
            expected(shape),
            type_in_words(value)
        )),
    }
}

fn time(text: &str) -> Option<jiff::Timestamp> {
    text.parse().ok().filter(|_| text.get(10..11) == Some("T"))
}

fn quantity(text: &str) -> Result<Option<Value>, String> {
    match Quantity::parse(text) {
        Ok(quantity) => Ok(Some(quantity.canonical().into())),
        Err(_) => Err("must be a quantity such as 500m or 1Gi".into()),
    }
}

fn expected(shape: &Shape) -> &'static str {
    match shape {
        Shape::Bool => "a boolean",
        Shape::Int32 => "a 32-bit integer",
        Shape::Int64 => "a 64-bit integer",
        Shape::Float => "a number",
        Shape::Text | Shape::Bytes | Shape::Time | Shape::MicroTime => "a string",
        Shape::Quantity => "a quantity",
        Shape::IntOrText => "a 32-bit integer or a string",
        Shape::List(_) => "a list",
        Shape::Any | Shape::Map(_) | Shape::Struct(_) | Shape::Subschema => "an object",
    }
}

pub fn type_in_words(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
