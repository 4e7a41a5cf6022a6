//! Judges one review, and leaves its trace in the logs and metrics.

use std::cell::Cell;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::time::Instant;

use futures::FutureExt;
use futures::future::BoxFuture;
use holdfast_core::{Decision, FieldPath, Request, Secrets, Violation};
use holdfast_policy::doors::Door;
use holdfast_policy::engine::{self, Share};
use holdfast_policy::wording::PROBE_ANSWER;
use holdfast_policy::{PolicySet, Projection, stored};
use holdfast_telemetry::Metrics;

use super::review::{Reader, Review};
use super::state::Snapshot;
use super::turns::Turn;
use super::{Shared, doors, response};

#[derive(Clone, Copy)]
pub enum Job {
    Validate(Share),
    /// For a Namespace or a CRD.
    Cascade,
    /// For a deletion in the foreground.
    Owner,
    /// For a FieldPolicy that is applied to the cluster.
    Policy,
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
        static IDENTITY: LazyLock<Projection> = LazyLock::new(|| {
            let mut projection = Projection::default();
            projection.add_identity();
            projection.add(["metadata", "uid"]);
            projection
        });
        let reader = Reader {
            projection: &|kind, group, resource| match self {
                Self::Cascade if resource == "namespaces" => &Projection::Everything,
                Self::Policy => &Projection::Everything,
                Self::Cascade | Self::Owner => &IDENTITY,
                Self::Validate(_) | Self::Mutate | Self::Probe => {
                    set.projection(kind, group, resource)
                }
            },
            allowance,
        };
        reader.read(body)
    }

    /// The part of the judging that needs only the request.
    fn decide(self, request: &mut Request, Snapshot { set, facts, .. }: &Snapshot) -> Decision {
        fail_closed(|decision| match self {
            Self::Validate(share) => engine::validate(set, facts, request, share, decision),
            Self::Policy => vet(set, request, decision),
            Self::Mutate => engine::mutate(set, facts, request, decision),
            Self::Probe => decision
                .violations
                .push(Violation::new("holdfast", None, PROBE_ANSWER)),
            Self::Cascade | Self::Owner => {}
        })
    }

    /// The part that reads the cluster. Boxed, so that an ordinary write's future stays small.
    fn look_behind<'a>(
        self,
        request: &'a Request,
        snapshot: &'a Snapshot,
        decision: &'a mut Decision,
    ) -> Option<BoxFuture<'a, ()>> {
        Some(match self {
            Self::Validate(share) => doors::judge_stand_in(
                Door::of_kind(&request.kind)?,
                request,
                share,
                snapshot,
                decision,
            )
            .boxed(),
            Self::Cascade => doors::judge_cascade(request, false, snapshot, decision).boxed(),
            Self::Owner => doors::judge_cascade(request, true, snapshot, decision).boxed(),
            Self::Policy | Self::Mutate | Self::Probe => return None,
        })
    }
}

pub async fn answer(
    job: Job,
    mut review: Review,
    turn: Turn<'_>,
    started: Instant,
    snapshot: &Snapshot,
    Shared { metrics, turns, .. }: &Shared,
) -> serde_json::Result<Vec<u8>> {
    let mut decision = turn.run(|| turns.time(|| job.decide(&mut review.request, snapshot)));
    let route = match job {
        Job::Validate(_) => "validate",
        Job::Cascade | Job::Owner => "cascade",
        Job::Policy => "field-policy",
        Job::Mutate => "mutate",
        Job::Probe => return response::encode(&review, &decision),
    };
    let has_failed = match job.look_behind(&review.request, snapshot, &mut decision) {
        Some(looking) => {
            // What such a request holds is small, and waiting is no work.
            drop(turn);
            AssertUnwindSafe(looking).catch_unwind().await.is_err()
        }
        None => false,
    };
    decision.unjudged.extend(has_failed.then(internal_error));
    let (set, request) = (&snapshot.set, &review.request);
    conceal(set, request, &mut decision);
    trace(&review, &decision, metrics);
    let response = response::encode(&review, &decision);
    let (group, resource) = (request.resource_group_and_version().0, &request.resource);
    let is_guarded = set.policies_for(group, resource).next().is_some();
    metrics.request(
        route,
        if is_guarded { resource } else { "other" },
        verdict(&decision),
        started.elapsed(),
    );
    response
}

/// An update that leaves `spec` alone passes, so that a broken policy can lose its finalizers.
fn vet(set: &PolicySet, request: &Request, decision: &mut Decision) {
    let old_spec = request.old_object.as_ref().map(|it| &it["spec"]);
    let Some(policy) = request
        .object
        .as_ref()
        .filter(|it| Some(&it["spec"]) != old_spec)
    else {
        return;
    };
    let finding = |field: &str, cause: &str| {
        Violation::new("holdfast", Some(FieldPath::of_fields(&[field])), cause)
    };
    decision
        .violations
        .extend(stored::faults(policy).iter().map(|fault| {
            let named = fault
                .message
                .split_once(": ")
                .filter(|(field, _)| !field.contains(' '));
            let (field, cause) = named.unwrap_or(("spec", &fault.message));
            finding(field, cause)
        }));
    if stored::clashes(set, &request.name) {
        let cause = "a policy from holdfast's files or packs has this name, so this one will not be enforced";
        decision.warnings.push(finding("metadata.name", cause));
    }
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
        decision.unjudged.push(internal_error());
    }
    decision
}

fn internal_error() -> Violation {
    let message = "could not judge the write because of an internal error";
    Violation::new("holdfast", None, message)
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
        let mut rules = String::with_capacity(128);
        for (index, finding) in findings.take(MOST_FIELDS).enumerate() {
            rules.extend([if index == 0 { "" } else { ", " }, &finding.policy]);
            if let Some(field) = &finding.field {
                // Writing to memory does not fail.
                let _ = write!(rules, ": {field}");
            }
        }
        let request = &review.request;
        tracing::info!(
            message = event,
            uid = review.uid,
            user = request.user.username,
            operation = request.operation.as_str(),
            resource = request.resource,
            namespace = request.namespace,
            name = request.name,
            dry_run = request.dry_run,
            rules,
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
