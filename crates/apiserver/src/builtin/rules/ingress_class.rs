//! IngressClass.

use super::Rules;
use super::ingress;
use crate::validation::{Errors, Field, names};

pub struct IngressClass;

impl Rules for IngressClass {
    fn validate(&self, class: Field, errors: &mut Errors) {
        let spec = class.at("spec");
        errors.require_format(spec.at("controller"), names::domain_prefixed_path);
        errors.at_most_bytes(spec.at("controller"), 250);
        let Some(parameters) = spec.at("parameters").present() else {
            return;
        };
        ingress::typed_reference(parameters, errors);
        let (scope, namespace) = (parameters.at("scope"), parameters.at("namespace"));
        match scope.text() {
            "Cluster" => errors.forbid(namespace, "`parameters.scope` is set to 'Cluster'"),
            "Namespace" if namespace.is_set() => errors.format(namespace, names::label),
            "Namespace" => errors.required(namespace, "`parameters.scope` is set to 'Namespace'"),
            _ => errors.unsupported(scope, &["Cluster", "Namespace"]),
        }
    }
}
