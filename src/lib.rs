//! holdfast protects Kubernetes fields that must not change.
//!
//! The command line is the product, so the library exports only its entry point.

mod check;
mod cli;
mod commands;
mod load;
mod report;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::run;
