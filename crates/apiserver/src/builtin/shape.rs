//! The layout of a built-in type, with what `encoding.yaml` adds to it.

use std::collections::HashMap;
use std::sync::LazyLock;

use holdfast_yaml as yaml;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub enum Shape {
    #[default]
    Any,
    Bool,
    Int32,
    Int64,
    Float,
    Text,
    Bytes,
    Time,
    Quantity,
    IntOrText,
    List(Box<Shape>),
    Map(Box<Shape>),
    Struct(Struct),
    /// A schema inside a CRD's schema: the one type that contains itself.
    Subschema,
}

#[derive(Debug)]
pub struct Struct {
    pub name: &'static str,
    /// Sorted by name.
    fields: Vec<Field>,
    pub defaults: &'static Map<String, Value>,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// The server leaves the field out if it is empty, 0 or false.
    pub omits_zero: bool,
    pub merge_key: Option<&'static str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Encoding {
    keeps_zero: Vec<String>,
    omits_zero: Vec<String>,
    defaults: Map<String, Value>,
    merge_keys: HashMap<String, String>,
}

static ENCODINGS: LazyLock<HashMap<String, Encoding>> = LazyLock::new(|| {
    let table = yaml::parse_value(include_str!("encoding.yaml")).expect("a constant table");
    serde_json::from_value(table).expect("a constant table")
});
static PLAIN: LazyLock<Encoding> = LazyLock::new(Encoding::default);

impl Shape {
    pub fn field(&self, name: &str) -> Option<&Field> {
        match self {
            Self::Struct(layout) => layout.field(name),
            _ => None,
        }
    }
}

impl Struct {
    pub fn new(name: &'static str, shapes: Vec<(&'static str, Shape)>) -> Self {
        let encoding = ENCODINGS.get(name).unwrap_or(&PLAIN);
        let field = |(name, shape): (&'static str, Shape)| {
            let is_in = |names: &[String]| names.iter().any(|listed| listed == name);
            let omits_zero = match shape {
                Shape::Text | Shape::Bytes | Shape::List(_) | Shape::Map(_) => {
                    !is_in(&encoding.keeps_zero)
                }
                _ => is_in(&encoding.omits_zero),
            };
            let merge_key = encoding.merge_keys.get(name).map(String::as_str);
            Field {
                name,
                shape,
                omits_zero,
                merge_key,
            }
        };
        let mut fields: Vec<Field> = shapes.into_iter().map(field).collect();
        fields.sort_by_key(|field| field.name);
        Self {
            name,
            fields,
            defaults: &encoding.defaults,
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        let found = self.fields.binary_search_by_key(&name, |field| field.name);
        self.fields.get(found.ok()?)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name)
    }
}
