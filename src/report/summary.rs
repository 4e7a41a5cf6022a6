//! The counts, and the words for them that the formats for people share.

use std::collections::BTreeMap;

use holdfast_core::{Operation, printable};
use serde::Serialize;

use super::{Outcome, Report, Verdict};

const MOST_KINDS_NAMED: usize = 12;
const MOST_LOSSES_NAMED: usize = 50;

pub const HOW_TO_GIVE_CRDS: &str =
    "Give their CRDs with `--crds`; `holdfast crds` prints a cluster's.";

#[derive(Default, Serialize)]
pub struct Summary {
    pub allowed: usize,
    pub denied: usize,
    pub unchecked: usize,
    #[serde(skip)]
    pub unjudged: usize,
    #[serde(skip)]
    pub unwritten: usize,
    /// Objects with a field that only the cluster knows.
    #[serde(skip)]
    pub partly_known: usize,
    #[serde(skip)]
    pub warnings: usize,
    #[serde(skip)]
    pub existing: usize,
}

impl Summary {
    pub fn objects(&self) -> usize {
        self.allowed + self.denied + self.unchecked + self.unjudged + self.unwritten
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.warnings += outcome.warnings.len();
        self.existing += outcome.warnings.iter().filter(|it| it.existing).count();
        self.partly_known += usize::from(!outcome.unknown.is_empty());
        *match outcome.verdict {
            Verdict::Allowed => &mut self.allowed,
            Verdict::Denied => &mut self.denied,
            Verdict::Unchecked => &mut self.unchecked,
            Verdict::Unjudged => &mut self.unjudged,
            Verdict::Unwritten => &mut self.unwritten,
        } += 1;
    }
}

/// `Kind.group`, if the object went unchecked for want of its CRD.
pub fn unchecked_kind(outcome: &Outcome) -> Option<String> {
    let subject = &outcome.subject;
    let is_unchecked = outcome.verdict == Verdict::Unchecked
        && outcome.lacks_schema
        && outcome.operation != Some(Operation::Delete);
    is_unchecked.then(|| match subject.api_version.split_once('/') {
        Some((group, _)) => format!("{}.{group}", subject.kind),
        None => subject.kind.clone(),
    })
}

/// The most frequent first, each as `show` spells it.
pub fn kinds(kinds: &BTreeMap<String, usize>, show: impl Fn(&str) -> String) -> String {
    let mut all: Vec<_> = kinds.iter().collect();
    all.sort_by_key(|(_, objects)| std::cmp::Reverse(**objects));
    let named = all.iter().take(MOST_KINDS_NAMED);
    let mut named: Vec<_> = named
        .map(|(kind, n)| format!("{} ({n})", show(kind)))
        .collect();
    if let more @ 1.. = all.len() - named.len() {
        named.push(format!("and {more} more"));
    }
    named.join(", ")
}

/// The lines that end a report in a terminal or a log.
pub fn closing(report: &Report) -> String {
    let (mut text, losses) = (String::new(), report.losses());
    if !losses.is_empty() {
        text += "The change destroys:\n";
        for (loss, outcome) in losses.iter().take(MOST_LOSSES_NAMED) {
            text += &format!("  - {}: {loss}\n", printable(&outcome.title()));
        }
        if let more @ 1.. = losses.len().saturating_sub(MOST_LOSSES_NAMED) {
            text += &format!("  - and {more} more\n");
        }
        text += "\n";
    }
    if !report.unchecked_kinds.is_empty() {
        let kinds = kinds(&report.unchecked_kinds, |kind| printable(kind).into());
        text += &format!("Unchecked kinds: {kinds}. {HOW_TO_GIVE_CRDS}\n");
    }
    text + &line(report)
}

pub fn line(report: &Report) -> String {
    let summary = &report.summary;
    let mut line = match summary.objects() {
        0 if report.errors.is_empty() && report.warnings.is_empty() => {
            "Nothing was checked: no objects were found".to_owned()
        }
        0 => "Nothing was checked".to_owned(),
        objects => {
            let (allowed, denied) = (summary.allowed, summary.denied);
            let objects = count(objects, "object");
            format!("{objects}: {allowed} allowed, {denied} denied")
        }
    };
    let others = [
        (
            summary.unchecked,
            "unchecked (no rule or schema covers the kind)",
        ),
        (summary.unjudged, "not judged"),
        (summary.unwritten, "not written"),
    ];
    for (number, what) in others.into_iter().filter(|(number, _)| *number > 0) {
        line += &format!(", {number} {what}");
    }
    let existing = summary.existing + report.warnings.iter().filter(|it| it.existing).count();
    let existing = match existing {
        0 => String::new(),
        existing => format!(", of which the base has {existing}"),
    };
    let asides = [
        (
            summary.partly_known,
            "object",
            " with fields that only the cluster knows",
        ),
        (
            summary.warnings + report.warnings.len(),
            "warning",
            &existing,
        ),
        (report.errors.len(), "error", ""),
        (report.passed_over, "file", " without manifests passed over"),
    ];
    for (number, noun, rest) in asides.into_iter().filter(|(number, ..)| *number > 0) {
        line += &format!("; {}{rest}", count(number, noun));
    }
    if report.fails_strictly() && summary.denied == 0 {
        line += "; --strict fails on this";
    }
    line
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
