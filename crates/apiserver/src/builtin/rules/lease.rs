//! Lease.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::gated;
use crate::builtin::parts::gated::Feature;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct Lease;

const FEATURES: &[Feature] = &[Feature(
    Gate::CoordinatedLeaderElection,
    &[&["spec", "strategy|preferredHolder"]],
)];

impl Rules for Lease {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn complete(&self, lease: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, lease, old, release);
    }

    fn validate(&self, lease: Field, errors: &mut Errors) {
        errors.positive(lease.at("spec").at("leaseDurationSeconds"));
        errors.non_negative(lease.at("spec").at("leaseTransitions"));
    }
}
