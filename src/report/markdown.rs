//! A pull request's comment or a job's summary: the verdict, what is destroyed, the findings.

use std::io::{self, Write};

use holdfast_core::{Problem, printable};

use super::entry::{Entry, location};
use super::{Report, Severity, count, summary};

/// Five lists of this size and the rest fit the 65,536 characters of a comment on GitHub.
const BYTES_PER_LIST: usize = 10_000;
const MOST_ITEMS: usize = 25;
const LONGEST_SPAN: usize = 600;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "### holdfast: {}\n", verdict(report))?;
    writeln!(out, "{}.", summary::line(report))?;

    let losses = report.losses().into_iter().map(|(loss, outcome)| {
        let emphasis = if loss.spares_data { "" } else { "**" };
        let root = outcome
            .rendered_by()
            .map(|root| format!(", through {}", code(root)));
        let object = code(&outcome.subject.to_string());
        format!(
            "{object}: {emphasis}{loss}{emphasis}{}",
            root.unwrap_or_default()
        )
    });
    section("Destroyed", losses.collect(), out)?;

    let entries = report.entries();
    let listed = |keep: fn(&Entry) -> bool| entries.iter().filter(move |it| keep(it)).map(item);
    let notices = |existing| {
        let notices = report
            .warnings
            .iter()
            .filter(move |it| it.existing == existing);
        notices.map(|it| problem(&it.problem))
    };
    section(
        "Denied",
        listed(|it| it.severity == Severity::Error).collect(),
        out,
    )?;
    section(
        "Not judged",
        report.errors.iter().map(problem).collect(),
        out,
    )?;
    let warnings = listed(|it| it.severity != Severity::Error && !it.is_old());
    section("Warnings", warnings.chain(notices(false)).collect(), out)?;

    let old: Vec<_> = listed(|it| it.is_old()).chain(notices(true)).collect();
    if !old.is_empty() {
        let title = count(old.len(), "finding");
        writeln!(
            out,
            "\n<details><summary>{title} that the base has too</summary>"
        )?;
        list(old, out)?;
        writeln!(out, "\n</details>")?;
    }
    if !report.unchecked_kinds.is_empty() {
        let kinds = summary::kinds(&report.unchecked_kinds, code);
        writeln!(
            out,
            "\nUnchecked kinds: {kinds}. {}",
            summary::HOW_TO_GIVE_CRDS
        )?;
    }
    Ok(())
}

fn verdict(report: &Report) -> String {
    let (summary, losses) = (&report.summary, report.losses());
    let verdict = match () {
        () if summary.denied > 0 => {
            format!(
                "❌ the cluster would refuse {}",
                count(summary.denied, "object")
            )
        }
        () if !report.errors.is_empty() => "❓ not everything could be judged".into(),
        () if report.fails_strictly() => "❌ `--strict` fails".into(),
        () if summary.allowed == 0 => "❔ nothing was checked".into(),
        () if losses.iter().any(|(loss, _)| !loss.spares_data) => "⚠️ nothing is refused".into(),
        () => "✅ nothing is refused".into(),
    };
    match losses.iter().filter(|(loss, _)| !loss.spares_data).count() {
        0 => verdict,
        objects => format!(
            "{verdict}; the data of {} is at stake",
            count(objects, "object")
        ),
    }
}

fn section(title: &str, items: Vec<String>, out: &mut dyn Write) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n#### {title}")?;
    list(items, out)
}

fn list(items: Vec<String>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out)?;
    let mut bytes = 0;
    for (position, item) in items.iter().enumerate() {
        bytes += item.len();
        if position == MOST_ITEMS || bytes > BYTES_PER_LIST {
            return writeln!(out, "- and {} more", items.len() - position);
        }
        writeln!(out, "- {item}")?;
    }
    Ok(())
}

fn item(entry: &Entry) -> String {
    let (outcome, violation) = (entry.outcome, &entry.finding.violation);
    let mut item = format!(
        "{} at {}",
        code(&outcome.subject.to_string()),
        code(&entry.location())
    );
    item.extend(
        outcome
            .rendered_by()
            .map(|root| format!(", through {}", code(root))),
    );
    item.extend(entry.also_through(code).map(|it| format!(", {it}")));
    format!("{item}<br>{}", code(&violation.line()))
}

fn problem(problem: &Problem) -> String {
    let place = code(&location(&problem.file, problem.line));
    format!("{place}<br>{}", code(&problem.message))
}

/// Only in a code span does users' text make no link, mention, image or HTML.
fn code(text: &str) -> String {
    let text = printable(text);
    let kept = &text[..text.floor_char_boundary(LONGEST_SPAN)];
    let cut = if kept.len() < text.len() { "…" } else { "" };
    let longest_run = kept.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 || kept.is_empty() {
        " "
    } else {
        ""
    };
    [&fence, pad, kept, cut, pad, &fence].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_leave_its_code_span() {
        assert_eq!(super::code("@team <b>"), "`@team <b>`");
        assert_eq!(super::code("a`` [x](y)\n# `"), "``` a`` [x](y)\\n# ` ```");
    }
}
