//! The findings as people read them: one that many roots share stands once.

use std::collections::HashMap;

use holdfast_core::Problem;

use super::{Finding, Outcome, Severity, count};

const MOST_ROOTS_NAMED: usize = 3;

pub struct Entry<'a> {
    pub outcome: &'a Outcome,
    pub severity: Severity,
    pub finding: &'a Finding,
    /// The other roots that have the same finding, from the same line.
    others: Vec<&'a str>,
}

/// In the order of the results.
pub fn entries(results: &[Outcome], strict: bool) -> Vec<Entry<'_>> {
    let (mut entries, mut shared) = (Vec::<Entry>::new(), HashMap::new());
    // One line can break several objects of a root, and each of those is a finding.
    let mut repeats = HashMap::new();
    for outcome in results {
        for (severity, finding) in outcome.findings(strict) {
            if let Some(root) = outcome.rendered_by() {
                let violation = &finding.violation;
                let key = (
                    (outcome.file_of(finding), finding.place),
                    (severity, finding.existing, &outcome.subject.kind),
                    (&violation.policy, &violation.field, &violation.message),
                );
                let repeat = repeats.entry((key, root)).or_insert(0_usize);
                *repeat += 1;
                let first = *shared.entry((key, *repeat)).or_insert(entries.len());
                if let Some(entry) = entries.get_mut(first) {
                    entry.others.push(root);
                    continue;
                }
            }
            entries.push(Entry {
                outcome,
                severity,
                finding,
                others: Vec::new(),
            });
        }
    }
    entries
}

impl Entry<'_> {
    pub fn file(&self) -> &str {
        self.outcome.file_of(self.finding)
    }

    pub fn place(&self) -> Option<(usize, usize)> {
        self.outcome.place_of(self.finding)
    }

    /// `FILE:LINE`, or the file alone.
    pub fn location(&self) -> String {
        location(self.file(), self.place().map(|(line, _)| line))
    }

    /// It would be there without the change.
    pub fn is_old(&self) -> bool {
        self.finding.existing || (self.outcome.unchanged && self.severity != Severity::Error)
    }

    /// `show` spells a root's name.
    pub fn also_through(&self, show: fn(&str) -> String) -> Option<String> {
        let (named, rest) = self
            .others
            .split_at(self.others.len().min(MOST_ROOTS_NAMED));
        let named: Vec<_> = named.iter().map(|root| show(root)).collect();
        let rest = match rest.len() {
            0 => String::new(),
            more => format!(" and {}", count(more, "more root")),
        };
        (!named.is_empty()).then(|| format!("also through {}{rest}", named.join(", ")))
    }

    /// One line that needs no context but its place.
    pub fn describe(&self) -> String {
        let mut line = format!(
            "{}: {}",
            self.outcome.title(),
            self.finding.violation.line()
        );
        let existing = self.finding.existing.then(|| EXISTING.into());
        for note in self.also_through(str::to_owned).into_iter().chain(existing) {
            line.extend([" (", &note, ")"]);
        }
        line
    }
}

pub const EXISTING: &str = "the base has this too";

pub fn location(file: &str, line: Option<usize>) -> String {
    line.map_or_else(|| file.into(), |line| format!("{file}:{line}"))
}

/// A warning about a whole file or root.
#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Notice {
    #[serde(flatten)]
    pub problem: Problem,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub existing: bool,
}

impl Notice {
    pub fn describe(&self) -> String {
        if self.existing {
            format!("{} ({EXISTING})", self.problem.message)
        } else {
            self.problem.message.clone()
        }
    }
}
