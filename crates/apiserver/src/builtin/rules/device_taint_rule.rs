//! DeviceTaintRule.

use super::Rules;
use crate::builtin::parts::devices;
use crate::validation::{Errors, Field, names};

pub struct DeviceTaintRule;

impl Rules for DeviceTaintRule {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn validate(&self, rule: Field, errors: &mut Errors) {
        let chosen = rule.at("spec").at("deviceSelector");
        errors.format(chosen.at("driver"), names::driver);
        errors.format(chosen.at("pool"), devices::pool_name);
        errors.format(chosen.at("device"), names::label);
        devices::taint(rule.at("spec").at("taint"), errors);
    }
}
