//! A CRD's structural schema.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use holdfast_cel::go;
use holdfast_core::{KubeVersion, Loose};
use serde_json::Value;

use super::formats;
use super::rules::Rules;
use crate::place::Place;

#[derive(Default)]
pub struct Node {
    /// Empty for any type.
    pub type_name: String,
    pub int_or_string: bool,
    pub nullable: bool,
    pub default: Option<Value>,
    pub default_bytes: usize,
    pub allowed: Vec<Value>,

    /// Of a string.
    pub format: Option<Format>,
    /// `int32`, `int64` or `float`, if it suits the type. Otherwise empty.
    pub number_format: &'static str,
    pub pattern: Option<Pattern>,
    pub length: Bounds,

    pub minimum: Option<Limit>,
    pub maximum: Option<Limit>,
    pub multiple_of: Option<f64>,

    pub items: Option<Box<Node>>,
    pub item_count: Bounds,
    pub list_type: ListType,

    pub properties: BTreeMap<String, Node>,
    pub additional: Additional,
    pub property_count: Bounds,
    pub required: Vec<String>,
    pub preserves_unknown: bool,
    pub is_atomic_map: bool,
    /// Has an `apiVersion`, a `kind` and `metadata`, whatever `properties` says.
    pub is_resource: bool,

    pub all_of: Vec<Node>,
    pub any_of: Vec<Node>,
    pub one_of: Vec<Node>,
    pub not: Option<Box<Node>>,

    pub rules: Rules,
    /// This node or one below it has rules.
    pub has_rules: bool,
}

pub struct Format {
    pub name: String,
    pub accepts: fn(&str) -> bool,
    /// Older servers ignore it.
    pub since: KubeVersion,
}

pub struct Pattern {
    pub source: String,
    compiled: OnceLock<Result<go::Pattern, String>>,
}

#[derive(Default)]
pub struct Bounds {
    pub min: Option<u64>,
    pub max: Option<u64>,
}

pub struct Limit {
    pub value: f64,
    pub exclusive: bool,
}

#[derive(Default)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    /// With the names of its keys.
    Map(Vec<String>),
}

#[derive(Default)]
pub enum Additional {
    #[default]
    Unset,
    Allowed(bool),
    Schema(Box<Node>),
}

impl Pattern {
    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        let compiled = self.compiled.get_or_init(|| go::Pattern::new(&self.source));
        (compiled.as_ref().map_err(String::clone)?.is_match(text))
            .map_err(|error| error.to_string())
    }
}

impl Node {
    /// `schema` has been decoded, so its fields have their types.
    pub fn root(schema: &Value) -> Self {
        Self::new(schema, true)
    }

    fn new(schema: &Value, is_root: bool) -> Self {
        let child = |schema| Self::new(schema, false);
        let boxed = |key| schema.get(key).map(|schema| Box::new(child(schema)));
        let list = |key| schema[key].items().iter().map(child).collect();
        let texts = |key| {
            schema[key]
                .items()
                .iter()
                .map(|name| name.text().into())
                .collect()
        };
        let bounds = |min, max| Bounds {
            min: schema[min].as_u64(),
            max: schema[max].as_u64(),
        };
        let limit = |key, exclusive| {
            let exclusive = schema[exclusive] == true;
            schema[key].as_f64().map(|value| Limit { value, exclusive })
        };
        let (type_name, format) = (schema["type"].text(), schema["format"].text());
        let mut node = Self {
            type_name: type_name.into(),
            int_or_string: schema["x-kubernetes-int-or-string"] == true,
            nullable: schema["nullable"] == true,
            default: schema.get("default").cloned(),
            default_bytes: schema
                .get("default")
                .map_or(0, |default| default.to_string().len()),
            allowed: schema["enum"].items().into(),
            format: formats::named(format)
                .filter(|_| matches!(type_name, "" | "string"))
                .map(|accepts| Format {
                    name: format.into(),
                    accepts,
                    since: formats::since(format),
                }),
            number_format: match (type_name, format) {
                ("integer", "int32") => "int32",
                ("integer", "int64") => "int64",
                ("number", "float") => "float",
                _ => "",
            },
            pattern: schema["pattern"].as_str().map(|source| Pattern {
                source: source.into(),
                compiled: OnceLock::new(),
            }),
            length: bounds("minLength", "maxLength"),
            minimum: limit("minimum", "exclusiveMinimum"),
            maximum: limit("maximum", "exclusiveMaximum"),
            multiple_of: schema["multipleOf"].as_f64(),
            items: boxed("items"),
            item_count: bounds("minItems", "maxItems"),
            list_type: match schema["x-kubernetes-list-type"].text() {
                "set" => ListType::Set,
                "map" => ListType::Map(texts("x-kubernetes-list-map-keys")),
                _ => ListType::Atomic,
            },
            properties: (schema["properties"].entries())
                .map(|(name, schema)| (name.clone(), child(schema)))
                .collect(),
            additional: match &schema["additionalProperties"] {
                Value::Null => Additional::Unset,
                Value::Bool(allowed) => Additional::Allowed(*allowed),
                schema => Additional::Schema(Box::new(child(schema))),
            },
            property_count: bounds("minProperties", "maxProperties"),
            required: texts("required"),
            preserves_unknown: schema["x-kubernetes-preserve-unknown-fields"] == true,
            is_atomic_map: schema["x-kubernetes-map-type"] == "atomic",
            is_resource: is_root || schema["x-kubernetes-embedded-resource"] == true,
            all_of: list("allOf"),
            any_of: list("anyOf"),
            one_of: list("oneOf"),
            not: boxed("not"),
            rules: Rules::new(schema["x-kubernetes-validations"].items()),
            has_rules: false,
        };
        let mut children = node
            .properties
            .values()
            .chain(node.values())
            .chain(node.items.as_deref());
        node.has_rules = !node.rules.is_empty() || children.any(|child| child.has_rules);
        node
    }

    /// The schema of a map's values.
    pub fn values(&self) -> Option<&Node> {
        match &self.additional {
            Additional::Schema(node) => Some(node),
            _ => None,
        }
    }

    /// The schema of an object's member, be it a field or a map's entry.
    pub fn member(&self, name: &str) -> Option<&Node> {
        self.properties.get(name).or(self.values())
    }

    /// Calls `visit` for the value and for everything in it that has a schema.
    pub fn walk(&self, value: &Value, place: &Place, visit: &mut dyn FnMut(&Node, &Value, &Place)) {
        visit(self, value, place);
        for (name, member) in value.entries() {
            if let Some(node) = self.properties.get(name) {
                node.walk(member, &place.field(name), visit);
            } else if let Some(node) = self.values() {
                node.walk(member, &place.key(name), visit);
            }
        }
        if let Some(node) = &self.items {
            for (index, item) in value.items().iter().enumerate() {
                node.walk(item, &place.index(index), visit);
            }
        }
    }
}
