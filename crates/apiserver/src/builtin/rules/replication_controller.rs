//! ReplicationController.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::pod_spec::Owner;
use crate::builtin::parts::{pod_defaults, pod_spec, workload};
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct ReplicationController;

pub fn default(controller: &mut Value) {
    if let Some(labels) = controller["spec"]["template"]["metadata"]
        .get("labels")
        .cloned()
    {
        controller.within("spec", |spec| spec.fill("selector", labels.clone()));
        controller.within("metadata", |metadata| metadata.fill("labels", labels));
    }
}

impl Rules for ReplicationController {
    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated(workload::POD_SPEC, object, old, release);
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        let (wanted, template) = (spec.at("selector"), spec.at("template"));
        workload::counts(spec, errors);
        errors.require(wanted);
        if !errors.require_set(template, "") {
            return;
        }
        let labels = template.at("metadata").at("labels");
        if wanted
            .entries()
            .any(|(key, value)| labels.key(key).value() != value.value())
        {
            workload::misses_template(labels, errors);
        }
        pod_spec::template(template, Owner::Template, errors);
        workload::runs_for_ever("ReplicationController", template.at("spec"), errors);
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        workload::warn(object, old, object.at("spec").at("template"), errors);
    }
}
