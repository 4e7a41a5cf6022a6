//! PriorityClass.

use super::Rules;
use crate::builtin::parts::pod_spec;
use crate::validation::{Errors, Field};

pub struct PriorityClass;

const SYSTEM_CLASSES: [(&str, i64); 2] = [
    ("system-node-critical", 2_000_001_000),
    ("system-cluster-critical", 2_000_000_000),
];

impl Rules for PriorityClass {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn validate_create(&self, class: Field, errors: &mut Errors) {
        let (name, value) = (class.at("metadata").at("name"), class.at("value"));
        errors.one_of(class.at("preemptionPolicy"), pod_spec::PREEMPTION_POLICIES);
        if !name.text().starts_with("system-") {
            if value.int() > 1_000_000_000 {
                errors.forbidden(
                    value,
                    "maximum allowed value of a user defined priority is 1000000000",
                );
            }
        } else if !SYSTEM_CLASSES.contains(&(name.text(), value.int()))
            || class.at("globalDefault").is_true()
        {
            errors.forbidden(
                name,
                "priority class names with 'system-' prefix are reserved for system use only",
            );
        }
    }
}
