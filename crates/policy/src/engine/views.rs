//! The variable `facts`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use holdfast_cel::{self as cel, MapStore};
use holdfast_facts::{Facts, Index};

use crate::FieldPolicy;

/// A kind that the cluster lacks is absent from it, which a rule may test. One that can't be read
/// must not pass for that, so asking for it is noted.
#[derive(Debug)]
pub struct Views<'a> {
    known: Vec<(&'a str, Arc<Index>)>,
    /// Each one's name and kind, and whether it was asked for.
    unreadable: Vec<(&'a str, &'a str, AtomicBool)>,
}

impl<'a> Views<'a> {
    pub fn new(policy: &'a FieldPolicy, facts: &Facts) -> Self {
        let (mut known, mut unreadable) = (Vec::new(), Vec::new());
        for (name, fact) in &policy.facts {
            match facts.get(&fact.source) {
                Some(objects) => known.push((name.as_str(), objects.view(&fact.view))),
                None if facts.is_unreadable(&fact.source) => {
                    unreadable.push((name.as_str(), &*fact.source.kind.kind, false.into()));
                }
                None => {}
            }
        }
        Self { known, unreadable }
    }

    /// An unreadable kind that was asked for since the last call.
    pub fn take_missed(&self) -> Option<&str> {
        let missed = self
            .unreadable
            .iter()
            .filter(|it| it.2.swap(false, Relaxed));
        missed.map(|it| it.1).min()
    }

    /// Without a name, all are asked for.
    fn ask(&self, name: Option<&str>) {
        let asked = self
            .unreadable
            .iter()
            .filter(|it| name.is_none_or(|name| name == it.0));
        asked.for_each(|it| it.2.store(true, Relaxed));
    }
}

impl MapStore for Views<'_> {
    fn count(&self, _: u32) -> usize {
        self.ask(None);
        self.known.len()
    }

    fn field(&self, _: u32, name: &str) -> Option<cel::Value<'_>> {
        self.ask(Some(name));
        let (_, view) = self.known.iter().find(|(known, _)| *known == name)?;
        Some(view.value())
    }

    fn fields(&self, _: u32) -> Box<dyn Iterator<Item = (&str, cel::Value<'_>)> + '_> {
        self.ask(None);
        Box::new(self.known.iter().map(|(name, view)| (*name, view.value())))
    }
}
