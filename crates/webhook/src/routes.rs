//! The webhook's HTTP routes.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use holdfast_policy::doors::{CASCADE_PATH, OWNER_PATH};
use holdfast_policy::engine::{POLICY_PATH, Share};
use holdfast_policy::stored::InForce;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode, Version};

use super::Shared;
use super::answer::{Job, answer};
use super::body::Refusal;
use super::projected::MAX_PARSED_BYTES;
use super::turns::Turn;

/// Up to here, judging a review costs less than handing it to another thread would save.
const LIGHT_BODY_BYTES: usize = 512 << 10;
const LIGHT_PARSED_BYTES: usize = 256 << 10;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

type Response = hyper::Response<Full<Bytes>>;

fn job_at(path: &str) -> Option<Job> {
    Some(match path {
        _ if path == Share::Everything.path() => Job::Validate(Share::Everything),
        _ if path == Share::BesideVaps.path() => Job::Validate(Share::BesideVaps),
        CASCADE_PATH => Job::Cascade,
        OWNER_PATH => Job::Owner,
        POLICY_PATH => Job::Policy,
        "/mutate" => Job::Mutate,
        "/probe" => Job::Probe,
        _ => return None,
    })
}

pub async fn handle(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<Response, Infallible> {
    let (path, version) = (request.uri().path(), request.version());
    let mut response = match (request.method(), job_at(path)) {
        (&Method::POST, Some(job)) => match judge(job, &shared, request.into_body()).await {
            Ok(review) => respond(StatusCode::OK, JSON, review),
            Err(refusal) => {
                shared.metrics.refusal(refusal.reason);
                respond(refusal.status, TEXT, refusal.cause + "\n")
            }
        },
        (_, Some(_)) => respond(StatusCode::METHOD_NOT_ALLOWED, TEXT, ""),
        (_, None) => page(path, &shared).unwrap_or_else(|status| respond(status, TEXT, "")),
    };
    // Moves busy clients to other replicas between two requests, where closing can't lose one.
    if version < Version::HTTP_2 && shared.leaving.is_cancelled() {
        let close = HeaderValue::from_static("close");
        response.headers_mut().insert(header::CONNECTION, close);
    }
    Ok(response)
}

fn respond(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let kind = HeaderValue::from_static(kind);
    response.headers_mut().insert(header::CONTENT_TYPE, kind);
    response
}

fn page(path: &str, shared: &Shared) -> Result<Response, StatusCode> {
    match (path, shared.snapshot.load_full()) {
        ("/readyz", _) if shared.ready.load(Ordering::Relaxed) => {
            Ok(respond(StatusCode::OK, TEXT, ""))
        }
        ("/policies", Some(snapshot)) => {
            serde_json::to_vec(&InForce::of(&snapshot.set, &snapshot.facts))
                .map(|json| respond(StatusCode::OK, JSON, json))
                .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        }
        ("/readyz" | "/policies", _) => Err(StatusCode::SERVICE_UNAVAILABLE),
        _ => Err(StatusCode::NOT_FOUND),
    }
}

async fn judge(job: Job, shared: &Shared, body: Incoming) -> Result<Vec<u8>, Refusal> {
    let body = shared
        .buffers
        .read(body, shared.limits.read_timeout())
        .await?;
    let started = Instant::now();
    let snapshot = shared.snapshot.load_full().ok_or_else(|| {
        let cause = "the facts have not synced yet";
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", cause)
    })?;
    let read = |allowance: &Cell<usize>| job.read(&body.bytes, &snapshot.set, allowance);
    let is_light = body.bytes.len() <= LIGHT_BODY_BYTES && !shared.turns.is_wary(started);
    let read_if_light = || {
        let allowance = Cell::new(LIGHT_PARSED_BYTES);
        let review = is_light.then(|| read(&allowance));
        review.filter(|_| allowance.get() > 0)
    };
    let (review, turn) = match read_if_light() {
        Some(review) => (review, Turn::Light),
        None => {
            let turn = shared.turns.wait(body.bytes.len()).await?;
            (turn.run(|| read(&Cell::new(MAX_PARSED_BYTES))), turn)
        }
    };
    drop(body);
    let malformed =
        |error| Refusal::malformed(format!("the body is not an AdmissionReview: {error}"));
    let review = review.map_err(malformed)?;
    answer(job, review, turn, started, &snapshot, shared)
        .await
        .map_err(malformed)
}
