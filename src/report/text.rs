//! The format for people, after a compiler's.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use holdfast_core::{Problem, printable};

use super::entry::{Entry, location};
use super::{Report, Severity, summary};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // What the base has too takes a line each, and comes first, so that it buries nothing.
    let (old, new): (Vec<_>, Vec<_>) =
        (report.entries().into_iter()).partition(|it| it.finding.existing);
    let (old_notices, notices): (Vec<_>, Vec<_>) =
        report.warnings.iter().partition(|it| it.existing);
    let old = old.iter().map(|it| (it.location(), it.describe()));
    let old_notices =
        (old_notices.iter()).map(|it| (location(&it.problem.file, it.problem.line), it.describe()));
    let mut old = old.chain(old_notices).peekable();
    let gap = if old.peek().is_some() { "\n" } else { "" };
    for (place, text) in old {
        writeln!(out, "warning: {}: {}", printable(&place), printable(&text))?;
    }
    write!(out, "{gap}")?;

    for entry in &new {
        render(diagnostic(entry), out)?;
    }
    for notice in notices {
        write_problem(Severity::Warning, &notice.problem, out)?;
    }
    for problem in &report.errors {
        write_problem(Severity::Error, problem, out)?;
    }
    writeln!(out, "{}", summary::closing(report))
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

fn diagnostic<'a>(entry: &Entry<'a>) -> Group<'a> {
    let shown = |text: &str| printable(text).into_owned();
    let (outcome, finding) = (entry.outcome, entry.finding);
    let violation = &finding.violation;
    let title = match &violation.field {
        Some(field) if !field.0.is_empty() => format!("{field}: {}", violation.message),
        _ => violation.message.clone(),
    };
    let title = level(entry.severity).primary_title(shown(&title));
    let mut group = Group::with_title(title.id(shown(&violation.policy)));
    let mut values = violation.values.as_deref().map(shown);
    let mut object = outcome.title();
    if let Some((line, column)) = entry.place() {
        let path = shown(entry.file());
        if let Some(operation) = outcome.operation {
            object = format!("{} of {object}", operation.as_str());
        }
        // The renderer replaces most of what a terminal obeys, but not all.
        let is_harmless = |text: &str| text.split('\t').all(|part| printable(part) == part);
        group = match finding.snippet.as_ref().filter(|it| is_harmless(&it.text)) {
            Some(snippet) => {
                let underline = AnnotationKind::Primary.span(snippet.underline.clone());
                let source = Snippet::source(&snippet.text).path(path).line_start(line);
                group.element(source.annotation(underline.label(values.take())))
            }
            None => group.element(Origin::path(path).line(line).char_column(column)),
        };
    }
    let about = [object]
        .into_iter()
        .chain(entry.also_through(str::to_owned));
    let notes = values.into_iter().chain(about.map(|it| shown(&it)));
    let hint = violation.hint.as_deref().map(shown);
    group
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .elements(hint.map(|hint| Level::HELP.with_name("hint").message(hint)))
}
