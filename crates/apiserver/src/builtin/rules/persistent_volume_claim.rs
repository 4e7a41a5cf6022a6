//! PersistentVolumeClaim.

use holdfast_core::Loose;
use serde_json::Value;

use super::Rules;
use crate::builtin::parts::gated::Feature;
use crate::builtin::parts::{claim_spec, gated};
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct PersistentVolumeClaim;

pub const ATTRIBUTES_CLASS: &[Feature] = &[Feature(
    Gate::VolumeAttributesClass,
    &[&["spec", "volumeAttributesClassName"]],
)];

impl Rules for PersistentVolumeClaim {
    fn complete(&self, claim: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(ATTRIBUTES_CLASS, claim, old, release);
        let had_source = old.is_some_and(|old| old["spec"].get("dataSourceRef").is_some());
        claim.within("spec", |spec| {
            let is_foreign = !spec["dataSourceRef"]["namespace"].text().is_empty();
            if is_foreign && !had_source && !release.has(Gate::CrossNamespaceVolumeDataSource) {
                spec.unset("dataSourceRef");
            }
            pair_data_sources(spec, had_source);
        });
    }

    fn validate(&self, claim: Field, errors: &mut Errors) {
        claim_spec::validate(claim.at("spec"), errors);
    }

    fn warn(&self, claim: Field, _: Option<Field>, errors: &mut Errors) {
        claim_spec::warn_of_class_annotation(claim, errors);
        claim_spec::warn(claim.at("spec"), errors);
    }
}

/// A claim's two ways to name its source stand for each other.
fn pair_data_sources(spec: &mut Value, had_source: bool) {
    // Given alone, the older field can name nothing else.
    let source = (
        spec["dataSource"]["apiGroup"].text(),
        spec["dataSource"]["kind"].text(),
    );
    let is_understood = matches!(
        source,
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if !is_understood && !had_source && spec.get("dataSourceRef").is_none() {
        spec.unset("dataSource");
    }
    for (from, to) in [
        ("dataSource", "dataSourceRef"),
        ("dataSourceRef", "dataSource"),
    ] {
        if let Some(mut source) = spec.get(from).cloned()
            && source
                .unset("namespace")
                .is_none_or(|namespace| namespace == "")
        {
            spec.fill(to, source);
        }
    }
}
