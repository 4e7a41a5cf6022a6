//! ValidatingAdmissionPolicyBinding and MutatingAdmissionPolicyBinding.

use super::{matching, mutating_policy};
use crate::builtin::Rules;
use crate::validation::{Errors, Field, names, selector};

#[derive(PartialEq, Eq)]
pub enum Binding {
    Validating,
    Mutating,
}

impl Rules for Binding {
    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        errors.require_format(spec.at("policyName"), names::subdomain);
        if let Some(reference) = spec.at("paramRef").present() {
            param_reference(reference, errors);
        }
        if *self == Self::Mutating {
            return matching::resources(
                spec.at("matchResources"),
                &mutating_policy::OPERATIONS,
                errors,
            );
        }
        matching::resources(spec.at("matchResources"), &matching::OPERATIONS, errors);
        actions(spec.at("validationActions"), errors);
    }
}

fn param_reference(reference: Field, errors: &mut Errors) {
    let (name, labels) = (reference.at("name"), reference.at("selector"));
    errors.format(name, names::path_segment);
    selector::label_selector(labels, errors);
    match (name.is_set(), labels.is_set()) {
        (true, true) => {
            for field in [name, labels] {
                errors.forbidden(field, "name and selector are mutually exclusive");
            }
        }
        (false, false) => errors.required(reference, "one of name or selector must be specified"),
        _ => {}
    }
    errors.require_one_of(reference.at("parameterNotFoundAction"), &["Deny", "Allow"]);
}

fn actions(actions: Field, errors: &mut Errors) {
    errors.require_with(actions, "at least one validation action is required");
    errors.unique(actions.items());
    for action in actions.items() {
        errors.one_of(action, &["Audit", "Deny", "Warn"]);
    }
    if ["Deny", "Warn"]
        .iter()
        .all(|wanted| actions.texts().any(|it| it == *wanted))
    {
        errors.invalid(actions, "must not contain both Deny and Warn");
    }
}
