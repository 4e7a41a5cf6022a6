//! CEL as kube-apiserver has it.
//!
//! The `cel` crate parses. Type checking, evaluation, costs and functions are done here, because
//! they have to agree with the server's.

mod budget;
mod check;
mod env;
mod error;
mod escape;
mod estimate;
mod eval;
pub mod go;
mod library;
mod program;
mod reads;
mod syntax;
mod tree;
mod types;
mod value;

#[cfg(test)]
mod tests;

pub use budget::Budget;
pub use env::Env;
pub use error::{CompileError, ErrorKind, EvalError};
pub use escape::{is_identifier, quote, unescape};
pub use estimate::Sizes;
pub use program::{Program, Scope};
pub use reads::Dependency;
pub use types::{Opaque, Type};
pub use value::{ListStore, MapStore, Value};
