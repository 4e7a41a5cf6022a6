//! holdfast protects Kubernetes fields that must not change.
//!
//! The command line is the product, so the library exports only its entry point.

// No I/O. Each module imports only from those above it.
mod object;

mod cel;

mod manifest;

mod schema;

mod facts;

mod vap;

mod policy;

mod engine;

mod lint;
mod render;

mod pki;

// I/O.
mod source;

mod cluster;

mod report;
mod rules;
mod telemetry;

// Commands.
mod webhook;

mod manager;

mod dev;
mod install;

mod check;

mod audit;
mod cases;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::run;
