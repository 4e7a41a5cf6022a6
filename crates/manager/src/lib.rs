//! What must exist in a cluster, and keeping it so: VAPs, webhook configurations, certificates, and
//! holdfast's own installation.

mod certificates;
mod controller;
mod handover;
pub mod install;
mod journal;
mod keys;
mod leader;
pub mod names;
mod params;
mod plan;
pub mod policy_api;
pub mod probe;
mod reconciler;
pub mod registrations;
mod replicas;
mod surplus;
mod triggers;
mod webhooks;
mod writer;

pub use certificates::{Certificates, Issuer};
pub use controller::Controller;
pub use journal::Journal;
pub use leader::lead_until;
pub use plan::{Address, Plan, VERSION_LABEL};
pub use reconciler::{Files, Pass, Reconciler};
pub use webhooks::Backend;
pub use writer::{SETTLING, Writer};
