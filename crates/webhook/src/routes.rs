//! The webhook's HTTP routes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, Version, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use holdfast_policy::engine::Share;
use tokio::time::timeout;

use super::Shared;
use super::answer::{Job, answer};
use super::body::{self, Refusal};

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
    Router::new()
        .route(
            Share::Everything.path(),
            job(Job::Validate(Share::Everything)),
        )
        .route(
            Share::BesideVaps.path(),
            job(Job::Validate(Share::BesideVaps)),
        )
        .route("/mutate", job(Job::Mutate))
        .route("/probe", job(Job::Probe))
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
    let too_slow = |_| {
        Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "too_slow",
            format!("the body did not arrive in {} s", limit.as_secs()),
        )
    };
    let body = timeout(limit, body::read(request.into_body(), &shared.memory))
        .await
        .map_err(too_slow)??;
    let snapshot = shared.snapshot.load();
    let not_ready = || {
        Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "not_ready",
            "the facts have not synced yet",
        )
    };
    answer(
        job,
        &body.bytes,
        snapshot.as_deref().ok_or_else(not_ready)?,
        &shared.metrics,
    )
    .map_err(|error| {
        Refusal::new(
            StatusCode::BAD_REQUEST,
            "malformed",
            format!("the body is not an AdmissionReview: {error}"),
        )
    })
}
