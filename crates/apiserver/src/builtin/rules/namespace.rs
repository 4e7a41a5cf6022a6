//! Namespace.

use crate::metadata;
use holdfast_core::Loose;
use serde_json::Value;

use super::Rules;
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field, names};

pub struct Namespace;

pub fn label_with_name(namespace: &mut Value) {
    if let Some(name) = namespace["metadata"].get("name").cloned() {
        namespace.within("metadata", |metadata| {
            metadata.within("labels", |labels| {
                labels.set("kubernetes.io/metadata.name", name)
            });
        });
    }
}

impl Rules for Namespace {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::label(name)
    }

    fn complete(&self, namespace: &mut Value, old: Option<&Value>, _: &Release) {
        match old {
            Some(old) => namespace.copy("spec", old),
            None if namespace["spec"]["finalizers"]
                .items()
                .contains(&"kubernetes".into()) => {}
            None => namespace.within("spec", |spec| {
                spec.push_to("finalizers", "kubernetes".into())
            }),
        }
    }

    fn validate_create(&self, namespace: Field, errors: &mut Errors) {
        for finalizer in namespace.at("spec").at("finalizers").items() {
            errors.format(finalizer, names::qualified);
            if metadata::is_unqualified(finalizer.text()) {
                errors.invalid(finalizer, metadata::UNQUALIFIED);
            }
        }
    }
}
