//! GitHub Actions' workflow commands, which show as annotations on a pull request's lines.

use std::io::{self, Write};

use holdfast_core::printable;

use super::entry::location;
use super::finding::OWN;
use super::{Report, Severity, summary};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut entries = report.entries();
    // GitHub shows only the first ten of each level.
    entries.sort_by_key(|entry| entry.is_old());
    for problem in &report.errors {
        let (place, text) = (problem.line.map(|line| (line, None)), &problem.message);
        annotate(Severity::Error, &problem.file, place, OWN, text, out)?;
    }
    for entry in &entries {
        let place = entry.place().map(|(line, column)| (line, Some(column)));
        let (policy, text) = (&entry.finding.violation.policy, entry.describe());
        annotate(entry.severity, entry.file(), place, policy, &text, out)?;
    }
    for notice in &report.warnings {
        let (problem, text) = (&notice.problem, notice.describe());
        let place = problem.line.map(|line| (line, None));
        annotate(Severity::Warning, &problem.file, place, OWN, &text, out)?;
    }
    // The runner also obeys `##[command]`, anywhere in a line.
    writeln!(out, "{}", summary::closing(report).replace("##[", "## ["))
}

/// The text has the place too, because the job's log shows nothing else.
fn annotate(
    severity: Severity,
    file: &str,
    place: Option<(usize, Option<usize>)>,
    title: &str,
    text: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let command = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    write!(out, "::{command} file={},", property(file))?;
    if let Some((line, column)) = place {
        write!(out, "line={line},")?;
        column.map_or(Ok(()), |column| write!(out, "col={column},"))?;
    }
    let text = format!("{}: {text}", location(file, place.map(|(line, _)| line)));
    // Escaped, a line break would be a real one in the log.
    let text = message(&printable(&text));
    writeln!(out, "title={}::{text}", property(title))
}

fn message(text: &str) -> String {
    let escaped = text.replace('%', "%25");
    printable(&escaped.replace('\r', "%0D").replace('\n', "%0A")).into()
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
