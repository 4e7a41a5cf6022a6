//! PodTemplate.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::pod_spec::Owner;
use crate::builtin::parts::{pod_defaults, pod_spec, pod_warnings, workload};
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct PodTemplate;

impl Rules for PodTemplate {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated("/template/spec", object, old, release);
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        pod_spec::template(object.at("template"), Owner::Template, errors);
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        if workload::is_new_generation(object, old) {
            pod_warnings::template(object.at("template"), errors);
        }
    }
}
