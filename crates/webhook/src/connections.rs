//! Accepts connections, and ends those that are too many, too slow or idle.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Shared;

/// What one HTTP/2 connection may have in flight. The API server opens another beyond it.
const MOST_STREAMS: u32 = 100;
/// HTTP/1.1's read buffer, which also bounds the headers.
const READ_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_connections: usize,
    /// In seconds, for a TLS handshake or a request's body.
    pub read_timeout: u32,
    /// In seconds, between requests.
    pub idle_timeout: u32,
}

impl Default for Limits {
    fn default() -> Self {
        // The API server lets go of an idle connection after 90 s. If we did so first, we could race a request.
        Self {
            max_connections: 1000,
            read_timeout: 10,
            idle_timeout: 100,
        }
    }
}

impl Limits {
    pub fn read_timeout(self) -> Duration {
        Duration::from_secs(self.read_timeout.into())
    }
}

/// Returns once `shared.closing` is cancelled and every connection has ended.
pub async fn accept(listener: TcpListener, routes: Router, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Some(accepted) = shared.closing.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok(_) if connections.len() >= shared.limits.max_connections => {
                shared.metrics.refusal("connections")
            }
            Ok((stream, _)) => {
                drop(connections.spawn(serve(stream, routes.clone(), shared.clone())))
            }
            // Out of file descriptors, most likely. Trying again at once would spin.
            Err(_) => sleep(Duration::from_millis(50)).await,
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

async fn serve(stream: TcpStream, routes: Router, shared: Arc<Shared>) {
    let limits = shared.limits;
    // Without it an answer can wait 40 ms for an acknowledgement. Failing costs only that.
    let _ = stream.set_nodelay(true);
    let stream = match timeout(limits.read_timeout(), shared.tls.acceptor().accept(stream)).await {
        Ok(Ok(stream)) if shared.tls.admits(stream.get_ref().1) => stream,
        Ok(Ok(_)) => return shared.metrics.refusal("client_name"),
        Ok(Err(error)) => {
            tracing::debug!(%error, "TLS handshake failed");
            return shared.metrics.refusal("handshake");
        }
        Err(_) => return shared.metrics.refusal("too_slow"),
    };
    // HTTP/2 has a way to send clients elsewhere that loses nothing, so it is used as soon as we mean to leave.
    let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
    let stop = if is_http2 && !shared.leaving.is_cancelled() {
        &shared.leaving
    } else {
        &shared.closing
    };

    let (used, routes) = (AtomicBool::new(false), TowerToHyperService::new(routes));
    let service = service_fn(|request| {
        used.store(true, Ordering::Relaxed);
        routes.call(request)
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder
        .http1()
        .max_buf_size(READ_BUFFER_BYTES)
        .http2()
        .max_concurrent_streams(MOST_STREAMS);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    let idle = async {
        loop {
            sleep(Duration::from_secs(limits.idle_timeout.into())).await;
            if !used.swap(false, Ordering::Relaxed) {
                break;
            }
        }
    };
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = stop.cancelled() => {}
        () = idle => {}
    }
    connection.as_mut().graceful_shutdown();
    // A client that has begun a request gets as long as any other to finish it.
    let _ = timeout(limits.read_timeout(), connection).await;
}
