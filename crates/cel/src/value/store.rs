//! Lists and maps that another crate keeps in a form of its own, and that are read where they lie.

use std::fmt::Debug;

use super::{List, Map, Value};

/// `at` tells apart the lists of one store.
pub trait ListStore: Debug + Sync {
    fn count(&self, at: u32) -> usize;
    fn item(&self, at: u32, index: usize) -> Option<Value<'_>>;
}

/// `at` tells apart the maps of one store.
pub trait MapStore: Debug + Sync {
    fn count(&self, at: u32) -> usize;
    fn field(&self, at: u32, name: &str) -> Option<Value<'_>>;
    /// In the order of their names.
    fn fields(&self, at: u32) -> Box<dyn Iterator<Item = (&str, Value<'_>)> + '_>;
}

impl<'a> Value<'a> {
    pub fn stored_list(store: &'a dyn ListStore, at: u32) -> Self {
        Self::List(List::Stored(store, at))
    }

    pub fn stored_map(store: &'a dyn MapStore, at: u32) -> Self {
        Self::Map(Map::Stored(store, at))
    }
}
