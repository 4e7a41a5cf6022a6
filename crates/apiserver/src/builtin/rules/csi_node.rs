//! CSINode.

use std::collections::HashMap;

use super::Rules;
use crate::gates::Gate;
use crate::validation::{Errors, Field, names};

pub struct CsiNode;

pub const WAY_OUT: &str = "remove the driver's entry, then add it again";

impl Rules for CsiNode {
    fn validate(&self, node: Field, errors: &mut Errors) {
        let drivers = node.at("spec").at("drivers");
        errors.unique(drivers.each("name"));
        for driver in drivers.items() {
            errors.require_format(driver.at("name"), names::driver);
            errors.require(driver.at("nodeID"));
            errors.at_most_bytes(driver.at("nodeID"), 256);
            errors.non_negative(driver.at("allocatable").at("count"));
            errors.unique(driver.at("topologyKeys").items());
            driver
                .at("topologyKeys")
                .items()
                .for_each(|key| errors.require_format(key, names::qualified));
        }
    }

    /// The `kubernetes` pack has the newest version's rules. Older ones also freeze `allocatable`.
    fn validate_update(&self, node: Field, old: Field, errors: &mut Errors) {
        let stored = old.at("spec").at("drivers").items();
        let stored: HashMap<_, _> = stored
            .map(|it| (it.at("name").text(), it.at("allocatable").value()))
            .collect();
        for driver in node.at("spec").at("drivers").items() {
            let allocatable = driver.at("allocatable");
            let has_changed = stored
                .get(driver.at("name").text())
                .is_some_and(|stored| *stored != allocatable.value());
            if has_changed && !errors.has(Gate::MutableCSINodeAllocatableCount) {
                errors.invalid(allocatable, "field is immutable");
                errors.hint(WAY_OUT);
            }
        }
    }
}
