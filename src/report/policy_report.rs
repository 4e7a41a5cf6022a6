//! The reports of Kubernetes' Policy working group, which Policy Reporter reads.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use holdfast_core::FieldPath;
use serde_json::{Value, json};

use super::finding::OWN;
use super::{Outcome, Report, Severity, Verdict};

/// With [`LONGEST_MESSAGE`], it keeps a report within the 1.5 MiB that etcd stores.
const RESULTS_PER_REPORT: usize = 500;
const LONGEST_MESSAGE: usize = 1024;

/// A namespace without findings gets a report too, which replaces one from before they were mended.
pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let namespaces = report.passed.keys().map(|it| (it.as_str(), Vec::new()));
    let mut namespaces: BTreeMap<_, _> = namespaces.collect();
    for outcome in &report.results {
        let results = namespaces.entry(&outcome.subject.namespace).or_default();
        results.extend(results_of(outcome, now.as_secs()));
    }
    let mut reports = Vec::new();
    for (namespace, results) in namespaces {
        let mut parts = results.chunks(RESULTS_PER_REPORT);
        let passed = report.passed.get(namespace).copied().unwrap_or(0);
        reports.push(one(
            namespace,
            OWN,
            parts.next().unwrap_or_default(),
            passed,
        ));
        let rest = (2..).zip(parts);
        reports.extend(rest.map(|(n, part)| one(namespace, &format!("{OWN}-{n}"), part, 0)));
    }
    out.write_all(holdfast_yaml::to_yaml(&reports).as_bytes())
}

fn one(namespace: &str, name: &str, results: &[Value], passed: usize) -> Value {
    let count = |result: &str| results.iter().filter(|it| it["result"] == result).count();
    let mut report = json!({
        "apiVersion": "wgpolicyk8s.io/v1alpha2",
        "kind": if namespace.is_empty() { "ClusterPolicyReport" } else { "PolicyReport" },
        "metadata": {"name": name, "labels": {"app.kubernetes.io/managed-by": "holdfast-audit"}},
        "summary": {
            "pass": passed, "fail": count("fail"), "warn": count("warn"), "error": count("error"), "skip": 0,
        },
        "results": results,
    });
    if !namespace.is_empty() {
        report["metadata"]["namespace"] = namespace.into();
    }
    report
}

fn results_of(outcome: &Outcome, seconds: u64) -> Vec<Value> {
    let result = |result: &str, policy: &str, field: Option<&FieldPath>, message: &str| {
        let mut result = json!({
            "source": OWN,
            "policy": policy,
            "result": result,
            "scored": true,
            "message": message[..message.floor_char_boundary(LONGEST_MESSAGE)],
            "resources": [outcome.subject],
            "timestamp": {"seconds": seconds, "nanos": 0},
        });
        if let Some(field) = field {
            result["rule"] = field.to_string().into();
        }
        result
    };
    let findings = outcome.findings(false).map(|(severity, finding)| {
        let violation = &finding.violation;
        let word = if severity == Severity::Error {
            "fail"
        } else {
            "warn"
        };
        result(
            word,
            &violation.policy,
            violation.field.as_ref(),
            &violation.line(),
        )
    });
    let unjudged = (outcome.verdict == Verdict::Unjudged).then(|| {
        let causes: Vec<_> = outcome
            .errors
            .iter()
            .map(|it| it.message.as_str())
            .collect();
        result("error", OWN, None, &causes.join("; "))
    });
    findings.chain(unjudged).collect()
}
