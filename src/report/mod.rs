//! What a run found, and its five formats. The formats only render.

mod finding;
mod github;
mod junit;
mod outcome;
mod progress;
mod sarif;
mod secrets;
mod snippet;
mod text;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use serde::Serialize;

pub use finding::{Finding, Severity};
pub use outcome::{Outcome, Subject, Verdict};
pub use progress::Progress;
pub use secrets::Secrets;
pub use text::{count, one_line, printable, write_problem};

use holdfast_core::Problem;

/// The exit status for "could not judge" and for every failure of holdfast itself.
pub const FAILED: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Github,
}

#[derive(Default, Serialize)]
pub struct Report {
    results: Vec<Outcome>,
    pub errors: Vec<Problem>,
    summary: Summary,
    /// Files in a folder that are no manifests.
    #[serde(skip)]
    pub passed_over: usize,
    #[serde(skip)]
    strict: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    allowed: usize,
    denied: usize,
    unchecked: usize,
    #[serde(skip)]
    unjudged: usize,
    #[serde(skip)]
    warnings: usize,
}

impl Summary {
    fn objects(&self) -> usize {
        self.allowed + self.denied + self.unchecked + self.unjudged
    }
}

impl Report {
    pub fn add(&mut self, mut outcome: Outcome) {
        self.tally(&outcome);
        self.errors.append(&mut outcome.errors);
        self.results.push(outcome);
    }

    /// Counts an object without listing it.
    pub fn tally(&mut self, outcome: &Outcome) {
        let summary = &mut self.summary;
        summary.warnings += outcome.warnings.len();
        *match outcome.verdict {
            Verdict::Allowed => &mut summary.allowed,
            Verdict::Denied => &mut summary.denied,
            Verdict::Unchecked => &mut summary.unchecked,
            Verdict::Unjudged => &mut summary.unjudged,
        } += 1;
    }

    /// Writes the report to standard output and gives the exit status.
    pub fn print(mut self, format: Format, strict: bool) -> anyhow::Result<ExitCode> {
        self.strict = strict;
        self.errors.sort();
        self.errors.dedup();
        to_stdout(|out| match format {
            Format::Text => to_terminal(out, |out| text::write(&self, out)),
            Format::Json => write_json(&self, out),
            Format::Sarif => write_json(&sarif::log(&self), out),
            Format::Junit => junit::write(&self, out),
            Format::Github => github::write(&self, out),
        })?;
        let has_summary_line = matches!(format, Format::Text | Format::Github);
        if self.summary.objects() == 0 && !has_summary_line {
            aside(&text::summary(&self));
        }
        let status = self.status();
        // The process ends next, and freeing 100,000 results would only delay that.
        std::mem::forget(self);
        Ok(ExitCode::from(status))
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
        self.strict && (summary.warnings + summary.unchecked > 0 || summary.objects() == 0)
    }

    /// Every finding with its object, in the order of the files.
    fn findings(&self) -> impl Iterator<Item = (&Outcome, Severity, &Finding)> {
        self.results.iter().flat_map(|outcome| {
            let findings = outcome.findings(self.strict);
            findings.map(move |(severity, finding)| (outcome, severity, finding))
        })
    }
}

pub fn print(text: &str) -> anyhow::Result<ExitCode> {
    to_stdout(|out| out.write_all(text.as_bytes())).map(|()| ExitCode::SUCCESS)
}

/// Says why a command failed. Its lines stay lines, so users' text in it must be escaped already.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    format!("error: {error:#}").split('\n').for_each(aside);
    ExitCode::from(FAILED)
}

/// A line beside the report. A closed standard error must not change the verdict.
pub fn aside(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// A reader that has seen enough, such as `head`, is no failure and changes no exit status.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}

/// Keeps the text's colours only if standard output and `NO_COLOR` want them.
pub fn to_terminal(
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut text =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    write(&mut text)?;
    out.write_all(&text.into_inner())
}

fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde writes a few bytes at a time, which is slow through `dyn`.
    let mut out = BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}
