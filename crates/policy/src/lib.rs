//! FieldPolicy: parsed and compiled once into a set that nothing changes, decided by `engine`, and
//! translated to ValidatingAdmissionPolicies by `render`.

pub mod doors;
pub mod engine;
pub mod lint;
pub mod render;
pub mod stored;

mod ending;
mod entry;
mod exceptions;
mod expression;
mod field_policy;
pub mod format;
mod idle;
mod loaded;
mod mask;
mod names;
mod own_defaults;
mod primitives;
mod projection;
mod rule;
mod secrets;
mod set;
mod target;
mod watch;
pub mod wording;

pub use doors::{Right, Rights};
pub use expression::{Expression, Subject};
pub use field_policy::FieldPolicy;
pub use format::{Action, Change, Unset};
pub use loaded::Loaded;
pub use mask::Mask;
pub use primitives::deletion::DeleteRule;
pub use projection::Projection;
pub use rule::{DefaultRule, Entry, Rule};
pub use set::{Options, PolicySet};

pub const DEFAULT_NAMESPACE: &str = "holdfast-system";

/// Built-in kinds here are never judged, so that no policy can lock out a cluster's repair.
pub const SPARED_NAMESPACES: [&str; 2] = ["kube-system", DEFAULT_NAMESPACE];

/// The JSON Schema of a FieldPolicy file, for editors.
pub fn json_schema() -> serde_json::Value {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    generator
        .into_root_schema_for::<format::PolicyFile>()
        .to_value()
}
