//! The way from a variable to a value, by which the schema is asked for its size.

use std::cell::Cell;
use std::rc::Rc;

use super::Sizes;

/// The server keeps these in Go slices. Where one has room left, a second step from the same
/// place overwrites the first, so a loop may be sized by a field that its body reads.
#[derive(Clone, Default)]
pub(super) struct Trail<'e> {
    room: Rc<[Cell<&'e str>]>,
    length: usize,
}

impl<'e> Trail<'e> {
    pub fn then(&self, step: &'e str) -> Self {
        let mut room = self.room.clone();
        if room.len() == self.length {
            let spare = std::iter::repeat_n(Cell::new(""), self.length.max(1));
            room = room.iter().cloned().chain(spare).collect();
        }
        room[self.length].set(step);
        let length = self.length + 1;
        Self { room, length }
    }

    /// Whatever the first step is, the server takes it for the variable.
    pub fn below_root(&self, sizes: Sizes) -> Option<u64> {
        self.ask(sizes, None)
    }

    pub fn of_items(&self, sizes: Sizes) -> Option<u64> {
        self.ask(sizes, Some("@items"))
    }

    fn ask(&self, sizes: Sizes, last: Option<&'e str>) -> Option<u64> {
        let steps = self.room.get(1..self.length)?.iter().map(Cell::get);
        sizes(&Vec::from_iter(steps.chain(last)))
    }
}
