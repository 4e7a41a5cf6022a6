//! Makes up a small object from a schema, on which rules can be tried.

use holdfast_core::Loose;
use serde_json::{Map, Value, json};

/// The key of a made-up map's only entry.
const KEY: &str = "key";

/// With the required and defaulted fields, and those on the `wanted` paths. A path names only
/// fields: it passes through each list, which gets one item, and each map, which gets one entry.
pub(super) fn sample(schema: &Value, wanted: &[&[String]]) -> Value {
    match schema["type"].text() {
        "array" => json!([sample(&schema["items"], wanted)]),
        "object" if schema["additionalProperties"].is_object() => {
            json!({KEY: sample(&schema["additionalProperties"], wanted)})
        }
        "object" => object(schema, wanted).into(),
        _ => schema
            .get("default")
            .or(schema["enum"].get(0))
            .cloned()
            .unwrap_or_else(|| scalar(schema)),
    }
}

fn object(schema: &Value, wanted: &[&[String]]) -> Map<String, Value> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let field = |(name, property): (&String, &Value)| {
        let below = wanted
            .iter()
            .filter_map(|path| path.strip_prefix(std::slice::from_ref(name)));
        let below: Vec<_> = below.collect();
        let present =
            !below.is_empty() || is_required(schema, name) || property.get("default").is_some();
        present.then(|| (name.clone(), sample(property, &below)))
    };
    properties.filter_map(field).collect()
}

pub(super) fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].items().iter().any(|it| it == name)
        || schema["allOf"]
            .items()
            .iter()
            .any(|part| is_required(part, name))
}

fn scalar(schema: &Value) -> Value {
    match (schema["type"].text(), schema["format"].text()) {
        ("boolean", _) => true.into(),
        ("integer" | "number", _) => schema["minimum"].as_i64().unwrap_or(1).into(),
        (_, "date") => "2000-01-01".into(),
        (_, "date-time") => "2000-01-01T00:00:00Z".into(),
        (_, "duration") => "1s".into(),
        _ => "text".into(),
    }
}

/// A step from a schema to one below it.
#[derive(Clone, PartialEq)]
pub enum Hop {
    Field(String),
    /// The items of a list that the server pairs by these keys.
    Items(Vec<String>),
    Values,
}

/// The JSON Pointer to the place in a made-up object.
pub(super) fn pointer(hops: &[Hop]) -> String {
    let token = |hop: &Hop| match hop {
        Hop::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
        Hop::Items(_) => "/0".into(),
        Hop::Values => format!("/{KEY}"),
    };
    hops.iter().map(token).collect()
}
