//! DeviceClass.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::gated::Feature;
use crate::builtin::parts::{devices, gated, resources};
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct DeviceClass;

const FEATURES: &[Feature] = &[Feature(
    Gate::DRAExtendedResource,
    &[&["spec", "extendedResourceName"]],
)];

impl Rules for DeviceClass {
    fn complete(&self, class: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, class, old, release);
    }

    fn validate(&self, class: Field, errors: &mut Errors) {
        let spec = class.at("spec");
        devices::selectors(spec.at("selectors"), errors);
        devices::configurations(spec.at("config"), errors);
        let name = spec.at("extendedResourceName");
        if name.is_set() && !resources::is_extended(name.text()) {
            errors.invalid(name, "must be a valid extended resource name");
        }
    }
}
