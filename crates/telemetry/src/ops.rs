//! The plain-HTTP port for probes and scrapes.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::{Metrics, listen};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// A connection serves one request, so none can be held for longer.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);

/// Answers from a thread of its own, so that no amount of other work can fail a probe.
pub fn serve_ops(
    listener: std::net::TcpListener,
    metrics: Arc<Metrics>,
    ready: Arc<AtomicBool>,
) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let listener = {
        let _within = runtime.enter();
        TcpListener::from_std(listener)?
    };
    let serve = move || runtime.block_on(answer(listener, metrics, ready));
    std::thread::Builder::new()
        .name("ops".into())
        .spawn(serve)
        .map(drop)
}

async fn answer(listener: TcpListener, metrics: Arc<Metrics>, ready: Arc<AtomicBool>) {
    let readiness = async move || {
        if ready.load(Ordering::Relaxed) {
            (StatusCode::OK, "ready\n")
        } else {
            (StatusCode::SERVICE_UNAVAILABLE, "not ready\n")
        }
    };
    let page = async move || {
        let page = metrics
            .encode()
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
        ([(header::CONTENT_TYPE, OPEN_METRICS)], page)
    };
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(page));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let service = TowerToHyperService::new(routes.clone());
        let connection = http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(timeout(CONNECTION_TIMEOUT, connection));
    }
}

/// Serves health and metrics in the background, if an address is given.
pub async fn spawn_ops(
    address: Option<SocketAddr>,
    metrics: Arc<Metrics>,
    ready: Arc<AtomicBool>,
) -> anyhow::Result<()> {
    if let Some(address) = address {
        serve_ops(listen(address)?, metrics, ready)?;
    }
    Ok(())
}
