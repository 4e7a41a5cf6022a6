//! The layout of a built-in type, in every known version at once.

use std::sync::{LazyLock, OnceLock};

use holdfast_core::KubeVersion;
use serde_json::{Map, Value};

use super::table::{self, Section, Span, Words};

static TYPES: LazyLock<Vec<Section>> =
    LazyLock::new(|| table::sections(include_str!("../../tables/types.txt")));
static DEFAULTS: LazyLock<Vec<Section>> =
    LazyLock::new(|| table::sections(include_str!("../../tables/defaults.txt")));
/// One for each of [`TYPES`].
static STRUCTS: LazyLock<Vec<OnceLock<Struct>>> =
    LazyLock::new(|| TYPES.iter().map(|_| OnceLock::new()).collect());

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
    MicroTime,
    Quantity,
    IntOrText,
    List(Box<Shape>),
    Map(Box<Shape>),
    Struct(&'static Struct),
    /// A schema inside a CRD's schema: the one type that contains itself.
    Subschema,
}

#[derive(Debug)]
pub struct Struct {
    /// Without its package, which a few types share with others.
    pub name: &'static str,
    /// Sorted by name.
    fields: Vec<Field>,
    /// The values of absent fields. `{}` is a struct that is always there, and is filled in turn.
    pub defaults: Map<String, Value>,
}

/// The fields that tell a list's items apart, or none for a set. `None` if the list is one value.
pub type ListKey = Option<Vec<String>>;

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub span: Span,
    /// An empty value, 0 or false is the same as none.
    pub omits_zero: bool,
    /// For server-side apply.
    pub key: ListKey,
    pub is_atomic: bool,
    /// For client-side apply.
    pub patch_key: ListKey,
    pub is_patched_whole: bool,
    pub is_union: bool,
}

impl Shape {
    /// From a table's word for it, such as `[core/v1.Container]`.
    pub(super) fn named(word: &str) -> Self {
        let inner = || Box::new(Self::named(&word[1..word.len() - 1]));
        match word {
            _ if word.starts_with('[') => Self::List(inner()),
            _ if word.starts_with('{') => Self::Map(inner()),
            "bool" => Self::Bool,
            "bytes" => Self::Bytes,
            "float64" => Self::Float,
            "int-or-string" => Self::IntOrText,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "micro-time" => Self::MicroTime,
            "quantity" => Self::Quantity,
            "schema" => Self::Subschema,
            "string" => Self::Text,
            "time" => Self::Time,
            _ => table::position(&TYPES, word).map_or(Self::Any, |index| {
                Self::Struct(STRUCTS[index].get_or_init(|| Struct::read(TYPES[index])))
            }),
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        match self {
            Self::Struct(layout) => layout.field(name),
            _ => None,
        }
    }
}

impl Struct {
    fn read((heading, rows): Section) -> Self {
        let (mut fields, mut defaults) = (Vec::new(), Map::new());
        let mut set_default = |name: &str, json| {
            defaults.insert(name.into(), serde_json::from_str(json).unwrap_or_default());
        };
        for row in rows.lines() {
            let (row, default) = row.split_once(" default=").unwrap_or((row, ""));
            let field = Field::read(row.trim_start());
            // An older version would take a later field's default for an unknown field.
            if !default.is_empty() && field.span.contains(KubeVersion::OLDEST) {
                set_default(field.name, default);
            }
            fields.push(field);
        }
        let recorded = table::position(&DEFAULTS, heading).map_or("", |index| DEFAULTS[index].1);
        for (name, json) in recorded
            .lines()
            .filter_map(|row| row.trim_start().split_once(' '))
        {
            set_default(name, json);
        }
        Self {
            name: heading.rsplit('.').next().unwrap_or_default(),
            fields,
            defaults,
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

impl Field {
    fn read(row: &'static str) -> Self {
        let mut columns = row.splitn(3, ' ');
        let mut column = || columns.next().unwrap_or_default();
        let (name, shape, words) = (column(), Shape::named(column()), Words(column()));
        let key = |keyed, set| {
            let fields = words
                .get(keyed)
                .map(|it| it.split(',').map(String::from).collect());
            fields.or_else(|| words.has(set).then(Vec::new))
        };
        Self {
            name,
            omits_zero: !words.has("pointer")
                && !matches!(shape, Shape::Struct(_) | Shape::Any | Shape::Subschema),
            shape,
            span: words.span(),
            key: key("keys", "set"),
            is_atomic: words.has("atomic"),
            patch_key: key("patch-key", "patch-set"),
            is_patched_whole: words.has("patch-whole"),
            is_union: words.has("union"),
        }
    }
}
