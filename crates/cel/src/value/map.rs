//! Maps, and the objects of a schema.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::Value as Json;

use super::{MapStore, Value};
use crate::error::{EvalError, Outcome};
use crate::{Budget, Type, escape};

type JsonMap = serde_json::Map<String, Json>;
pub type Entries<'a> = BTreeMap<Key<'a>, Value<'a>>;

#[derive(Clone, Debug)]
pub enum Map<'a> {
    /// With a map or object type if it comes from a schema.
    Json(&'a JsonMap, Option<&'a Type>),
    Values(Arc<Entries<'a>>),
    Stored(&'a dyn MapStore, u32),
}

impl<'a> From<Entries<'a>> for Value<'a> {
    fn from(entries: Entries<'a>) -> Self {
        Self::Map(Map::Values(Arc::new(entries)))
    }
}

/// The values that these methods return may be faults.
impl<'a> Map<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Json(entries, _) => entries.len(),
            Self::Values(entries) => entries.len(),
            Self::Stored(store, at) => store.count(*at),
        }
    }

    pub fn get(&self, key: &Value<'a>) -> Option<Value<'a>> {
        match (self, key) {
            (_, Value::String(name)) => self.field(name),
            (Self::Values(entries), _) => entries.get(&Key::new(key.clone()).ok()?).cloned(),
            (Self::Json(..) | Self::Stored(..), _) => None,
        }
    }

    /// By the name that an expression uses.
    #[inline]
    pub fn field(&self, name: &str) -> Option<Value<'a>> {
        match self {
            Self::Json(entries, None) => entries.get(name).map(Value::json),
            Self::Json(_, Some(Type::Object(_))) => self.property(&escape::unescape(name)),
            _ => self.property(name),
        }
    }

    /// By its name in JSON. In an object, null is absent.
    pub(super) fn property(&self, name: &str) -> Option<Value<'a>> {
        match self {
            Self::Json(entries, Some(Type::Object(object))) => {
                let json = entries.get(name).filter(|json| !json.is_null())?;
                Some(Value::typed(json, object.fields.get(name)?))
            }
            Self::Json(entries, ty) => {
                Some(Value::maybe_typed(entries.get(name)?, value_type(*ty)))
            }
            Self::Values(entries) => {
                // Lets the search key live less long than the map's keys.
                let entries: &BTreeMap<Key<'_>, Value<'a>> = entries;
                entries.get(&Key::text(name)).cloned()
            }
            Self::Stored(store, at) => store.field(*at, name),
        }
    }

    pub fn iter(&self) -> Box<dyn Iterator<Item = (Value<'a>, Value<'a>)> + '_> {
        match self {
            Self::Json(entries, Some(Type::Object(_))) => {
                Box::new((entries.keys()).filter_map(|name| {
                    Some((Value::owned(escape::escape(name)), self.property(name)?))
                }))
            }
            Self::Json(entries, ty) => Box::new((entries.iter()).map(|(name, json)| {
                (
                    Value::string(name),
                    Value::maybe_typed(json, value_type(*ty)),
                )
            })),
            Self::Values(entries) => Box::new(
                entries
                    .iter()
                    .map(|(key, value)| (key.0.clone(), value.clone())),
            ),
            Self::Stored(store, at) => Box::new(
                store
                    .fields(*at)
                    .map(|(name, value)| (Value::string(name), value)),
            ),
        }
    }

    pub(super) fn equals(&self, other: &Self, budget: &Budget) -> Outcome<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        if let (Self::Json(own, Some(Type::Object(object))), Self::Json(others, other_type)) =
            (self, other)
        {
            return objects_equal(own, &object.fields, others, *other_type, budget);
        }
        for (key, own) in self.iter() {
            let Some(other) = other.get(&key) else {
                return Ok(false);
            };
            if own.read()?.equality(&other.read()?, budget)? == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn value_type(map: Option<&Type>) -> Option<&Type> {
    map?.parameters().last()
}

/// Also compares the fields that the schema only preserves, if both sides have a schema.
fn objects_equal(
    own: &JsonMap,
    fields: &BTreeMap<String, Type>,
    others: &JsonMap,
    other_type: Option<&Type>,
    budget: &Budget,
) -> Outcome<bool> {
    for (name, own) in own {
        let ty = fields.get(name);
        if ty.is_none() && other_type.is_none() {
            return Err(EvalError::no_overload());
        }
        let other = match others.get(name) {
            Some(other) => other,
            // The server goes by the number of fields alone here.
            None if ty.is_none() || own.is_null() => continue,
            None => return Ok(false),
        };
        let own = Value::maybe_typed(own, ty).read()?;
        let other = Value::maybe_typed(other, other_type.and(ty)).read()?;
        if own.equality(&other, budget)? != Some(true) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Equal numbers of different types are one key. A key that is no scalar equals no other, as on
/// the server, and is told apart by a serial number.
#[derive(Clone, Debug)]
pub struct Key<'a>(Value<'a>, u64);

impl<'a> Key<'a> {
    pub fn new(value: Value<'a>) -> Outcome<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        match (rank(&value), &value) {
            (Some(_), _) => Ok(Self(value, 0)),
            (None, Value::Bytes(_)) => Err(EvalError::failed("bytes can't be a map's key")),
            (None, _) => Ok(Self(value, SERIAL.fetch_add(1, Relaxed))),
        }
    }

    pub(super) fn text(text: &'a str) -> Self {
        Self(Value::string(text), 0)
    }
}

/// A key's place in the order of all keys.
#[derive(PartialEq, PartialOrd)]
enum Rank<'k> {
    Null,
    Bool(bool),
    Whole(i128),
    Fraction(f64),
    String(&'k str),
    Duration(i64),
    Timestamp(i128),
    Type(&'k str),
}

fn rank<'k>(value: &'k Value) -> Option<Rank<'k>> {
    Some(match value {
        Value::Null => Rank::Null,
        Value::Bool(it) => Rank::Bool(*it),
        Value::Int(it) => Rank::Whole((*it).into()),
        Value::Uint(it) => Rank::Whole((*it).into()),
        Value::Double(it) if it.fract() == 0.0 && it.abs() < 1e20 => Rank::Whole(*it as i128),
        Value::Double(it) if !it.is_nan() => Rank::Fraction(*it),
        Value::String(it) => Rank::String(it),
        Value::Duration(it) => Rank::Duration(*it),
        Value::Timestamp(it) => Rank::Timestamp(it.unix_nanos()),
        Value::Type(it) => Rank::Type(it),
        _ => return None,
    })
}

impl Ord for Key<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        // NaN has no rank, so every two keys have an order.
        (rank(&self.0), self.1)
            .partial_cmp(&(rank(&other.0), other.1))
            .unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Key<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key<'_> {}
