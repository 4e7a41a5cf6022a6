//! ServiceCIDR.

use super::Rules;
use crate::validation::{Errors, Field, network};

pub struct ServiceCidr;

impl Rules for ServiceCidr {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let ranges = object.at("spec").at("cidrs");
        errors.require_with(ranges, "at least one CIDR required");
        for range in ranges.items() {
            errors.tolerable(range.text(), |errors| {
                errors.format(range, network::canonical_range)
            });
        }
        network::one_range_of_each_family(ranges, errors);
    }
}
