//! ResourceClaimTemplate.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::device_requests;
use crate::release::Release;
use crate::validation::{Errors, Field, selector};

pub struct ResourceClaimTemplate;

impl Rules for ResourceClaimTemplate {
    fn complete(&self, template: &mut Value, old: Option<&Value>, release: &Release) {
        device_requests::drop_gated("/spec/spec/devices", template, old, release);
    }

    /// The spec is frozen.
    fn validate_create(&self, template: Field, errors: &mut Errors) {
        let claim = template.at("spec");
        selector::template_metadata(claim.at("metadata"), errors);
        device_requests::validate(claim.at("spec").at("devices"), errors);
    }
}
