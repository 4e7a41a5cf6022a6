//! StorageClass.

use std::collections::{BTreeMap, BTreeSet};

use super::Rules;
use crate::builtin::parts::node_labels;
use crate::validation::{Errors, Field, names};

pub struct StorageClass;

impl Rules for StorageClass {
    fn validate(&self, class: Field, errors: &mut Errors) {
        errors.require_format(class.at("provisioner"), names::qualified_in_any_case);
        parameters(class.at("parameters"), errors);
        errors.one_of(class.at("reclaimPolicy"), &["", "Delete", "Retain"]);
        errors.one_of(
            class.at("volumeBindingMode"),
            &["Immediate", "WaitForFirstConsumer"],
        );
        let terms = class.at("allowedTopologies").each("matchLabelExpressions");
        for term in terms.clone() {
            errors.unique(term.each("key"));
            for requirement in term.items() {
                errors.require_format(requirement.at("key"), names::qualified);
                errors.require(requirement.at("values"));
                errors.unique(requirement.at("values").items());
            }
            // The server takes an empty term for a copy of one that it has yet to read.
            errors.require(term);
        }
        Errors::repeats(terms, meaning).for_each(|term| errors.duplicate(term));
    }

    fn warn(&self, class: Field, _: Option<Field>, errors: &mut Errors) {
        for requirement in class
            .at("allowedTopologies")
            .each("matchLabelExpressions")
            .flat_map(Field::items)
        {
            node_labels::warn_of_key(requirement.at("key"), errors);
        }
    }
}

fn meaning(term: Field<'_>) -> BTreeMap<&str, BTreeSet<&str>> {
    term.items()
        .map(|it| (it.at("key").text(), it.at("values").texts().collect()))
        .collect()
}

pub fn parameters(parameters: Field, errors: &mut Errors) {
    const MOST_BYTES: usize = 256 * 1024;
    errors.at_most_items(parameters, 512);
    if parameters.entries().any(|(key, _)| key.is_empty()) {
        errors.invalid_as(parameters, "", "field can not be empty.");
    }
    if parameters
        .entries()
        .map(|(key, value)| key.len() + value.len())
        .sum::<usize>()
        > MOST_BYTES
    {
        errors.too_long(parameters, MOST_BYTES);
    }
}
