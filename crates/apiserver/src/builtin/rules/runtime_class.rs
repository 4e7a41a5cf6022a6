//! RuntimeClass.

use super::Rules;
use crate::builtin::parts::{node_labels, resources, scheduling};
use crate::validation::{Errors, Field, names, selector};

pub struct RuntimeClass;

impl Rules for RuntimeClass {
    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, class: Field, errors: &mut Errors) {
        errors.require_format(class.at("handler"), names::label);
        resources::overhead(class.at("overhead").at("podFixed"), errors);
        selector::labels(class.at("scheduling").at("nodeSelector"), errors);
        let tolerations = class.at("scheduling").at("tolerations");
        scheduling::tolerations(tolerations, errors);
        let repeats = Errors::repeats(tolerations.items(), |it| {
            ["key", "operator", "value", "effect"].map(|name| it.at(name).text())
        });
        repeats.for_each(|toleration| errors.duplicate(toleration));
    }

    fn warn(&self, class: Field, _: Option<Field>, errors: &mut Errors) {
        node_labels::warn_of_labels(class.at("scheduling").at("nodeSelector"), errors);
    }
}
