//! Reads from a JSON object only what a projection names.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use holdfast_policy::Projection;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// A body of `{"":0},` repeated takes a hundred times its size once parsed, so its size is no bound.
pub const MAX_PARSED_BYTES: usize = 96 << 20;
/// That factor, with room to spare.
pub const MOST_GROWTH: usize = 128;
/// Roughly what a value, and a map's first node, take in memory.
pub const VALUE_BYTES: usize = 64;
pub const MAP_BYTES: usize = 640;

/// A map's key, borrowed unless it has escapes.
#[derive(Deserialize)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Clone, Copy)]
pub struct Projected<'a> {
    pub projection: &'a Projection,
    /// The bytes that parsed values may still take. Zero once they have taken too many.
    pub allowance: &'a Cell<usize>,
}

impl Projected<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.allowance.get().checked_sub(bytes);
        let too_many = || {
            E::custom(format_args!(
                "the objects would take more than {} MiB of memory",
                MAX_PARSED_BYTES >> 20
            ))
        };
        self.allowance.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(too_many)
    }
}

impl<'de> DeserializeSeed<'de> for Projected<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.spend(VALUE_BYTES)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Projected<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let whole = Self {
            projection: &Projection::Everything,
            ..self
        };
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(whole)? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        self.spend(MAP_BYTES)?;
        let mut map = Map::new();
        while let Some(Key(key)) = entries.next_key()? {
            match self.projection.field(&key) {
                Some(projection) => drop(map.insert(
                    key.into_owned(),
                    entries.next_value_seed(Self { projection, ..self })?,
                )),
                None => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        Ok(map.into())
    }
}
