//! How the API server, a Go program, reads and writes texts. Rust's libraries differ at the
//! edges, and the edges decide verdicts.

pub mod duration;
pub mod names;
pub mod number;
mod pattern;
mod re2;
pub mod strfmt;
mod timestamp;
mod url;

pub use pattern::Pattern;
pub use timestamp::{Timestamp, WallClock};
pub use url::Url;
