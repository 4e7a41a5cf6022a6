//! Role and ClusterRole.

use super::Rules;
use crate::builtin::parts::rbac;
use crate::release::Release;
use crate::validation::{Errors, Field, names, selector};

pub struct Role(pub rbac::Scope);

impl Rules for Role {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::path_segment(name)
    }

    fn validate(&self, role: Field, errors: &mut Errors) {
        rbac::rules(role, self.0, errors);
        if let Some(aggregation) = role.at("aggregationRule").present() {
            let selectors = aggregation.at("clusterRoleSelectors");
            errors.require_with(
                selectors,
                "at least one clusterRoleSelector required if aggregationRule is non-nil",
            );
            selectors
                .items()
                .for_each(|it| selector::label_selector(it, errors));
        }
    }
}
