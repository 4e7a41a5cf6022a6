//! What a run found, and its formats. The formats only render.

mod entry;
mod finding;
mod github;
mod judgement;
mod junit;
mod markdown;
mod outcome;
mod policy_report;
mod progress;
mod sarif;
mod snippet;
mod streams;
mod summary;
mod text;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use holdfast_core::Problem;
use serde::Serialize;

pub use finding::{Finding, Severity};
pub use judgement::{Judgement, Origin};
pub use outcome::{Fate, Loss, Outcome, PLAIN_ROOT, Subject, Verdict};
pub use progress::Progress;
pub use streams::{aside, fail, one_line, print, to_stdout, to_terminal};
pub use summary::count;
pub use text::write_problem;

use entry::{Entry, Notice};
use summary::Summary;

/// The exit status for "could not judge" and for every failure of holdfast itself.
pub const FAILED: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Junit,
    Github,
    Policyreport,
}

/// Where a report goes, and what fails it.
pub struct Delivery {
    /// Of standard output.
    pub format: Format,
    pub files: Vec<(Format, PathBuf)>,
    pub strict: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    results: Vec<Outcome>,
    pub errors: Vec<Problem>,
    warnings: Vec<Notice>,
    /// How many objects of each `Kind.group` went unchecked for want of its CRD.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unchecked_kinds: BTreeMap<String, usize>,
    pub summary: Summary,
    /// The names of the roots that were checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    /// The names of the CRDs among the manifests.
    #[serde(skip)]
    pub crds: Vec<String>,
    /// Files in a folder that are no manifests.
    #[serde(skip)]
    pub passed_over: usize,
    /// For each namespace, the objects that were allowed without a warning.
    #[serde(skip)]
    passed: BTreeMap<String, usize>,
    #[serde(skip)]
    strict: bool,
}

impl Report {
    pub fn add(&mut self, outcome: Outcome) {
        self.note(&outcome);
        self.results.push(outcome);
    }

    pub fn add_all(&mut self, mut outcomes: Vec<Outcome>) {
        outcomes.iter().for_each(|it| self.note(it));
        // Usually there are none yet, and then nothing is copied.
        outcomes.splice(..0, self.results.drain(..));
        self.results = outcomes;
    }

    fn note(&mut self, outcome: &Outcome) {
        self.tally(outcome);
        self.errors.extend(outcome.errors.iter().cloned());
    }

    /// Counts an object without listing it.
    pub fn tally(&mut self, outcome: &Outcome) {
        self.summary.add(outcome);
        if let Some(kind) = summary::unchecked_kind(outcome) {
            *self.unchecked_kinds.entry(kind).or_default() += 1;
        }
        if outcome.verdict == Verdict::Allowed && outcome.warnings.is_empty() {
            let namespace = &outcome.subject.namespace;
            match self.passed.get_mut(namespace) {
                Some(passed) => *passed += 1,
                None => drop(self.passed.insert(namespace.clone(), 1)),
            }
        }
    }

    /// About a whole file or root. It is `existing` if the base has it too.
    pub fn warn(&mut self, problem: Problem, existing: bool) {
        self.warnings.push(Notice { problem, existing });
    }

    /// Writes the report and gives the exit status.
    pub fn deliver(mut self, delivery: Delivery) -> anyhow::Result<ExitCode> {
        let format = delivery.format;
        self.strict = delivery.strict;
        self.errors.sort();
        self.errors.dedup();
        self.warnings.sort();
        self.warnings.dedup();
        to_stdout(|out| match format {
            Format::Text => to_terminal(out, |out| self.write(format, out)),
            _ => self.write(format, out),
        })?;
        for (format, path) in &delivery.files {
            streams::to_file(path, |out| match format {
                Format::Text => self.write(*format, &mut anstream::StripStream::new(out)),
                _ => self.write(*format, out),
            })?;
        }
        if format == Format::Policyreport {
            (self.errors.iter()).for_each(|problem| aside(&format!("error: {problem}")));
        }
        let has_summary_line = matches!(format, Format::Text | Format::Markdown | Format::Github);
        if self.summary.objects() == 0 && !has_summary_line {
            aside(&summary::line(&self));
        }
        let status = self.status();
        // The process ends next, and freeing 100,000 results would only delay that.
        std::mem::forget(self);
        Ok(ExitCode::from(status))
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Json => write_json(self, out),
            Format::Markdown => markdown::write(self, out),
            Format::Sarif => write_json(&sarif::log(self), out),
            Format::Junit => junit::write(self, out),
            Format::Github => github::write(self, out),
            Format::Policyreport => policy_report::write(self, out),
        }
    }

    fn status(&self) -> u8 {
        if self.errors.is_empty() {
            u8::from(self.summary.denied > 0 || self.fails_strictly())
        } else {
            FAILED
        }
    }

    fn fails_strictly(&self) -> bool {
        let summary = &self.summary;
        let doubts = summary.warnings + summary.unchecked + self.warnings.len();
        self.strict && (doubts > 0 || summary.objects() == 0)
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        entry::entries(&self.results, self.strict)
    }

    /// What the change deletes or recreates, the worst first.
    fn losses(&self) -> Vec<(Loss, &Outcome)> {
        let lost = self.results.iter().filter_map(|it| Some((it.loss?, it)));
        let mut losses: Vec<_> = lost.collect();
        losses.sort_by_key(|(loss, _)| *loss);
        losses
    }
}

fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde writes a few bytes at a time, which is slow through `dyn`.
    let mut out = BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}
