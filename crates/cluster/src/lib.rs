//! Talking to an API server.

mod access;
mod api;
mod apply;
mod lease;
pub mod list;
mod owner;
mod watch;

pub use access::Access;
pub use api::{Api, CONFLICT_RETRIES, Error, Kind, kinds};
pub use apply::{Outcome, ensure, holds};
pub use kube::Client;
pub use lease::Lease;
pub use owner::{OWNER_LABEL, Owner};
pub use watch::{FactWatch, Watched};

/// Runs a command that needs the network. Offline commands never pay for a runtime.
pub fn block_on<T>(command: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(command);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
