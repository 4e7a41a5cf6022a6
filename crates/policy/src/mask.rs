//! The parts of a field that `except` leaves out.

use std::collections::BTreeMap;

use holdfast_core::Segment;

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
