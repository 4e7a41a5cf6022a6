//! What a long-running command shows of itself: logs, metrics and health.

mod listen;
mod metrics;
mod ops;
mod sink;

use std::io;

pub use listen::listen;
pub use metrics::Metrics;
pub use ops::{serve_ops, spawn_ops};
pub use sink::flush_logs;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// One JSON object a line on standard error, which keeps users' text from forging a line.
pub fn init_logs() {
    let level = std::env::var("HOLDFAST_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(tracing::Level::INFO);
    // Only the events of our own crates, whose names all begin so: a library's may quote the objects that it failed on.
    let filter = Targets::new().with_target("holdfast", level);
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .log_internal_errors(false);
    // Fails only if logs are set up already.
    let _ = tracing_subscriber::registry()
        .with(lines.with_writer(|| sink::Sink))
        .with(filter)
        .try_init();
}

/// Listens from this call on, so that a signal during start-up is not lost.
pub fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
