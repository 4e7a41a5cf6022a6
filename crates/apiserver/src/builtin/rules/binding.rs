//! Binding.

use holdfast_core::KubeVersion;

use super::Rules;
use crate::validation::{Errors, Field, names};

pub struct Binding;

impl Rules for Binding {
    fn validate(&self, binding: Field, errors: &mut Errors) {
        let target = binding.at("target");
        errors.one_of(target.at("kind"), &["Node"]);
        if errors.require(target.at("name")) && errors.since(KubeVersion::V1_37) {
            errors.format(target.at("name"), names::subdomain);
        }
    }
}
