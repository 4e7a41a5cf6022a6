//! Argo CD's Applications and ApplicationSets, rendered as its repository server would.

mod application;
mod directory;
mod environment;
mod generators;
mod helm;
pub mod jq;
mod set;
mod template;

use serde_json::Value;

use super::tools::Revision;
use super::values::printed;
pub use application::application;
pub use set::expand;
pub use template::fill_plain;

/// Argo CD's name for the cluster that it runs in.
pub const OWN_CLUSTER: &str = "in-cluster";

/// A source's `targetRevision`, or a Git generator's `revision`.
fn revision(written: &Value) -> Revision {
    match Some(written).filter(|it| !it.is_null()).map(printed) {
        Some(it) if it.contains(|c| "*^~<>".contains(c)) || it.ends_with(".x") => {
            Revision::Range(it)
        }
        name => Revision::Named(name.unwrap_or_default()),
    }
}
