//! Argo CD's Applications and ApplicationSets, rendered as its repository server would.

mod application;
mod directory;
mod environment;
mod generators;
mod helm;
pub mod jq;
mod set;
mod template;

pub use application::application;
pub use set::expand;
pub use template::fill_plain;

/// Argo CD's name for the cluster that it runs in.
pub const OWN_CLUSTER: &str = "in-cluster";
