//! CSIDriver.

use holdfast_core::KubeVersion;
use serde_json::Value;

use super::Rules;
use crate::builtin::parts::gated::Feature;
use crate::builtin::parts::{gated, projections};
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct CsiDriver;

const FEATURES: &[Feature] = &[
    Feature(
        Gate::MutableCSINodeAllocatableCount,
        &[&["spec", "nodeAllocatableUpdatePeriodSeconds"]],
    ),
    Feature(
        Gate::VolumeLimitScaling,
        &[&["spec", "preventPodSchedulingIfMissing"]],
    ),
];

impl Rules for CsiDriver {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, driver: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, driver, old, release);
    }

    fn validate(&self, driver: Field, errors: &mut Errors) {
        let spec = driver.at("spec");
        errors.one_of(
            spec.at("fsGroupPolicy"),
            &["File", "None", "ReadWriteOnceWithFSType"],
        );
        spec.at("volumeLifecycleModes")
            .items()
            .for_each(|mode| errors.one_of(mode, &["Persistent", "Ephemeral"]));
        errors.at_least(spec.at("nodeAllocatableUpdatePeriodSeconds"), 10);
        let (tokens, in_secrets) = (
            spec.at("tokenRequests"),
            spec.at("serviceAccountTokenInSecrets"),
        );
        errors.unique(tokens.each("audience"));
        tokens
            .each("expirationSeconds")
            .for_each(|seconds| projections::token_lifetime(seconds, errors));
        if in_secrets.is_set() && tokens.is_empty() {
            errors.invalid(
                in_secrets,
                "serviceAccountTokenInSecrets is set but no tokenRequests are specified",
            );
        }
    }

    fn warn(&self, driver: Field, old: Option<Field>, errors: &mut Errors) {
        let (tokens, in_secrets) = (
            driver.at("spec").at("tokenRequests"),
            driver.at("spec").at("serviceAccountTokenInSecrets"),
        );
        let are_new = tokens.is_set()
            && old.is_none_or(|old| old.at("spec").at("tokenRequests").value() != tokens.value());
        if are_new && !in_secrets.is_set() && errors.since(KubeVersion::V1_35) {
            errors.warn(in_secrets, "is unset; if supported by this CSI driver, set to true to prevent possible logging of tokens in volume attributes");
        }
    }
}
