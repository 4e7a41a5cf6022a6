//! ResourceClaim.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::device_requests;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct ResourceClaim;

impl Rules for ResourceClaim {
    fn complete(&self, claim: &mut Value, old: Option<&Value>, release: &Release) {
        device_requests::drop_gated("/spec/devices", claim, old, release);
    }

    /// The spec is frozen.
    fn validate_create(&self, claim: Field, errors: &mut Errors) {
        device_requests::validate(claim.at("spec").at("devices"), errors);
    }
}
