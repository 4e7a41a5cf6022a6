//! The admission webhook.

mod answer;
mod body;
mod compact;
mod connections;
mod doors;
mod projected;
#[cfg(test)]
mod properties;
mod response;
mod review;
mod routes;
mod skip;
mod state;
mod tls;
mod turns;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwapOption;
pub use connections::Limits;
pub use review::parse as parse_review;
pub use state::FactsFrom;
use state::{Keeper, Snapshot};
pub use tls::{ClientAuth, Identity};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use holdfast_policy::Loaded;
use holdfast_telemetry::Metrics;

pub struct Settings {
    pub identity: Identity,
    pub clients: ClientAuth,
    pub limits: Limits,
}

/// Stops when it is dropped; [`Server::drain`] stops it without losing a request.
pub struct Server {
    shared: Arc<Shared>,
    accepting: JoinSet<()>,
    _upkeep: JoinSet<()>,
    _thread: turns::Thread,
}

struct Shared {
    snapshot: ArcSwapOption<Snapshot>,
    tls: tls::Tls,
    limits: Limits,
    buffers: body::Buffers,
    turns: turns::Turns,
    metrics: Arc<Metrics>,
    ready: Arc<AtomicBool>,
    /// The stages of a server's life, each of which comes once.
    synced: CancellationToken,
    leaving: CancellationToken,
    closing: CancellationToken,
}

impl Server {
    pub fn start(
        listener: std::net::TcpListener,
        settings: Settings,
        policies: watch::Receiver<Loaded>,
        facts: FactsFrom,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let shared = Arc::new(Shared {
            snapshot: ArcSwapOption::empty(),
            tls: tls::Tls::load(settings.identity, settings.clients, &metrics)?,
            limits: settings.limits,
            buffers: body::Buffers::default(),
            turns: turns::Turns::default(),
            metrics,
            ready: Arc::default(),
            synced: CancellationToken::new(),
            leaving: CancellationToken::new(),
            closing: CancellationToken::new(),
        });
        let thread = turns::Thread::start()?;
        let listener = {
            let _within = thread.handle().enter();
            TcpListener::from_std(listener)?
        };
        let mut accepting = JoinSet::new();
        accepting.spawn_on(
            connections::accept(listener, shared.clone()),
            thread.handle(),
        );
        Ok(Self {
            _upkeep: JoinSet::from_iter([keep_up(shared.clone(), policies, facts)]),
            accepting,
            _thread: thread,
            shared,
        })
    }

    /// True from when the facts have synced until the drain begins.
    pub fn readiness(&self) -> Arc<AtomicBool> {
        self.shared.ready.clone()
    }

    pub async fn ready(&self) {
        self.shared.synced.cancelled().await;
    }

    /// Turns unready, keeps answering for `catch_up` while the endpoints change, then finishes what is in flight.
    pub async fn drain(mut self, catch_up: Duration) {
        self.shared.leaving.cancel();
        self.shared.ready.store(false, Ordering::Relaxed);
        tokio::time::sleep(catch_up).await;
        self.shared.closing.cancel();
        if let Some(Err(error)) = self.accepting.join_next().await {
            tracing::error!(%error, "the listener failed");
        }
    }
}

async fn keep_up(shared: Arc<Shared>, policies: watch::Receiver<Loaded>, facts: FactsFrom) {
    let publish = |snapshot: Snapshot| {
        if shared.snapshot.swap(Some(Arc::new(snapshot))).is_none() {
            shared
                .ready
                .store(!shared.leaving.is_cancelled(), Ordering::Relaxed);
            shared.synced.cancel();
        }
    };
    tokio::join!(
        Keeper::new(facts, shared.metrics.clone()).run(policies, publish),
        shared.tls.follow(&shared.metrics)
    );
}
