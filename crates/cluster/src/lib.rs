//! Talking to an API server.

mod access;
mod api;
mod apply;
mod discovery;
mod kubeconfig;
mod lease;
mod lookup;
mod mirror;
mod owner;
mod proxy;
mod read;
mod resource;
mod survey;
mod watch;
mod write;

pub use access::Access;
pub use api::{Api, Error};
pub use apply::{Outcome, ensure, holds};
pub use discovery::Discovery;
pub use kube::Client;
pub use lease::Lease;
pub use lookup::{Lookup, Pages};
pub use mirror::Mirrored;
pub use owner::{LASTING_LABEL, OWNER_LABEL, Owner, PROBE_LABEL, is_machinery};
pub use read::Filter;
pub use resource::{Kind, Resource, kinds};
pub use survey::Surveyor;
pub use watch::{FactWatch, Keeping, Watched};
pub use write::CONFLICT_RETRIES;

/// Runs a command that needs the network. Offline commands never pay for a runtime.
pub fn block_on<T>(command: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(command);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
