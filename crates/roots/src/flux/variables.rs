//! A Kustomization's `postBuild` variables, as far as the repository has them.

use std::collections::{BTreeMap, BTreeSet};

use holdfast_core::Loose;
use serde_json::Value;

use super::{Variable, substitute};
use crate::declared::{Declared, Referents};
use crate::locate::Trail;
use crate::unknown::Unknowns;
use crate::values::printed;
use crate::work::Work;

pub struct Variables {
    known: BTreeMap<String, String>,
    /// The cluster may have more.
    is_partial: bool,
    is_forced: bool,
}

impl Variables {
    /// `settings` is `postBuild`, with stand-ins.
    pub fn of(
        declared: &Declared,
        settings: &Value,
        referents: &Referents,
        work: &mut Work,
        trail: &mut Trail,
    ) -> Self {
        let (mut known, mut is_partial) =
            (BTreeMap::new(), declared.is_guess && settings.is_object());
        for reference in settings["substituteFrom"].items() {
            match referents.find(declared, reference) {
                Some(referent) => {
                    known.extend(work.data_of(&referent.object));
                    trail.ancestry.push(referent.trail());
                }
                None => {
                    is_partial = true;
                    work.miss(declared, reference);
                }
            }
        }
        known.extend(
            settings["substitute"]
                .entries()
                .map(|(name, it)| (name.clone(), printed(it))),
        );
        known.values_mut().for_each(|it| it.retain(|c| c != '\n'));
        Self {
            known,
            is_partial,
            is_forced: settings["substituteStrategy"] == "Always",
        }
    }

    /// Without any variable, Flux leaves even `$$` as it is.
    pub fn are_used(&self) -> bool {
        self.is_partial || self.is_forced || !self.known.is_empty()
    }

    /// One whose name makes Flux refuse them all, whether it is used or not.
    pub fn misnamed(&self) -> Option<&String> {
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_name =
            |it: &str| it.starts_with(|c: char| !c.is_ascii_digit()) && it.chars().all(is_part);
        self.known.keys().find(|it| !is_name(it))
    }

    pub fn substitute(
        &self,
        text: &str,
        unknowns: &mut Unknowns,
        unset: &mut BTreeSet<String>,
    ) -> Result<String, String> {
        let variable = |name: &str| match self.known.get(name) {
            Some(value) => Variable::Is(value),
            None if self.is_partial => Variable::Unknown,
            None => Variable::Unset,
        };
        substitute(text, &variable, unknowns, unset)
    }
}
