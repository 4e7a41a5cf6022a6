//! What the rules of built-in kinds are written with: fields, errors, and the formats that many kinds share.

pub mod amount;
pub mod certificates;
mod checks;
pub mod cron;
mod errors;
mod field;
pub mod names;
pub mod network;
pub mod selector;

pub use errors::{Errors, MENTION};
pub use field::Field;
