//! The webhook's HTTP routes.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, Version, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use holdfast_policy::doors::{CASCADE_PATH, OWNER_PATH};
use holdfast_policy::engine::{POLICY_PATH, Share};
use holdfast_policy::stored::InForce;
use tokio::time::timeout;

use super::Shared;
use super::answer::{Job, answer};
use super::body::Refusal;
use super::projected::MAX_PARSED_BYTES;
use super::turns::Turn;

/// Up to here, judging a review costs less than handing it to another thread would save.
const LIGHT_BODY_BYTES: usize = 512 << 10;
const LIGHT_PARSED_BYTES: usize = 256 << 10;

pub fn routes(shared: Arc<Shared>) -> Router {
    let job = |job: Job| {
        post(move |State(shared): State<Arc<Shared>>, request: Request| {
            handle(job, shared, request)
        })
    };
    let readiness = async |State(shared): State<Arc<Shared>>| {
        if shared.ready.load(Ordering::Relaxed) {
            StatusCode::OK
        } else {
            StatusCode::SERVICE_UNAVAILABLE
        }
    };
    let in_force = async |State(shared): State<Arc<Shared>>| {
        let snapshot = shared
            .snapshot
            .load_full()
            .ok_or(StatusCode::SERVICE_UNAVAILABLE)?;
        let json = serde_json::to_vec(&InForce::of(&snapshot.set, &snapshot.facts));
        let typed = |json| ([(header::CONTENT_TYPE, "application/json")], json);
        json.map(typed)
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    };
    Router::new()
        .route(
            Share::Everything.path(),
            job(Job::Validate(Share::Everything)),
        )
        .route(
            Share::BesideVaps.path(),
            job(Job::Validate(Share::BesideVaps)),
        )
        .route(CASCADE_PATH, job(Job::Cascade))
        .route(OWNER_PATH, job(Job::Owner))
        .route(POLICY_PATH, job(Job::Policy))
        .route("/mutate", job(Job::Mutate))
        .route("/probe", job(Job::Probe))
        .route("/policies", get(in_force))
        .route("/readyz", get(readiness))
        .with_state(shared)
}

async fn handle(job: Job, shared: Arc<Shared>, request: Request) -> Response {
    let version = request.version();
    let mut response = match judge(job, &shared, request).await {
        Ok(review) => (
            [(
                header::CONTENT_TYPE,
                HeaderValue::from_static("application/json"),
            )],
            review,
        )
            .into_response(),
        Err(Refusal {
            status,
            reason,
            cause,
        }) => {
            shared.metrics.refusal(reason);
            (status, cause + "\n").into_response()
        }
    };
    // Moves busy clients to other replicas between two requests, where closing can't lose one.
    if version < Version::HTTP_2 && shared.leaving.is_cancelled() {
        response
            .headers_mut()
            .insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn judge(job: Job, shared: &Shared, request: Request) -> Result<Vec<u8>, Refusal> {
    let limit = shared.limits.read_timeout();
    let too_slow =
        |_| Refusal::too_slow(format!("the body did not arrive in {} s", limit.as_secs()));
    let body = timeout(limit, shared.buffers.read(request.into_body()))
        .await
        .map_err(too_slow)??;
    let started = Instant::now();
    let snapshot = shared.snapshot.load_full().ok_or_else(|| {
        let cause = "the facts have not synced yet";
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", cause)
    })?;
    let read = |allowance: &Cell<usize>| job.read(&body.bytes, &snapshot.set, allowance);
    let read_if_light = || {
        let allowance = Cell::new(LIGHT_PARSED_BYTES);
        let review = (body.bytes.len() <= LIGHT_BODY_BYTES).then(|| read(&allowance));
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
    answer(job, review, turn, started, &snapshot, &shared.metrics)
        .await
        .map_err(malformed)
}
