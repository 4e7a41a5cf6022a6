//! The format for people, after a compiler's.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use holdfast_core::Problem;

use super::{Finding, Outcome, Report, Severity};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (outcome, severity, finding) in report.findings() {
        render(diagnostic(outcome, severity, finding), out)?;
    }
    for problem in &report.errors {
        write_problem(Severity::Error, problem, out)?;
    }
    writeln!(out, "{}", summary(report))
}

pub fn write_problem(severity: Severity, problem: &Problem, out: &mut dyn Write) -> io::Result<()> {
    let mut origin = Origin::path(printable(&problem.file));
    if let Some(line) = problem.line {
        origin = origin.line(line);
    }
    let title = level(severity).primary_title(printable(&problem.message));
    render(title.element(origin), out)
}

fn render(group: Group, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n", Renderer::styled().render(&[group]))
}

fn level(severity: Severity) -> Level<'static> {
    match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE.with_name("audit"),
    }
}

fn diagnostic<'a>(outcome: &Outcome, severity: Severity, finding: &'a Finding) -> Group<'a> {
    let violation = &finding.violation;
    let title = match &violation.field {
        Some(field) if !field.0.is_empty() => format!("{field}: {}", violation.message),
        _ => violation.message.clone(),
    };
    let title = level(severity).primary_title(printable(&title));
    let mut group = Group::with_title(title.id(printable(&violation.policy)));
    let mut values = violation.values.as_deref().map(printable);
    let mut object = outcome.subject.to_string();
    if let Some((line, column)) = outcome.place_of(finding) {
        let path = printable(&outcome.file);
        object = format!("{} of {object}", outcome.operation.as_str());
        group = match &finding.snippet {
            Some(snippet) => {
                let underline = AnnotationKind::Primary.span(snippet.underline.clone());
                let source = Snippet::source(&snippet.text).path(path).line_start(line);
                group.element(source.annotation(underline.label(values.take())))
            }
            None => group.element(Origin::path(path).line(line).char_column(column)),
        };
    }
    let notes = values.into_iter().chain([printable(&object)]);
    let hint = violation.hint.as_deref().map(printable);
    group
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .elements(hint.map(|hint| Level::HELP.with_name("hint").message(hint)))
}

pub fn summary(report: &Report) -> String {
    let summary = &report.summary;
    let mut line = match summary.objects() {
        0 if report.errors.is_empty() => "Nothing was checked: no objects were found".to_owned(),
        0 => "Nothing was checked".to_owned(),
        objects => {
            let (allowed, denied) = (summary.allowed, summary.denied);
            format!(
                "{}: {allowed} allowed, {denied} denied",
                count(objects, "object")
            )
        }
    };
    let others = [
        (
            summary.unchecked,
            "unchecked (no rule or schema covers the kind)",
        ),
        (summary.unjudged, "not judged"),
    ];
    for (number, what) in others.into_iter().filter(|(number, _)| *number > 0) {
        line += &format!(", {number} {what}");
    }
    let asides = [
        (summary.warnings, "warning", ""),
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

/// Users' text must not move the cursor, or start a line that a CI runner would obey.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
