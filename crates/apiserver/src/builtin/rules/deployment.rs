//! Deployment.

use serde_json::{Map, Value};

use super::Rules;
use crate::builtin::parts::{pod_defaults, workload};
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field, amount};

pub struct Deployment;

/// Also a DaemonSet's.
pub fn default_strategy(strategy: &mut Value) {
    if strategy["type"] == "RollingUpdate" {
        strategy.fill("rollingUpdate", Map::new());
    }
}

impl Rules for Deployment {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated(workload::POD_SPEC, object, old, release);
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        workload::validate("Deployment", spec, errors);
        strategy(spec.at("strategy"), errors);
        let deadline = spec.at("progressDeadlineSeconds");
        if deadline.int() <= spec.at("minReadySeconds").int() {
            errors.invalid(deadline, "must be greater than minReadySeconds");
        }
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        workload::warn(object, old, object.at("spec").at("template"), errors);
    }
}

fn strategy(strategy: Field, errors: &mut Errors) {
    let (kind, rolling) = (strategy.at("type"), strategy.at("rollingUpdate"));
    errors.one_of(kind, &["Recreate", "RollingUpdate"]);
    if kind.is("Recreate") && rolling.is_set() {
        errors.forbidden(
            rolling,
            "may not be specified when strategy `type` is 'Recreate'",
        );
        errors.hint("remove it; where the server has added it, apply `rollingUpdate: null` once, client-side");
    } else if kind.is("RollingUpdate") {
        let (unavailable, surge) = (rolling.at("maxUnavailable"), rolling.at("maxSurge"));
        amount::count_or_share(unavailable, errors);
        amount::count_or_percent(surge, errors);
        if amount::is_none(unavailable) && amount::is_none(surge) {
            errors.invalid(unavailable, "may not be 0 when `maxSurge` is 0");
        }
    }
}
