//! ControllerRevision.

use super::Rules;
use crate::validation::{Errors, Field};

pub struct ControllerRevision;

impl Rules for ControllerRevision {
    fn validate(&self, object: Field, errors: &mut Errors) {
        errors.non_negative(object.at("revision"));
    }

    fn validate_create(&self, object: Field, errors: &mut Errors) {
        let data = object.at("data");
        if errors.require_set(data, "data is mandatory") && !data.value().is_object() {
            errors.required(data, "data must be a valid JSON object");
        }
    }
}
