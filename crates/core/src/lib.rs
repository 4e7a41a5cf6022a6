//! The words that every other module shares: objects, paths, requests and decisions.

mod decision;
mod identity;
mod json;
mod path;
mod pattern;
mod problem;
mod quantity;
mod request;
mod secrets;
mod selector;
mod spelling;
mod text;
mod version;

pub use decision::{Decision, Violation};
pub use identity::{BUILT_IN_GROUPS, Gvk, Identity};
pub use json::{Loose, Object, member, same};
pub use path::{FieldPath, Step};
pub use pattern::{Pattern, Segment};
pub use problem::Problem;
pub use quantity::Quantity;
pub use request::{ApplyMode, Operation, Request, User};
pub use secrets::Secrets;
pub use selector::{NAME_LABEL, Operator, Requirement, Selector};
pub use spelling::nearest;
pub use text::printable;
pub use version::KubeVersion;
