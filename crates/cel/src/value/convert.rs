//! From JSON and back.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;

use super::{List, Map, Value};
use crate::go::{self, strfmt};
use crate::{EvalError, Type};

impl<'a> Value<'a> {
    /// As a ValidatingAdmissionPolicy sees it: with no schema.
    #[inline]
    pub fn json(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => match number.as_i64() {
                Some(int) => Self::Int(int),
                None => Self::Double(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::List(List::Json(items, None)),
            Json::Object(entries) => Self::Map(Map::Json(entries, None)),
        }
    }

    /// As a CRD's rule sees it. JSON of another type is an error once it is read.
    pub fn typed(json: &'a Json, ty: &'a Type) -> Self {
        let value = match (ty, json) {
            (Type::Dyn, _) | (_, Json::Null) => Some(Self::json(json)),
            (Type::Optional(inner), _) => Some(Self::typed(json, inner)),
            (Type::Bool, Json::Bool(_)) | (Type::String, Json::String(_)) => Some(Self::json(json)),
            (Type::Int, _) => json.as_i64().map(Self::Int),
            (Type::Double, _) => json.as_f64().map(Self::Double),
            (Type::Bytes, Json::String(text)) => {
                strfmt::parse_base64(text).map(|it| Self::Bytes(it.into()))
            }
            (Type::Duration, Json::String(text)) => {
                strfmt::parse_duration(text).map(Self::Duration)
            }
            (Type::Timestamp, Json::String(text)) => strfmt::parse_time(text).map(Self::Timestamp),
            (Type::List(list), Json::Array(items)) => {
                Some(Self::List(List::Json(items, Some(list))))
            }
            (Type::Map(_) | Type::Object(_), Json::Object(entries)) => {
                Some(Self::Map(Map::Json(entries, Some(ty))))
            }
            _ => None,
        };
        value.unwrap_or_else(|| {
            Self::Fault(EvalError::quoting(format!("invalid data, expected {ty}")))
        })
    }

    #[inline]
    pub(super) fn maybe_typed(json: &'a Json, ty: Option<&'a Type>) -> Self {
        ty.map_or_else(|| Self::json(json), |ty| Self::typed(json, ty))
    }

    /// `None` for an empty optional, and for what JSON can't hold.
    pub fn to_json(&self) -> Option<Json> {
        self.to_json_within(&mut MAX_JSON_VALUES.clone())
    }

    fn to_json_within(&self, room: &mut usize) -> Option<Json> {
        *room = room.checked_sub(1 + self.as_str().map_or(0, str::len) / size_of::<Json>())?;
        Some(match self {
            Self::Null => Json::Null,
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Uint(value) => (*value).into(),
            Self::Double(value) => serde_json::Number::from_f64(*value)?.into(),
            Self::String(text) => (**text).into(),
            Self::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Self::Duration(nanos) => go::duration::in_seconds(*nanos).into(),
            Self::Timestamp(time) => time.to_string().into(),
            Self::Quantity(quantity, _) => quantity.canonical().into(),
            Self::Ip(ip) => ip.to_string().into(),
            Self::Cidr(cidr) => cidr.to_string().into(),
            Self::Semver(version) => version.to_string().into(),
            Self::Optional(value) => value.as_ref()?.to_json_within(room)?,
            Self::List(list) => {
                let items = list.iter().map(|item| item.ok()?.to_json_within(room));
                Json::Array(items.collect::<Option<_>>()?)
            }
            Self::Map(map) => {
                let entries = map.iter().map(|(key, value)| {
                    Some((key.as_str()?.to_owned(), value.to_json_within(room)?))
                });
                Json::Object(entries.collect::<Option<_>>()?)
            }
            Self::Type(_) | Self::Url(_) | Self::NamedFormat(_) | Self::Fault(_) => return None,
        })
    }
}

/// Values share their parts, so a small one can stand for a tree larger than any object.
const MAX_JSON_VALUES: usize = 2_000_000;
