//! Accepts connections, and ends those that are too many, too slow or idle.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::{Shared, routes};

/// What one HTTP/2 connection may have in flight. The API server opens another beyond it.
const MOST_STREAMS: u32 = 100;
/// HTTP/1.1's read buffer, which also bounds the headers.
const READ_BUFFER_BYTES: usize = 64 << 10;
/// By itself, rustls makes a system call for every 4 KiB.
const SOCKET_BUFFER_BYTES: usize = 32 << 10;
/// Ample for a handshake and the request that follows it.
const FIRST_REQUEST: Duration = Duration::from_secs(1);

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

/// When a connection was last heard from, as a count of requests and connections on the whole port.
struct Activity {
    clock: Arc<AtomicU64>,
    accepted: Instant,
    last: AtomicU64,
    has_asked: AtomicBool,
}

impl Activity {
    fn new(clock: &Arc<AtomicU64>) -> Self {
        Self {
            clock: clock.clone(),
            accepted: Instant::now(),
            last: clock.fetch_add(1, Ordering::Relaxed).into(),
            has_asked: false.into(),
        }
    }

    fn note_request(&self) {
        let now = self.clock.fetch_add(1, Ordering::Relaxed);
        self.last.store(now, Ordering::Relaxed);
        self.has_asked.store(true, Ordering::Relaxed);
    }

    /// The lowest goes first: one that has had its time and never asked anything, else the most idle.
    fn claim(&self) -> (bool, u64) {
        let may_be_useful =
            self.has_asked.load(Ordering::Relaxed) || self.accepted.elapsed() < FIRST_REQUEST;
        (may_be_useful, self.last.load(Ordering::Relaxed))
    }
}

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<task::Id, (AbortHandle, Arc<Activity>)>,
}

impl Connections {
    fn forget_ended(&mut self) {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.open
                .remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
    }

    /// Refusing the new connection in its place would let silent clients lock the API server out.
    fn close_most_idle(&mut self, shared: &Shared) {
        let idlest = self.open.iter().min_by_key(|(_, (_, it))| it.claim());
        let id = idlest.map(|(id, _)| *id);
        if let Some((task, _)) = id.and_then(|id| self.open.remove(&id)) {
            task.abort();
            shared.metrics.refusal("connections");
        }
    }
}

/// Returns once `shared.closing` is cancelled and every connection has ended.
pub async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let (mut connections, clock) = (Connections::default(), Arc::default());
    while let Some(accepted) = shared.closing.run_until_cancelled(listener.accept()).await {
        connections.forget_ended();
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
            // Out of file descriptors, most likely. Trying again at once would spin.
            Err(_) => {
                connections.close_most_idle(&shared);
                sleep(Duration::from_millis(1)).await;
                continue;
            }
        };
        if connections.open.len() >= shared.limits.max_connections {
            connections.close_most_idle(&shared);
        }
        let activity = Arc::new(Activity::new(&clock));
        let serving = serve(stream, shared.clone(), activity.clone());
        let task = connections.tasks.spawn(serving);
        connections.open.insert(task.id(), (task, activity));
    }
    drop(listener);
    while connections.tasks.join_next().await.is_some() {}
}

async fn serve(stream: TcpStream, shared: Arc<Shared>, activity: Arc<Activity>) {
    let limits = shared.limits;
    // Without it an answer can wait 40 ms for an acknowledgement. Failing costs only that.
    let _ = stream.set_nodelay(true);
    let stream = BufReader::with_capacity(SOCKET_BUFFER_BYTES, stream);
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

    let service = service_fn(|request| {
        activity.note_request();
        routes::handle(shared.clone(), request)
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder
        .http1()
        .max_buf_size(READ_BUFFER_BYTES)
        .auto_date_header(false)
        .writev(false)
        .http2()
        .auto_date_header(false)
        .max_concurrent_streams(MOST_STREAMS);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    let idle = async {
        loop {
            let last = activity.last.load(Ordering::Relaxed);
            sleep(Duration::from_secs(limits.idle_timeout.into())).await;
            if activity.last.load(Ordering::Relaxed) == last {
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
