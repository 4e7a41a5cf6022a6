//! Values at run time. Those that come from JSON borrow it.

mod compare;
mod convert;
mod list;
mod map;
mod store;
mod text;

use std::net::IpAddr;
use std::sync::Arc;

pub(super) use list::List;
pub(super) use map::{Entries, Key, Map};
pub use store::{ListStore, MapStore};
pub(super) use text::Text;

use super::error::{ErrorKind, EvalError, Outcome};
use super::go::{Timestamp, Url};
use super::library::{Cidr, NamedFormat};
use super::types::Opaque;
use holdfast_core::Quantity;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Arc<Value<'a>>>),
    Type(&'static str),
    Quantity(Arc<Quantity>, Origin),
    Ip(IpAddr),
    Cidr(Cidr),
    Url(Arc<Url>),
    Semver(Arc<semver::Version>),
    NamedFormat(&'static NamedFormat),
    /// Stands for a variable or an entry that has no value. Reading it gives the error.
    Fault(EvalError),
}

/// To the server, a quantity from `add` or `sub` is of another type where it stands right of `==`.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Parsed,
    Computed,
}

impl<'a> Value<'a> {
    pub fn string(text: &'a str) -> Self {
        Self::String(Text::Borrowed(text))
    }

    pub(super) fn owned(text: impl Into<Arc<str>>) -> Self {
        Self::String(Text::Shared(text.into()))
    }

    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(List::Values(Arc::new(items), None))
    }

    pub fn map(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entries = entries
            .into_iter()
            .map(|(name, value)| (Key::text(name), value));
        entries.collect::<Entries>().into()
    }

    /// Something that the server knows and holdfast does not. `why` is the error's message.
    pub fn unknown(why: impl Into<String>) -> Self {
        Self::Fault(EvalError::new(ErrorKind::Unknown, why.into()))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn read(self) -> Outcome<Self> {
        match self {
            Self::Fault(error) => Err(error),
            value => Ok(value),
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Quantity(..) => Opaque::Quantity.name(),
            Self::Ip(_) => Opaque::Ip.name(),
            Self::Cidr(_) => Opaque::Cidr.name(),
            Self::Url(_) => Opaque::Url.name(),
            Self::Semver(_) => Opaque::Semver.name(),
            Self::NamedFormat(_) => Opaque::NamedFormat.name(),
            Self::Fault(_) => "error",
        }
    }

    pub(super) fn can_index(&self) -> bool {
        matches!(
            self,
            Self::String(_) | Self::Int(_) | Self::Uint(_) | Self::Bool(_) | Self::Double(_)
        )
    }

    /// What `size()` gives.
    pub(super) fn size(&self) -> Option<usize> {
        match self {
            Self::String(text) => Some(text.chars().count()),
            Self::Bytes(bytes) => Some(bytes.len()),
            Self::List(list) => Some(list.len()),
            Self::Map(map) => Some(map.len()),
            _ => None,
        }
    }
}
