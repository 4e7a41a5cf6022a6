//! Static types. They also say how the JSON of a custom resource is read.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Type {
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Timestamp,
    Duration,
    List(Arc<ListType>),
    Map(Arc<[Type; 2]>),
    Object(Arc<ObjectType>),
    Optional(Arc<Type>),
    Opaque(Opaque),
    /// The type of `int` or `type(x)`, with the type that it names.
    Meta(Arc<Type>),
    /// Not inferred yet. Only the checker sees it.
    Variable(usize),
}

#[derive(Debug)]
pub struct ListType {
    pub(super) item: Type,
    pub(super) kind: ListKind,
}

/// `x-kubernetes-list-type`, which changes what `==` and `+` do.
#[derive(Debug)]
pub(super) enum ListKind {
    Atomic,
    Set,
    Keyed(Vec<String>),
}

#[derive(Debug)]
pub struct ObjectType {
    name: String,
    /// By their names in JSON.
    pub(super) fields: BTreeMap<String, Type>,
}

/// The types of Kubernetes' function libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opaque {
    Quantity,
    Ip,
    Cidr,
    Url,
    Semver,
    NamedFormat,
    Authorizer,
    PathCheck,
    GroupCheck,
    ResourceCheck,
    Decision,
}

impl Opaque {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Quantity => "kubernetes.Quantity",
            Self::Ip => "net.IP",
            Self::Cidr => "net.CIDR",
            Self::Url => "kubernetes.URL",
            Self::Semver => "kubernetes.Semver",
            Self::NamedFormat => "kubernetes.NamedFormat",
            Self::Authorizer => "kubernetes.authorization.Authorizer",
            Self::PathCheck => "kubernetes.authorization.PathCheck",
            Self::GroupCheck => "kubernetes.authorization.GroupCheck",
            Self::ResourceCheck => "kubernetes.authorization.ResourceCheck",
            Self::Decision => "kubernetes.authorization.Decision",
        }
    }
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::list_of_kind(item, ListKind::Atomic)
    }

    pub fn set(item: Self) -> Self {
        Self::list_of_kind(item, ListKind::Set)
    }

    pub fn keyed_list(item: Self, keys: Vec<String>) -> Self {
        Self::list_of_kind(item, ListKind::Keyed(keys))
    }

    fn list_of_kind(item: Self, kind: ListKind) -> Self {
        Self::List(Arc::new(ListType { item, kind }))
    }

    /// A map whose keys are strings.
    pub fn map(value: Self) -> Self {
        Self::map_from(Self::String, value)
    }

    pub(super) fn map_from(key: Self, value: Self) -> Self {
        Self::Map(Arc::new([key, value]))
    }

    pub fn optional(value: Self) -> Self {
        Self::Optional(Arc::new(value))
    }

    /// Two object types are the same if their names are. Fields have their names in JSON.
    pub fn object(
        name: impl Into<String>,
        fields: impl IntoIterator<Item = (String, Self)>,
    ) -> Self {
        Self::Object(Arc::new(ObjectType {
            name: name.into(),
            fields: fields.into_iter().collect(),
        }))
    }

    pub(super) fn parameters(&self) -> &[Self] {
        match self {
            Self::List(list) => std::slice::from_ref(&list.item),
            Self::Map(entry) => entry.as_slice(),
            Self::Optional(inner) | Self::Meta(inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    /// Equal but for the parameters.
    pub(super) fn same_kind(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(a), Self::Object(b)) => a.name == b.name,
            (Self::Opaque(a), Self::Opaque(b)) => a == b,
            (Self::Variable(a), Self::Variable(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.same_kind(other) && self.parameters() == other.parameters()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dyn | Self::Variable(_) => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Timestamp => "timestamp",
            Self::Duration => "duration",
            Self::Object(object) => &object.name,
            Self::Opaque(opaque) => opaque.name(),
            Self::List(list) => return write!(f, "list({})", list.item),
            Self::Map(entry) => return write!(f, "map({}, {})", entry[0], entry[1]),
            Self::Optional(inner) => return write!(f, "optional_type({inner})"),
            Self::Meta(inner) => return write!(f, "type({inner})"),
        })
    }
}
