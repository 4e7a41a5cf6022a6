//! The parts that several kinds share, each with its defaults, rules and warnings.

pub mod claim_spec;
mod container;
pub mod device_requests;
pub mod devices;
mod environment;
pub mod gated;
mod handlers;
pub mod job_spec;
mod mounts;
pub mod node_labels;
pub mod pod_annotations;
pub mod pod_defaults;
pub mod pod_resources;
pub mod pod_spec;
pub mod pod_warnings;
pub mod projections;
pub mod rbac;
pub mod resources;
pub mod scheduling;
mod security;
pub mod volume_sources;
mod volumes;
mod windows;
pub mod workload;
