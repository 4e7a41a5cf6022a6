//! What a long-running command shows of itself: logs, metrics and health.

mod listen;
mod log;
mod metrics;
mod ops;
mod sink;

use std::io;

pub use listen::listen;
pub use log::init_logs;
pub use metrics::Metrics;
pub use ops::{serve_ops, spawn_ops};
pub use sink::flush_logs;
use tokio::signal::unix::{SignalKind, signal};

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
