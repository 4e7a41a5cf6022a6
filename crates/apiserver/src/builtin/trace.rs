//! Learns a k8s-openapi type's layout by letting it deserialize itself and noting what it asks for.
//!
//! The types ignore unknown keys and stop at the first wrong one, so they can't report on an
//! object themselves. Tracing also instantiates each of them for one deserializer only.

use serde::de::value::{Error, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Visitor};

use super::shape::{Shape, Struct};

const SCHEMA: &str = "JSONSchemaProps";

pub fn shape_of<T: DeserializeOwned>() -> Shape {
    let mut shape = Shape::Any;
    T::deserialize(Tracer {
        shape: &mut shape,
        in_schema: false,
    })
    .expect("the tracer gives every type a value that it takes");
    shape
}

struct Tracer<'a> {
    shape: &'a mut Shape,
    in_schema: bool,
}

/// Offers each key once, and traces its value.
struct Members {
    keys: Vec<&'static str>,
    traced: Vec<(&'static str, Shape)>,
    in_schema: bool,
}

impl Members {
    fn new(keys: &[&'static str], in_schema: bool) -> Self {
        // A resource refuses any apiVersion and kind but its own, so those are not offered.
        let (texts, keys): (Vec<_>, _) = keys
            .iter()
            .partition(|key| matches!(**key, "apiVersion" | "kind"));
        let traced = texts.into_iter().map(|key| (key, Shape::Text)).collect();
        Self {
            keys,
            traced,
            in_schema,
        }
    }

    fn only_member(mut self) -> Box<Shape> {
        Box::new(self.traced.pop().unwrap_or_default().1)
    }

    fn trace_next<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let mut shape = Shape::Any;
        let value = seed.deserialize(Tracer {
            shape: &mut shape,
            in_schema: self.in_schema,
        });
        self.traced
            .push((self.keys.pop().unwrap_or_default(), shape));
        value
    }
}

impl<'de> de::MapAccess<'de> for Members {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        match self.keys.last() {
            Some(key) => seed.deserialize(StrDeserializer::new(key)).map(Some),
            None => Ok(None),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.trace_next(seed)
    }
}

impl<'de> de::SeqAccess<'de> for Members {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.keys.is_empty() {
            return Ok(None);
        }
        self.trace_next(seed).map(Some)
    }
}

macro_rules! scalars {
    ($($method:ident => $shape:ident, $visit:ident($sample:expr);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            *self.shape = Shape::$shape;
            visitor.$visit($sample)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    scalars! {
        deserialize_bool => Bool, visit_bool(false);
        deserialize_i32 => Int32, visit_i32(0);
        deserialize_i64 => Int64, visit_i64(0);
        deserialize_f64 => Float, visit_f64(0.0);
        deserialize_string => Text, visit_str("");
        // Only base64 text is borrowed.
        deserialize_str => Bytes, visit_str("");
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.shape = match name {
            "Quantity" => Shape::Quantity,
            "Time" | "MicroTime" => Shape::Time,
            _ => Shape::Any,
        };
        visitor.visit_newtype_struct(StrDeserializer::new("1970-01-01T00:00:00Z"))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut items = Members::new(&[""], self.in_schema);
        let value = visitor.visit_seq(&mut items);
        *self.shape = Shape::List(items.only_member());
        value
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut entries = Members::new(&[""], self.in_schema);
        let value = visitor.visit_map(&mut entries);
        *self.shape = Shape::Map(entries.only_member());
        value
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let recurs = self.in_schema && name == SCHEMA;
        let keys = if recurs { &[] } else { fields };
        let mut members = Members::new(keys, self.in_schema || name == SCHEMA);
        let value = visitor.visit_map(&mut members);
        *self.shape = match recurs {
            true => Shape::Subschema,
            false => Shape::Struct(Struct::new(name, members.traced)),
        };
        value
    }

    /// Asked only by the unions: an integer or a string, and a schema or something else.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if (&visitor as &dyn Expected).to_string().starts_with(SCHEMA) {
            *self.shape = Shape::Subschema;
            return visitor.visit_map(&mut Members::new(&[], true));
        }
        *self.shape = Shape::IntOrText;
        visitor.visit_i32(0)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u8 u16 u32 u64 u128 f32 char bytes byte_buf unit unit_struct tuple tuple_struct
        enum identifier
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }
}
