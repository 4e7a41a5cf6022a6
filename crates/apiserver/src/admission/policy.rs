//! ValidatingAdmissionPolicy.

use holdfast_cel::go::names::dns1035_label;
use holdfast_cel::{Program, Type};
use holdfast_core::Gvk;

use super::expressions::{Compiler, is_blank};
use super::matching;
use crate::builtin::Rules;
use crate::validation::{Errors, Field, names};

const MOST_ANNOTATIONS: usize = 20;
const ANNOTATION_EXPRESSION_BYTES: usize = 5 * 1024;

pub struct ValidatingAdmissionPolicy;

/// Each list is in the order of the policy's own, and incomplete if the policy has faults.
#[derive(Default)]
pub struct Programs {
    pub conditions: Vec<Program>,
    pub variables: Vec<Program>,
    pub validations: Vec<Program>,
    pub messages: Vec<Option<Program>>,
    pub annotations: Vec<Program>,
}

impl Programs {
    pub fn read(&self, variable: &str) -> bool {
        let lists = [
            &self.conditions,
            &self.variables,
            &self.validations,
            &self.annotations,
        ];
        let mut programs = lists
            .into_iter()
            .flatten()
            .chain(self.messages.iter().flatten());
        programs.any(|program| program.uses(variable))
    }
}

impl Rules for ValidatingAdmissionPolicy {
    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        common(spec, &matching::OPERATIONS, errors);
        let (validations, annotations) = (spec.at("validations"), spec.at("auditAnnotations"));
        if validations.is_empty() && annotations.is_empty() {
            for list in [validations, annotations] {
                errors.required(
                    list,
                    "validations or auditAnnotations must contain at least one item",
                );
            }
        }
        for validation in validations.items() {
            message(validation.at("message"), errors);
            errors.one_of(
                validation.at("reason"),
                &["Forbidden", "Invalid", "RequestEntityTooLarge"],
            );
        }
        audit_annotations(annotations, object.at("metadata").at("name").text(), errors);
    }

    fn validate_create(&self, object: Field, errors: &mut Errors) {
        compile(object.at("spec"), None, errors);
    }

    fn validate_update(&self, object: Field, old: Field, errors: &mut Errors) {
        compile(object.at("spec"), Some(old.at("spec")), errors);
    }
}

pub fn compile(spec: Field, old: Option<Field>, errors: &mut Errors) -> Programs {
    let mut compiler = Compiler::new(spec.at("paramKind").is_set(), old);
    let mut programs = Programs {
        conditions: compiler.conditions(spec.at("matchConditions"), errors),
        variables: compiler.variables(spec.at("variables"), errors),
        ..Programs::default()
    };
    for validation in spec.at("validations").items() {
        let program = compiler.expression(validation.at("expression"), &[Type::Bool], errors);
        programs.validations.extend(program);
        programs
            .messages
            .push(compiler.message(validation.at("messageExpression"), errors));
    }
    for value in spec.at("auditAnnotations").each("valueExpression") {
        programs.annotations.extend(compiler.expression(
            value,
            &[Type::Null, Type::String],
            errors,
        ));
    }
    programs
}

/// What a mutating policy has too.
pub(super) fn common(spec: Field, operations: &[&str], errors: &mut Errors) {
    matching::failure_policy(spec, errors);
    if let Some(kind) = spec.at("paramKind").present() {
        param_kind(kind, errors);
    }
    let constraints = spec.at("matchConstraints");
    if errors.require_set(constraints, "") {
        matching::resources(constraints, operations, errors);
        errors.require(constraints.at("resourceRules"));
    }
}

fn param_kind(given: Field, errors: &mut Errors) {
    let api_version = given.at("apiVersion");
    if errors.require(api_version) {
        let Gvk { group, version, .. } = Gvk::new(api_version.text(), "");
        if !group.is_empty() {
            errors.format_of(api_version, &group, names::subdomain);
        }
        errors.format_of(api_version, &version, dns1035_label);
    }
    errors.require_format(given.at("kind"), kind_name);
}

pub fn kind_name(kind: &str) -> Vec<String> {
    let faults = dns1035_label(&kind.to_lowercase());
    let joined = || {
        format!(
            "may have mixed case, but should otherwise match: {}",
            faults.join(",")
        )
    };
    Vec::from_iter((!faults.is_empty()).then(joined))
}

fn message(message: Field, errors: &mut Errors) {
    if !message.is_empty() && is_blank(message) {
        errors.invalid(message, "must be non-empty if specified");
    } else if message.text().trim().contains(['\n', '\r']) {
        errors.invalid(message, "must not contain line breaks");
    }
}

fn audit_annotations(list: Field, policy: &str, errors: &mut Errors) {
    if list.len() > MOST_ANNOTATIONS {
        errors.invalid_unquoted(
            list,
            format!("must not have more than {MOST_ANNOTATIONS} auditAnnotations"),
        );
    }
    errors.unique(list.each("key"));
    for annotation in list.items() {
        let (key, value) = (annotation.at("key"), annotation.at("valueExpression"));
        errors.format_of(key, &format!("{policy}/{}", key.text()), names::qualified);
        if value.text().trim().len() > ANNOTATION_EXPRESSION_BYTES {
            errors.required(
                value,
                format!("must not exceed {ANNOTATION_EXPRESSION_BYTES} bytes in length"),
            );
        }
    }
}
