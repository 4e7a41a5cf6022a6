//! Which fields a rule depends on, and so which doors lead to it.

use crate::format::Deletion;
use crate::wording::ALLOW_DELETE;
use crate::{Expression, FieldPolicy, Mask, Rule};

/// Field names from the top of an object. It stands for everything below them too.
pub type Path = Vec<String>;

pub fn path(names: &[&str]) -> Path {
    names.iter().map(|&name| name.into()).collect()
}

/// Whether one of the two lies at or below the other.
pub fn overlap(a: &[String], b: &[impl AsRef<str>]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b.as_ref())
}

pub fn lies_in(inner: &[String], outer: &[impl AsRef<str>]) -> bool {
    inner.len() >= outer.len() && overlap(inner, outer)
}

pub fn object_reads(expression: &Expression) -> impl Iterator<Item = Path> {
    let reads = |variable| expression.program.reads(variable);
    ["object", "oldObject"].into_iter().flat_map(reads)
}

/// Every request tells these.
pub fn is_identity(read: &[String]) -> bool {
    read == ["metadata", "name"] || read == ["metadata", "namespace"]
}

impl Rule {
    pub(crate) fn own_path(&self) -> Path {
        self.entry.path.leading_names().map(Into::into).collect()
    }

    /// The paths whose change makes the rule run.
    pub(crate) fn triggers(&self) -> Vec<Path> {
        let others = self
            .watches()
            .map(|it| it.leading_names().map(Into::into).collect());
        others.chain([self.own_path()]).collect()
    }

    /// Whether a write to that field alone can break the rule.
    pub(crate) fn is_reached_at(&self, written: &[impl AsRef<str>]) -> bool {
        let own = self.own_path();
        let reached = |it: &Path| overlap(it, written) && !(*it == own && self.excepts(written));
        self.triggers().iter().any(reached)
    }

    fn excepts(&self, written: &[impl AsRef<str>]) -> bool {
        let mut mask = &self.except;
        for name in written.iter().skip(self.path.0.len()) {
            match mask {
                Mask::Fields(fields) if let Some(inner) = fields.get(name.as_ref()) => mask = inner,
                _ => break,
            }
        }
        matches!(mask, Mask::Everything)
    }

    /// All that its CEL can see of the object.
    pub(crate) fn cel_reads(&self) -> impl Iterator<Item = Path> {
        let below_self = |below: Path| {
            let below = below.into_iter().filter(|_| self.path.item_levels() == 0);
            self.path
                .leading_names()
                .map(Into::into)
                .chain(below)
                .collect()
        };
        self.expressions().flat_map(move |expression| {
            let reads = |variable| expression.program.reads(variable);
            let own = ["self", "oldSelf"].into_iter().flat_map(reads);
            own.map(below_self).chain(object_reads(expression))
        })
    }

    /// Whether a change of that field can be judged without the rest of the object.
    pub(crate) fn sees_only(&self, known: &[impl AsRef<str>]) -> bool {
        overlap(&self.own_path(), known)
            && self
                .cel_reads()
                .all(|it| lies_in(&it, known) || is_identity(&it))
    }
}

impl FieldPolicy {
    /// Whether it takes more than an object's name and namespace to tell if the policy applies.
    pub(crate) fn selects_by_content(&self) -> bool {
        !self.target.object_selector.is_empty()
            || !self.condition_reads().all(|it| is_identity(&it))
    }

    pub(super) fn condition_reads(&self) -> impl Iterator<Item = Path> {
        self.condition.iter().flat_map(|condition| {
            let reads = |variable| condition.program.reads(variable);
            ["object", "self"].into_iter().flat_map(reads)
        })
    }

    /// All that the judging of a DELETE can see of the object.
    pub(crate) fn deletion_reads(&self) -> impl Iterator<Item = Path> {
        let release = (self.deletion_guard == Some(Deletion::Guarded))
            .then(|| path(&["metadata", "annotations", ALLOW_DELETE]));
        let labels =
            (!self.target.object_selector.is_empty()).then(|| path(&["metadata", "labels"]));
        let by_rules = self.deletion_expressions().flat_map(object_reads);
        self.condition_reads()
            .chain(release)
            .chain(labels)
            .chain(by_rules)
    }
}
