//! The names that the manager and the installed manifests must agree on.

use holdfast_cluster::Owner;
pub use holdfast_policy::DEFAULT_NAMESPACE;

pub const SERVICE: &str = "holdfast";
pub const SERVICE_PORT: u16 = 8443;
/// A private GKE cluster's API server reaches pods only on this port and on 443, which needs privileges.
pub const POD_PORT: u16 = 10250;
/// The Service finds the pods' port by this name, so pods of different ports can serve side by side.
pub const PORT_NAME: &str = "https";
pub const SECRET: &str = "holdfast-tls";
pub const POLICIES: &str = "holdfast-policies";
pub const LEASE: &str = "holdfast-manager";
/// A ClusterRole with this label becomes a part of what holdfast may read.
pub const READER_LABEL: &str = "holdfast.dev/aggregate-to-reader";
/// The `reportingController` of Events.
pub const REPORTER: &str = "holdfast";

/// The name of both webhook configurations.
pub fn webhooks(owner: &Owner) -> &'static str {
    match owner {
        Owner::Installation { .. } => "holdfast",
        Owner::Dev => "holdfast-dev",
    }
}

pub fn canary(owner: &Owner) -> String {
    format!("{}.probe", webhooks(owner))
}

/// The name that the API server expects in the serving certificate.
pub fn host(namespace: &str) -> String {
    format!("{SERVICE}.{namespace}.svc")
}

/// Different on every call, in every process.
pub fn unique() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(()))
}

/// Parses `--namespace`.
pub fn namespace(text: &str) -> Result<String, String> {
    match holdfast_cel::go::names::dns1123_label(text)
        .into_iter()
        .next()
    {
        Some(fault) => Err(fault),
        None => Ok(text.into()),
    }
}
