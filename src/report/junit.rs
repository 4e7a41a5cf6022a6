//! JUnit XML: a suite for each file, and a case for each object and each error.

use std::collections::BTreeMap;
use std::io::{self, Write};

use holdfast_core::Problem;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Outcome, Report, Severity, Verdict};

/// XML has no way to hold most control characters.
fn printable(text: &str) -> String {
    holdfast_core::printable(text).into()
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut files: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    // An object that was not judged has its errors for cases.
    for outcome in report
        .results
        .iter()
        .filter(|it| it.verdict != Verdict::Unjudged)
    {
        let cases = files.entry(&outcome.file).or_default();
        cases.push(case(outcome, report.strict));
    }
    for problem in &report.errors {
        let status = TestCaseStatus::non_success(NonSuccessKind::Error);
        let cases = files.entry(&problem.file).or_default();
        cases.push(problem_case(problem, &problem.message, status));
    }
    for notice in &report.warnings {
        let status = if report.strict {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        } else {
            TestCaseStatus::skipped()
        };
        let cases = files.entry(&notice.problem.file).or_default();
        cases.push(problem_case(&notice.problem, &notice.describe(), status));
    }
    let mut junit = quick_junit::Report::new("holdfast");
    for (file, cases) in files {
        let mut suite = TestSuite::new(printable(file));
        for mut case in cases {
            case.set_classname(printable(file));
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    out.write_all(junit.to_string().map_err(io::Error::other)?.as_bytes())
}

fn problem_case(problem: &Problem, message: &str, mut status: TestCaseStatus) -> TestCase {
    status.set_message(printable(message));
    status.set_description(problem.to_string());
    let name = problem.line.map(|line| format!("line {line}"));
    TestCase::new(name.unwrap_or("file".into()), status)
}

fn case(outcome: &Outcome, strict: bool) -> TestCase {
    let (mut failures, mut notes, mut headline) = (Vec::new(), Vec::new(), None);
    for (severity, finding) in outcome.findings(strict) {
        let (file, place) = (outcome.file_of(finding), outcome.place_of(finding));
        let place = place.map(|(line, column)| format!("{file}:{line}:{column}: "));
        let (cause, policy) = (finding.violation.line(), &finding.violation.policy);
        let line = printable(&format!("{}{cause} [{policy}]", place.unwrap_or_default()));
        if severity == Severity::Error || (strict && severity == Severity::Warning) {
            headline.get_or_insert(cause);
            failures.push(line);
        } else {
            notes.push(line);
        }
    }
    let (mut status, message) = match (headline, outcome.verdict) {
        (Some(headline), _) => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            headline,
        ),
        (None, Verdict::Unchecked) => (TestCaseStatus::skipped(), "no rule covers it".into()),
        (None, Verdict::Unwritten) => (TestCaseStatus::skipped(), "it is not written".into()),
        (None, _) => (TestCaseStatus::success(), String::new()),
    };
    status.set_message(printable(&message));
    status.set_description(failures.join("\n"));
    let mut case = TestCase::new(printable(&outcome.title()), status);
    if !notes.is_empty() {
        case.set_system_out(notes.join("\n"));
    }
    case
}
