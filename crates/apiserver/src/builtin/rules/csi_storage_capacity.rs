//! CSIStorageCapacity.

use super::Rules;
use crate::builtin::parts::node_labels;
use crate::validation::{Errors, Field, amount, names, selector};

pub struct CsiStorageCapacity;

impl Rules for CsiStorageCapacity {
    fn validate(&self, capacity: Field, errors: &mut Errors) {
        selector::label_selector(capacity.at("nodeTopology"), errors);
        errors.require_format(capacity.at("storageClassName"), names::subdomain);
        amount::non_negative(capacity.at("capacity"), errors);
    }

    fn warn(&self, capacity: Field, _: Option<Field>, errors: &mut Errors) {
        node_labels::warn_of_expressions(capacity.at("nodeTopology"), errors);
        node_labels::warn_of_labels(capacity.at("nodeTopology").at("matchLabels"), errors);
    }
}
