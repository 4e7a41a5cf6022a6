//! ReplicaSet.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::{pod_defaults, workload};
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct ReplicaSet;

impl Rules for ReplicaSet {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated(workload::POD_SPEC, object, old, release);
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        workload::validate("ReplicaSet", object.at("spec"), errors);
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        workload::warn(object, old, object.at("spec").at("template"), errors);
    }
}
