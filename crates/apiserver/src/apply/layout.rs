//! What a built-in type or a CRD's schema says about merging each part of an object.

use holdfast_core::ApplyMode;
use serde_json::Value;

use crate::builtin::{Field, ListKey, Shape, metadata_shape};
use crate::custom::{ListType, Node};

#[derive(Clone, Copy)]
pub enum Layout<'a> {
    /// With the field that has this type, unless it is an item's or the root's.
    BuiltIn(&'a Shape, Option<&'a Field>),
    Custom(&'a Node),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// kubectl's patch for a built-in kind.
    Strategic,
    /// kubectl's patch for any other, which replaces every list.
    JsonMerge,
    ServerSide,
}

/// What tells a list's items apart: these fields of theirs, or with none, the whole value.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub fields: &'a [String],
    /// Gives the defaults of key fields.
    item: Layout<'a>,
}

impl<'a> Layout<'a> {
    pub fn style(self, mode: ApplyMode) -> Style {
        match (mode, self) {
            (ApplyMode::Server, _) => Style::ServerSide,
            (_, Self::BuiltIn(..)) => Style::Strategic,
            _ => Style::JsonMerge,
        }
    }

    pub fn member(self, name: &str) -> Self {
        match self {
            Self::BuiltIn(Shape::Map(values), _) => Self::BuiltIn(values, None),
            Self::BuiltIn(shape, _) => (shape.field(name)).map_or(Self::Unknown, |field| {
                Self::BuiltIn(&field.shape, Some(field))
            }),
            Self::Custom(node) if node.is_resource && name == "metadata" => {
                Self::BuiltIn(metadata_shape(), None)
            }
            Self::Custom(node) => node.member(name).map_or(Self::Unknown, Self::Custom),
            Self::Unknown => self,
        }
    }

    pub fn item(self) -> Self {
        match self {
            Self::BuiltIn(Shape::List(item), _) => Self::BuiltIn(item, None),
            Self::Custom(node) => node.items.as_deref().map_or(Self::Unknown, Self::Custom),
            _ => Self::Unknown,
        }
    }

    /// `None` for a list that is replaced whole.
    pub fn key(self, style: Style) -> Option<Key<'a>> {
        let of_field = |key: &'a ListKey| key.as_deref();
        let (fields, item) = match (self, style) {
            (Self::BuiltIn(_, Some(field)), Style::Strategic) => {
                (of_field(&field.patch_key)?, Self::Unknown)
            }
            (Self::BuiltIn(_, Some(field)), Style::ServerSide) => {
                (of_field(&field.key)?, self.item())
            }
            (Self::Custom(node), Style::ServerSide) => match &node.list_type {
                ListType::Atomic => return None,
                ListType::Set => (&[][..], Self::Unknown),
                ListType::Map(keys) => (&keys[..], self.item()),
            },
            _ => return None,
        };
        Some(Key { fields, item })
    }

    /// Whether a map or struct is replaced whole.
    pub fn is_atomic(self, style: Style) -> bool {
        match (self, style) {
            (Self::BuiltIn(_, Some(field)), Style::Strategic) => field.is_patched_whole,
            (Self::BuiltIn(_, Some(field)), Style::ServerSide) => field.is_atomic,
            (Self::Custom(node), Style::ServerSide) => node.is_atomic_map,
            _ => false,
        }
    }

    /// Of this value, or of each item of this list, kubectl keeps only what the manifest names.
    pub fn is_union(self, style: Style) -> bool {
        matches!((self, style), (Self::BuiltIn(_, Some(field)), Style::Strategic) if field.is_union)
    }

    fn default_of(self, name: &str) -> Option<&'a Value> {
        match self {
            Self::BuiltIn(Shape::Struct(layout), _) => layout.defaults.get(name),
            Self::Custom(node) => node.properties.get(name)?.default.as_ref(),
            _ => None,
        }
    }
}

impl<'a> Key<'a> {
    /// Equal for two items exactly if the list takes them for one.
    pub fn of<'v>(&self, item: &'v Value) -> Vec<&'v Value>
    where
        'a: 'v,
    {
        if self.fields.is_empty() {
            return vec![item];
        }
        let part = |name: &String| item.get(name).or_else(|| self.item.default_of(name));
        Vec::from_iter(
            self.fields
                .iter()
                .map(|name| part(name).unwrap_or(&Value::Null)),
        )
    }

    /// The item's name in a field set.
    pub fn member(&self, item: &Value) -> String {
        if self.fields.is_empty() {
            return format!("v:{item}");
        }
        let parts = self.fields.iter().zip(self.of(item));
        let parts = parts.filter(|(_, part)| !part.is_null());
        format!(
            "k:{}",
            Value::from_iter(parts.map(|(name, part)| (name, part.clone())))
        )
    }
}
