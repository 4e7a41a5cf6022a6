//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use holdfast_core::Problem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Entry, Report, Severity};

/// For what has no line, such as a live object: GitHub refuses a whole log if one result has no place.
const START: (usize, usize) = (1, 1);

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn log(report: &Report) -> Value {
    let entries = report.entries();
    let policies: BTreeSet<_> = entries
        .iter()
        .map(|it| &it.finding.violation.policy)
        .collect();
    let rule = |policy| json!({"id": policy, "shortDescription": {"text": policy}});
    let errors = report
        .errors
        .iter()
        .map(|it| notification("error", it, &it.message));
    let warnings = report.warnings.iter();
    let warnings = warnings.map(|it| notification("warning", &it.problem, &it.describe()));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "holdfast",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(policies.into_iter().map(rule)),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": report.errors.is_empty(),
                "toolExecutionNotifications": Value::from_iter(errors.chain(warnings)),
            }],
            "results": Value::from_iter(entries.iter().map(result)),
        }],
    })
}

fn result(entry: &Entry) -> Value {
    let (policy, text) = (&entry.finding.violation.policy, entry.describe());
    let mut location = location(entry.file(), entry.place().unwrap_or(START));
    location["logicalLocations"] =
        json!([{"fullyQualifiedName": entry.outcome.subject.to_string(), "kind": "resource"}]);
    let mut result = json!({
        "ruleId": policy,
        "level": match entry.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        },
        "message": message(&text),
        "locations": [location],
    });
    if entry.finding.existing {
        result["baselineState"] = "unchanged".into();
    }
    result
}

fn notification(level: &str, problem: &Problem, text: &str) -> Value {
    let place = problem.line.map_or(START, |line| (line, 1));
    json!({"level": level, "message": message(text), "locations": [location(&problem.file, place)]})
}

fn location(file: &str, (line, column): (usize, usize)) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(file)},
        "region": {"startLine": line.max(1), "startColumn": column.max(1)},
    }})
}

/// A viewer would turn `[text](target)` in users' text into a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn uri(file: &str) -> String {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(file, ESCAPED_IN_PATHS))
}
