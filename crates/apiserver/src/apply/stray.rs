//! kubectl's patch steers a removal with directives. The server follows them only in the items that
//! it holds: any other it takes as it comes, and then refuses the directive as an unknown field.

use holdfast_core::Loose;
use serde_json::Value;

use super::layout::{Layout, Style::Strategic};
use super::merge::partners;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

/// One part of the earlier manifest and of the new one.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub layout: Layout<'a>,
    pub applied: &'a Value,
    pub new: &'a Value,
}

impl<'a> Change<'a> {
    pub fn fault(self, stored: &Value, place: &Place<'_>) -> Option<FieldError> {
        let Some(key) = self.layout.key(Strategic) else {
            let mut members = self.members();
            return members.find_map(|(name, it)| it.fault(&stored[name], &place.field(name)));
        };
        let held = partners(key, self.new.items(), stored.items());
        self.items().find_map(|(index, item)| match held[index] {
            Some(at) => item.fault(&stored[at], &place.index(index)),
            None => (item.has_directive() || self.layout.is_union(Strategic) && item.removes())
                .then(|| refusal(&place.index(index))),
        })
    }

    fn has_directive(self) -> bool {
        let is_steered = self.layout.is_union(Strategic) || self.layout.key(Strategic).is_some();
        match is_steered {
            true => self.removes(),
            false => self.members().any(|(_, it)| it.has_directive()),
        }
    }

    fn removes(self) -> bool {
        match self.layout.key(Strategic) {
            Some(_) => {
                self.items().count() < self.applied.items().len()
                    || self.items().any(|(_, it)| it.removes())
            }
            None => {
                let mut names = self.applied.entries().map(|(name, _)| name);
                self.new.is_object() && names.any(|name| self.new.get(name).is_none())
                    || self.members().any(|(_, it)| it.removes())
            }
        }
    }

    /// Those that both manifests have, and that differ.
    fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.new.entries().filter_map(move |(name, new)| {
            let applied = self.applied.get(name).filter(|it| *it != new)?;
            let layout = self.layout.member(name);
            let member = Self {
                layout,
                applied,
                new,
            };
            (!layout.is_atomic(Strategic)).then_some((name.as_str(), member))
        })
    }

    /// Those that both manifests have, by their place in the new one.
    fn items(self) -> impl Iterator<Item = (usize, Self)> {
        let (applied, new) = (self.applied.items(), self.new.items());
        let key = self.layout.key(Strategic);
        let earlier = key
            .into_iter()
            .flat_map(move |key| partners(key, new, applied));
        earlier.enumerate().filter_map(move |(index, earlier)| {
            let item = Self {
                layout: self.layout.item(),
                applied: &applied[earlier?],
                new: &new[index],
            };
            Some((index, item))
        })
    }
}

fn refusal(item: &Place<'_>) -> FieldError {
    let detail = "kubectl's patch removes a part of this item, which the cluster lacks, and the \
                  server refuses such a patch";
    let hint = "apply the earlier manifest again first, or apply server-side";
    FieldError::new(Reason::Malformed, item, detail).hint(Some(hint.into()))
}
