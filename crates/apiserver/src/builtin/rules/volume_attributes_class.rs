//! VolumeAttributesClass.

use super::Rules;
use super::storage_class;
use crate::validation::{Errors, Field, names};

pub struct VolumeAttributesClass;

impl Rules for VolumeAttributesClass {
    fn validate(&self, class: Field, errors: &mut Errors) {
        errors.require_format(class.at("driverName"), names::qualified_in_any_case);
        errors.require_with(
            class.at("parameters"),
            "must contain at least one key/value pair",
        );
        storage_class::parameters(class.at("parameters"), errors);
    }
}
