//! StatefulSet.

use holdfast_core::KubeVersion;
use serde_json::{Map, Value};

use super::Rules;
use crate::builtin::parts::gated::Feature;
use crate::builtin::parts::pod_spec::Owner;
use crate::builtin::parts::{claim_spec, gated, pod_defaults, pod_spec, pod_warnings, workload};
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field, amount, names};

pub struct StatefulSet;

const FEATURES: &[Feature] = &[Feature(
    Gate::MaxUnavailableStatefulSet,
    &[&["spec", "updateStrategy", "rollingUpdate", "maxUnavailable"]],
)];

pub fn default_strategy(strategy: &mut Value) {
    if strategy.get("type").is_none() {
        strategy.set("type", "RollingUpdate");
        strategy.fill("rollingUpdate", Map::new());
    }
    if strategy["type"] == "RollingUpdate"
        && let Some(rolling) = strategy.get_mut("rollingUpdate")
    {
        rolling.fill("partition", 0);
    }
}

impl Rules for StatefulSet {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::label(name)
    }

    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, object, old, release);
        pod_defaults::drop_gated(workload::POD_SPEC, object, old, release);
        for claim in object
            .get_mut("spec")
            .into_iter()
            .flat_map(|spec| spec.items_mut("volumeClaimTemplates"))
        {
            claim.set("apiVersion", "v1");
            claim.set("kind", "PersistentVolumeClaim");
        }
        if Gate::MaxUnavailableStatefulSet.is_on(release.version())
            && let Some(rolling) = object.pointer_mut("/spec/updateStrategy/rollingUpdate")
        {
            rolling.fill("maxUnavailable", 1);
        }
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        workload::counts(spec, errors);
        errors.non_negative(spec.at("ordinals").at("start"));
        errors.one_of(
            spec.at("podManagementPolicy"),
            &["OrderedReady", "Parallel"],
        );
        for name in ["whenDeleted", "whenScaled"] {
            errors.one_of(
                spec.at("persistentVolumeClaimRetentionPolicy").at(name),
                &["Retain", "Delete"],
            );
        }
        strategy(spec.at("updateStrategy"), errors);
        workload::selects_own_pods("StatefulSet", spec, errors);
        let template = spec.at("template");
        pod_spec::template_metadata(template, errors);
        workload::runs_for_ever("StatefulSet", template.at("spec"), errors);
        if errors.since(KubeVersion::V1_34) {
            let owner = Owner::StatefulSet(spec.at("volumeClaimTemplates"));
            errors.tolerable("the pod spec", |errors| {
                pod_spec::template_spec(template, owner, errors)
            });
        } else if !matches!(
            template.at("spec").at("restartPolicy").text(),
            "OnFailure" | "Never"
        ) {
            errors.one_of(template.at("spec").at("restartPolicy"), &["Always"]);
        }
    }

    /// These are frozen, so an update can't be asked to mend them.
    fn validate_create(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        if let Some(service) = spec.at("serviceName").filled() {
            errors.format(service, names::label);
        }
        if errors.since(KubeVersion::V1_34) {
            spec.at("volumeClaimTemplates")
                .each("spec")
                .for_each(|claim| claim_spec::validate(claim, errors));
        }
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        let spec = object.at("spec");
        if workload::is_new_generation(object, old) {
            pod_warnings::template(spec.at("template"), errors);
        }
        spec.at("volumeClaimTemplates")
            .each("spec")
            .for_each(|claim| claim_spec::warn(claim, errors));
        let history = spec.at("revisionHistoryLimit");
        if history.int() < 0 {
            errors.warn(
                history,
                "a negative value retains all historical revisions; a value >= 0 is recommended",
            );
        }
    }
}

fn strategy(strategy: Field, errors: &mut Errors) {
    let (kind, rolling) = (strategy.at("type"), strategy.at("rollingUpdate"));
    errors.one_of(kind, &["RollingUpdate", "OnDelete"]);
    if kind.is("OnDelete") && rolling.is_set() {
        errors.invalid(rolling, "only allowed for updateStrategy 'RollingUpdate'");
        errors.hint("set `rollingUpdate: null` to remove the stored one");
    } else if kind.is("RollingUpdate") {
        let unavailable = rolling.at("maxUnavailable");
        errors.non_negative(rolling.at("partition"));
        amount::count_or_share(unavailable, errors);
        if unavailable.is_set() && amount::is_none(unavailable) {
            errors.invalid(unavailable, "cannot be 0");
        }
    }
}
