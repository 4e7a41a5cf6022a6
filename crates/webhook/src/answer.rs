//! Judges one review, and leaves its trace in the logs and metrics.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use holdfast_core::{Decision, Request, Secrets, Violation};
use holdfast_policy::PolicySet;
use holdfast_policy::engine::{self, Share};
use holdfast_policy::wording::PROBE_ANSWER;
use holdfast_telemetry::Metrics;

use super::response;
use super::review::{Reader, Review};
use super::state::Snapshot;

#[derive(Clone, Copy)]
pub enum Job {
    Validate(Share),
    Mutate,
    Probe,
}

impl Job {
    /// Reads of the objects what this job needs.
    pub fn read(
        self,
        body: &[u8],
        set: &PolicySet,
        allowance: &Cell<usize>,
    ) -> serde_json::Result<Review> {
        let reader = Reader {
            projection: &|kind, group, resource| set.projection(kind, group, resource),
            allowance,
        };
        reader.read(body)
    }
}

pub fn answer(
    job: Job,
    mut review: Review,
    started: Instant,
    snapshot: &Snapshot,
    metrics: &Metrics,
) -> serde_json::Result<Vec<u8>> {
    let Snapshot { set, facts } = snapshot;
    let request = &mut review.request;
    let (route, mut decision) = match job {
        Job::Validate(share) => (
            "validate",
            fail_closed(|it| engine::validate(set, facts, request, share, it)),
        ),
        Job::Mutate => (
            "mutate",
            fail_closed(|it| engine::mutate(set, facts, request, it)),
        ),
        Job::Probe => {
            let violations = vec![Violation::new("holdfast", None, PROBE_ANSWER)];
            return response::encode(
                &review,
                &Decision {
                    violations,
                    ..Decision::default()
                },
            );
        }
    };
    conceal(set, &review.request, &mut decision);
    trace(&review, &decision, metrics);
    let response = response::encode(&review, &decision);
    let Request { kind, resource, .. } = &review.request;
    let is_guarded = set.policies_for(&kind.group, resource).next().is_some();
    metrics.request(
        route,
        if is_guarded { resource } else { "other" },
        verdict(&decision),
        started.elapsed(),
    );
    response
}

fn conceal(set: &PolicySet, request: &Request, decision: &mut Decision) {
    if decision.has_findings() && set.has_secrets(&request.kind.group, &request.resource) {
        let mut secrets = Secrets::default();
        for object in request.object.iter().chain(&request.old_object) {
            secrets.add(object, set.sensitive_paths(&request.kind, object));
        }
        secrets.conceal(decision);
    }
}

/// A bug must not let a write through, nor take the process down with it.
fn fail_closed(judge: impl FnOnce(&mut Decision)) -> Decision {
    let mut decision = Decision::default();
    if catch_unwind(AssertUnwindSafe(|| judge(&mut decision))).is_err() {
        decision.unjudged.push(Violation::new(
            "holdfast",
            None,
            "could not judge the write because of an internal error",
        ));
    }
    decision
}

fn verdict(decision: &Decision) -> &'static str {
    match (decision.allowed(), decision.violations.is_empty()) {
        (true, _) => "allowed",
        (false, true) => "error",
        (false, false) => "denied",
    }
}

/// Names policies and fields but no message, since a plain policy's message may quote a Secret.
fn trace(review: &Review, decision: &Decision, metrics: &Metrics) {
    const MOST_FIELDS: usize = 20;
    for (action, findings) in [
        ("deny", &decision.violations),
        ("warn", &decision.warnings),
        ("audit", &decision.audited),
    ] {
        findings
            .iter()
            .for_each(|it| metrics.violation(&it.policy, action));
    }
    let log = |event: &str, findings: &mut dyn Iterator<Item = &Violation>| {
        let rule = |it: &Violation| {
            it.field.as_ref().map_or_else(
                || it.policy.clone(),
                |field| format!("{}: {field}", it.policy),
            )
        };
        let request = &review.request;
        tracing::info!(
            uid = review.uid,
            user = request.user.username,
            operation = request.operation.as_str(),
            resource = request.resource,
            namespace = request.namespace,
            name = request.name,
            dry_run = request.dry_run,
            rules = findings
                .take(MOST_FIELDS)
                .map(rule)
                .collect::<Vec<_>>()
                .join(", "),
            "{event}"
        );
    };
    if !decision.allowed() {
        log(
            "denied",
            &mut decision.violations.iter().chain(&decision.unjudged),
        );
    }
    if !decision.exemptions.is_empty() {
        log(
            "exempted",
            &mut decision
                .warnings
                .iter()
                .filter(|it| decision.exemptions.contains(&it.policy)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_internal_error_denies_without_calling_the_object_invalid() {
        let decision = fail_closed(|_| panic!("a bug"));
        let review = Review {
            uid: "1".into(),
            request: Request::default(),
        };
        let answer: serde_json::Value =
            serde_json::from_slice(&response::encode(&review, &decision).unwrap()).unwrap();
        assert_eq!(answer["response"]["allowed"], false);
        assert_eq!(answer["response"]["status"]["code"], 500);
        assert_eq!(
            answer["response"]["status"]["message"],
            "holdfast: could not judge the write because of an internal error"
        );
    }
}
