//! `holdfast test`.

use crate::support::{DATABASES, Sandbox, repository};

/// The first case stands on line 7.
fn with_cases(cases: &[&str]) -> Sandbox {
    let head = "\
apiVersion: holdfast.dev/v1alpha1
kind: PolicyTest
metadata: {name: databases}
spec:
  base: {apiVersion: example.com/v1, kind: Database, metadata: {name: a}, spec: {engine: x}}
  cases:
";
    let cases: String = cases
        .iter()
        .map(|case| format!("    - {{name: case, {case}}}\n"))
        .collect();
    let sandbox = Sandbox::new();
    sandbox.write("policy.test.yaml", head.to_owned() + &cases);
    sandbox
}

const FIXED: &str =
    "old: {}, new: {spec: {engine: z}}, verdict: Denied, message: engine is immutable";

#[test]
fn passing_cases_cover_the_rules_that_they_trip() {
    let sandbox = with_cases(&[FIXED, "new: {}, verdict: Allowed, warnings: []"]);
    let done = sandbox
        .holdfast(&["test"])
        .exits(0)
        .says("2 cases: 2 passed, 0 failed; 1 of 3 rules covered");
    done.says("no case covers the rule on status.id of databases\n--> policy.yaml:10")
        .says("no case covers the deletion guard");
    sandbox
        .holdfast(&["test", "--strict", "policy.test.yaml"])
        .exits(1);

    let sandbox = with_cases(&[
        FIXED,
        "old: {}, verdict: Denied, message: allow-delete",
        "old: {status: {id: 1}}, new: {}, subresource: status, verdict: Denied, message: removed, field: status.id",
        "old: {}, new: {spec: {engine: z}}, user: {groups: [break-glass]}, verdict: Allowed, warnings: [immutable]",
        "new: {kind: Cache}, verdict: Unmatched",
    ]);
    sandbox
        .holdfast(&["test", "--strict", "--policies", "."])
        .exits(0)
        .says("3 of 3 rules covered");
}

#[test]
fn a_default_is_covered_when_it_fills_its_field() {
    let sandbox =
        with_cases(&["new: {}, verdict: Allowed, admitted: {spec: {tier: gold, other: null}}"]);
    sandbox.write(
        "policy.yaml",
        DATABASES.to_owned() + "    - {path: spec.tier, default: \"'gold'\"}\n",
    );
    sandbox
        .holdfast(&["test"])
        .exits(0)
        .says("1 of 4 rules covered");
}

#[test]
fn a_case_fails_with_its_line_and_cause() {
    for (case, cause) in [
        (
            "new: {}, verdict: Denied, message: required",
            "expected Denied, but it is allowed",
        ),
        (
            "new: {spec: null}, verdict: Allowed",
            "expected Allowed, but it is denied: spec.engine",
        ),
        (
            "new: {spec: null}, verdict: Denied, message: immutable",
            "denied, but for another reason",
        ),
        (
            "new: {spec: null}, verdict: Denied, message: required, field: spec",
            "for another reason",
        ),
        (
            "new: {kind: Databse}, verdict: Allowed",
            "no policy matched it",
        ),
        (
            "new: {apiVersion: v1, kind: Namespace, spec: null}, verdict: Allowed",
            "no policy matched it",
        ),
        ("new: {}, verdict: Unmatched", "but a policy applies"),
        (
            "new: {}, verdict: Allowed, warnings: [old]",
            "expected the warning \"old\"",
        ),
        (
            "old: {}, user: {groups: [break-glass]}, verdict: Allowed, warnings: []",
            "expected no warning",
        ),
        (
            "new: {}, verdict: Allowed, admitted: {spec: {engine: z}}",
            "spec.engine is \"x\"",
        ),
    ] {
        with_cases(&[case])
            .holdfast(&["test"])
            .exits(1)
            .says(cause)
            .says("policy.test.yaml:7");
    }
}

#[test]
fn a_case_that_could_pass_by_accident_is_an_error() {
    for (case, cause) in [
        (
            "new: {spec: null}, verdict: Denied",
            "Denied needs a `message`",
        ),
        (
            "new: {}, verdict: Allowed, mesage: a",
            "unknown field `mesage`",
        ),
        (
            "new: {}, verdict: Denied, verdict: Allowed",
            "duplicate key",
        ),
        ("verdict: Allowed", "needs `old`, `new` or both"),
    ] {
        with_cases(&[case]).holdfast(&["test"]).exits(2).says(cause);
    }
    Sandbox::new()
        .holdfast(&["test"])
        .exits(2)
        .says("No case was run");
}

#[test]
fn every_pack_passes_its_own_cases() {
    let packs = repository("policies");
    Sandbox::new()
        .holdfast(&["test", packs.to_str().unwrap()])
        .exits(0)
        .says(" 0 failed");
}
