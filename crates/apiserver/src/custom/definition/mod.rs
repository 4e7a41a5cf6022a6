//! Validation of a CRD itself: the faults for which the server would refuse it.

mod conversion;
mod costs;
mod defaults;
mod keywords;
mod names;
mod rules;
mod schema;
mod sizes;
mod structure;
#[cfg(test)]
mod tests;
mod versions;

use serde_json::Value;

use crate::field_error::FieldError;
use crate::release::Release;
use crate::validation::{Errors, Field};

/// Both have been decoded and have their defaults.
pub fn validate_definition(crd: &Value, old: Option<&Value>, release: &Release) -> Vec<FieldError> {
    let (root, earlier, mut errors) =
        (Field::root(crd), old.map(Field::root), Errors::new(release));
    names::validate(root, earlier, &mut errors);
    versions::validate(
        root.at("spec"),
        earlier.map(|it| it.at("spec")),
        &mut errors,
    );
    conversion::validate(
        root.at("spec"),
        earlier.map(|it| it.at("spec")),
        &mut errors,
    );
    let mut faults = errors.finish(crd);
    faults.extend(schema::validate_all(
        &crd["spec"],
        old.map(|it| &it["spec"]),
        release,
    ));
    faults
}
