//! GitHub Actions' workflow commands, which show as annotations on a pull request's lines.

use std::io::{self, Write};

use super::{Report, Severity, printable, text};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (outcome, severity, finding) in report.findings() {
        let command = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        write!(out, "::{command} ")?;
        if let Some((line, column)) = outcome.place_of(finding) {
            write!(
                out,
                "file={},line={line},col={column},",
                property(&outcome.file)
            )?;
        }
        let title = property(&finding.violation.policy);
        writeln!(
            out,
            "title={title}::{}",
            message(&outcome.describe(finding))
        )?;
    }
    for problem in &report.errors {
        write!(out, "::error file={},", property(&problem.file))?;
        if let Some(line) = problem.line {
            write!(out, "line={line},")?;
        }
        writeln!(out, "title=holdfast::{}", message(&problem.message))?;
    }
    writeln!(out, "{}", text::summary(report))
}

fn message(text: &str) -> String {
    printable(
        &text
            .replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A"),
    )
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
