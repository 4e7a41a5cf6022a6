//! RoleBinding and ClusterRoleBinding.

use super::Rules;
use crate::builtin::parts::rbac;
use crate::release::Release;
use crate::validation::{Errors, Field, names};

pub struct RoleBinding(pub rbac::Scope);

impl Rules for RoleBinding {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::path_segment(name)
    }

    fn validate(&self, binding: Field, errors: &mut Errors) {
        rbac::binding(binding, self.0, errors);
    }
}
