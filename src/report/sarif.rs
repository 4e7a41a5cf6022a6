//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use holdfast_core::Problem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Outcome, Report, Severity};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn log(report: &Report) -> Value {
    let policies: BTreeSet<_> = report
        .findings()
        .map(|(.., it)| &it.violation.policy)
        .collect();
    let rule = |policy| json!({"id": policy, "shortDescription": {"text": policy}});
    let results = report
        .findings()
        .map(|(outcome, severity, it)| result(outcome, severity, it));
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
                "toolExecutionNotifications": Value::from_iter(report.errors.iter().map(notification)),
            }],
            "results": Value::from_iter(results),
        }],
    })
}

fn result(outcome: &Outcome, severity: Severity, finding: &Finding) -> Value {
    let object = json!([{"fullyQualifiedName": outcome.subject.to_string(), "kind": "resource"}]);
    let location = match outcome.place_of(finding) {
        Some((line, column)) => json!({
            "physicalLocation": {
                "artifactLocation": {"uri": uri(&outcome.file)},
                "region": {"startLine": line, "startColumn": column},
            },
            "logicalLocations": object,
        }),
        None => json!({"logicalLocations": object}),
    };
    json!({
        "ruleId": finding.violation.policy,
        "level": match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        },
        "message": message(&outcome.describe(finding)),
        "locations": [location],
    })
}

fn notification(problem: &Problem) -> Value {
    json!({
        "level": "error",
        "message": message(&problem.message),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&problem.file)},
            "region": {"startLine": problem.line.unwrap_or(1)},
        }}],
    })
}

/// A viewer would turn `[text](target)` in users' text into a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn uri(file: &str) -> String {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(file, ESCAPED_IN_PATHS))
}
