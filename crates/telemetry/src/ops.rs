//! The plain-HTTP port for probes and scrapes.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, http};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::{Metrics, listen};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";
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

fn page(path: &str, metrics: &Metrics, ready: &AtomicBool) -> http::Result<Response<String>> {
    let (status, kind, text) = match path {
        "/healthz" => (StatusCode::OK, TEXT, "ok\n".into()),
        "/readyz" if ready.load(Ordering::Relaxed) => (StatusCode::OK, TEXT, "ready\n".into()),
        "/readyz" => (StatusCode::SERVICE_UNAVAILABLE, TEXT, "not ready\n".into()),
        "/metrics" => match metrics.encode() {
            Ok(page) => (StatusCode::OK, OPEN_METRICS, page),
            Err(_) => (StatusCode::INTERNAL_SERVER_ERROR, TEXT, String::new()),
        },
        _ => (StatusCode::NOT_FOUND, TEXT, String::new()),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, kind)
        .body(text)
}

async fn answer(listener: TcpListener, metrics: Arc<Metrics>, ready: Arc<AtomicBool>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (metrics, ready) = (metrics.clone(), ready.clone());
        let service = service_fn(move |request: Request<_>| {
            std::future::ready(page(request.uri().path(), &metrics, &ready))
        });
        let connection = http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(timeout(CONNECTION_TIMEOUT, connection));
    }
}

/// Serves health and metrics in the background, if an address is given.
pub fn spawn_ops(
    address: Option<SocketAddr>,
    metrics: Arc<Metrics>,
    ready: Arc<AtomicBool>,
) -> anyhow::Result<()> {
    if let Some(address) = address {
        serve_ops(listen(address)?, metrics, ready)?;
    }
    Ok(())
}
