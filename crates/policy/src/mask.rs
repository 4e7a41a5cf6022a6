//! The parts of a field that `except` leaves out.

use std::collections::BTreeMap;

use holdfast_apiserver::LAST_APPLIED;
use holdfast_core::{Pattern, Segment};

/// What the server changes in any write.
const BOOKKEEPING: [&str; 5] = [
    "managedFields",
    "resourceVersion",
    "generation",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];

#[derive(Debug, Default)]
pub enum Mask {
    #[default]
    Nothing,
    Everything,
    Fields(BTreeMap<String, Mask>),
    /// The same part of every item of a list or value of a map.
    Items(Box<Mask>),
}

impl Mask {
    /// For the value at `path`. All of `metadata`, or the whole object, would otherwise differ in every write.
    pub fn add_bookkeeping(&mut self, path: &Pattern, with_finalizers: bool) {
        let keys = BOOKKEEPING
            .into_iter()
            .chain(with_finalizers.then_some("finalizers"));
        let fields = keys.map(|key| Pattern::of_names(&["metadata", key]));
        // kubectl's copy of the manifest changes with any field.
        let copy = Pattern::of_names(&["metadata", "annotations", LAST_APPLIED]);
        for field in fields.chain([copy]) {
            if let Some(inside @ [_, ..]) = field.below(path) {
                // It fails only beside an exception for every field, whose author has chosen what counts.
                let _ = self.add(inside);
            }
        }
    }

    /// Whether applying it takes a step for each item of a list.
    pub fn enters_items(&self) -> bool {
        match self {
            Self::Nothing | Self::Everything => false,
            Self::Fields(masks) => masks.values().any(Self::enters_items),
            Self::Items(_) => true,
        }
    }

    pub fn add(&mut self, path: &[Segment]) -> Result<(), &'static str> {
        let Some((first, rest)) = path
            .split_first()
            .filter(|_| path.iter().any(|it| it.name().is_some()))
        else {
            *self = Self::Everything;
            return Ok(());
        };
        if matches!(self, Self::Nothing) {
            *self = first.name().map_or_else(
                || Self::Items(Box::default()),
                |_| Self::Fields(BTreeMap::new()),
            );
        }
        match (self, first.name()) {
            (Self::Everything, _) => Ok(()),
            (Self::Fields(fields), Some(name)) => fields.entry(name.into()).or_default().add(rest),
            (Self::Items(items), None) => items.add(rest),
            _ => Err("one exception names a field where another takes every item"),
        }
    }
}
