//! Putting holdfast into a cluster, and taking it out.

mod deploy;
mod installation;
mod namespaces;
mod policy_files;
pub mod progress;
mod rbac;
mod rollout;
mod uninstall;
mod workloads;

pub use deploy::deploy;
pub use installation::{Component, Installation, Rules};
pub use uninstall::{Removal, uninstall};
