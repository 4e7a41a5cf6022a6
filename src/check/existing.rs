//! Telling what a change does from what its base has too.

use std::collections::HashMap;

use holdfast_core::{Decision, FieldPath, Violation};
use serde_json::Value;

use super::trial::Trial;
use super::unknown::{is_at_or_under, remove};
use crate::report::Judgement;

/// Each round looks past the faults that stopped the one before: types, then a CRD's schema.
const ROUNDS: usize = 3;

/// A finding without its positions in lists, which shift when an item is added.
fn key(violation: &Violation) -> String {
    let field = violation
        .field
        .as_ref()
        .map(FieldPath::to_string)
        .unwrap_or_default();
    let text = [&*violation.policy, &field, &violation.message].join("\n");
    let parts = text.split('[').map(|part| {
        let rest = part.trim_start_matches(|it: char| it.is_ascii_digit());
        if rest.starts_with(']') { rest } else { part }
    });
    parts.collect()
}

/// Takes out of `findings` those that `known` has too, each as often as it has them.
pub fn take_known(findings: &mut Vec<Violation>, known: &[Violation]) -> Vec<Violation> {
    let mut left: HashMap<String, usize> = HashMap::new();
    known
        .iter()
        .for_each(|it| *left.entry(key(it)).or_default() += 1);
    let is_known = |it: &mut Violation| match left.get_mut(&key(it)) {
        Some(left @ 1..) => {
            *left -= 1;
            true
        }
        _ => false,
    };
    findings.extract_if(.., is_known).collect()
}

/// The same write on both sides of the change.
pub struct Comparison<'t> {
    pub merged: Trial<'t>,
    pub base: Trial<'t>,
    pub old: &'t Value,
    pub new: &'t Value,
    /// Otherwise both sides create their object afresh.
    pub is_update: bool,
}

impl Comparison<'_> {
    /// What the next sync would meet without the change.
    fn at_base(&self, old: &Value) -> Decision {
        self.base
            .admit(self.is_update.then(|| old.clone()), Some(old.clone()))
    }

    pub fn set_aside_existing(&self, judgement: &mut Judgement) {
        let (base, decision) = (self.at_base(self.old), &mut judgement.decision);
        judgement.existing = take_known(&mut decision.violations, &base.violations);
        if decision.violations.is_empty() && !judgement.existing.is_empty() && self.old != self.new
        {
            decision.violations = self.behind(judgement.existing.clone(), base.violations);
        }
        let unjudged = take_known(&mut decision.unjudged, &base.unjudged);
        decision.covered &= unjudged.is_empty();
        judgement.existing.extend(unjudged);
    }

    /// The server stops at a field that it can't decode, which must not hide what the change breaks.
    fn behind(&self, mut ours: Vec<Violation>, mut theirs: Vec<Violation>) -> Vec<Violation> {
        let (mut old, mut new, mut removed) = (self.old.clone(), self.new.clone(), Vec::new());
        for _ in 0..ROUNDS {
            let fields = |found: Vec<Violation>| found.into_iter().filter_map(|it| it.field);
            fields(theirs).for_each(|field| _ = remove(&mut old, &field));
            let before = removed.len();
            removed.extend(fields(ours).filter(|field| remove(&mut new, field)));
            if removed.len() == before {
                break;
            }
            let earlier = self.is_update.then(|| old.clone());
            let mut fresh = self.merged.admit(earlier, Some(new.clone())).violations;
            theirs = self.at_base(&old).violations;
            ours = take_known(&mut fresh, &theirs);
            let is_our_doing =
                |field: &FieldPath| removed.iter().any(|it| is_at_or_under(field, it));
            fresh.retain(|it| !it.field.as_ref().is_some_and(is_our_doing));
            if !fresh.is_empty() {
                return fresh;
            }
        }
        Vec::new()
    }
}
