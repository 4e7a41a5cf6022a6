//! PodDisruptionBudget.

use super::Rules;
use crate::release::Release;
use crate::validation::{Errors, Field, amount, names, selector};

pub struct PodDisruptionBudget;

impl Rules for PodDisruptionBudget {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::path_segment(name)
    }

    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, budget: Field, errors: &mut Errors) {
        let spec = budget.at("spec");
        let bounds = spec.members(&["minAvailable", "maxUnavailable"]);
        if bounds
            .inspect(|(_, bound)| amount::count_or_share(*bound, errors))
            .count()
            > 1
        {
            errors.invalid(
                spec.at("maxUnavailable"),
                "minAvailable and maxUnavailable cannot be both set",
            );
        }
        selector::label_selector(spec.at("selector"), errors);
        errors.one_of(
            spec.at("unhealthyPodEvictionPolicy"),
            &["AlwaysAllow", "IfHealthyBudget"],
        );
    }
}
