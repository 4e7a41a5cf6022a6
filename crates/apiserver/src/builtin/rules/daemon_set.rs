//! DaemonSet.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::{pod_defaults, pod_warnings, workload};
use crate::release::Release;
use crate::validation::{Errors, Field, amount};

pub struct DaemonSet;

impl Rules for DaemonSet {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated(workload::POD_SPEC, object, old, release);
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        workload::validate("DaemonSet", spec, errors);
        let strategy = spec.at("updateStrategy");
        errors.one_of(strategy.at("type"), &["RollingUpdate", "OnDelete"]);
        if strategy.at("type").is("RollingUpdate") {
            rolling_update(strategy.at("rollingUpdate"), errors);
        }
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        let template = object.at("spec").at("template");
        if old.is_none_or(|old| old.at("spec").at("template").value() != template.value()) {
            pod_warnings::template(template, errors);
        }
    }
}

fn rolling_update(rolling: Field, errors: &mut Errors) {
    let (unavailable, surge) = (rolling.at("maxUnavailable"), rolling.at("maxSurge"));
    amount::count_or_share(unavailable, errors);
    amount::count_or_share(surge, errors);
    match (amount::is_none(unavailable), amount::is_none(surge)) {
        (false, false) => errors.invalid(surge, "may not be set when maxUnavailable is non-zero"),
        (true, true) => errors.required(unavailable, "cannot be 0 when maxSurge is 0"),
        _ => {}
    }
}
