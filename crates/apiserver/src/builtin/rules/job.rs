//! Job. A CronJob's template has none of these defaults.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::{job_spec, pod_defaults, pod_spec, workload};
use crate::edit::Edit;
use crate::gates::Gate;
use crate::lifecycle;
use crate::release::Release;
use crate::validation::{Errors, Field, names, selector};

pub struct Job;

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
/// The labels that tie Pods to their Job, and the field of its metadata that each holds.
const LABELS: [(&str, &str); 4] = [
    (UID_LABEL, "uid"),
    ("controller-uid", "uid"),
    ("batch.kubernetes.io/job-name", "name"),
    ("job-name", "name"),
];
pub const WAY_OUT: &str = "give the Job a new name, or recreate it";

pub fn default(job: &mut Value) {
    job.within("spec", |spec| {
        if spec.get("parallelism").is_none() {
            spec.fill("completions", 1);
            spec.set("parallelism", 1);
        }
        let per_index = spec.get("backoffLimitPerIndex").is_some();
        spec.fill("backoffLimit", if per_index { i32::MAX } else { 6 });
        spec.fill("completionMode", "NonIndexed");
        spec.fill("suspend", false);
        spec.fill("manualSelector", false);
        let replaced = match spec.get("podFailurePolicy") {
            Some(_) => "Failed",
            None => "TerminatingOrFailed",
        };
        spec.fill("podReplacementPolicy", replaced);
    });
    inherit_labels(job);
}

fn inherit_labels(job: &mut Value) {
    if let Some(labels) = job["spec"]["template"]["metadata"].get("labels").cloned() {
        job.within("metadata", |metadata| metadata.fill("labels", labels));
    }
}

impl Rules for Job {
    fn complete(&self, job: &mut Value, old: Option<&Value>, release: &Release) {
        generate_selector(job, old);
        pod_defaults::drop_gated(workload::POD_SPEC, job, old, release);
    }

    fn validate(&self, job: Field, errors: &mut Errors) {
        let (spec, name) = (job.at("spec"), job.at("metadata").at("name"));
        job_spec::validate(spec, errors);
        let is_well_formed = workload::selects_template(spec, errors);
        if !spec.at("manualSelector").is_true() && spec.at("selector").is_set() {
            errors.tolerable("generated labels", |errors| {
                generated_selector(job, is_well_formed, errors)
            });
        }
        let completions = spec.at("completions").int();
        if job_spec::is_indexed(spec) && completions > 0 {
            let last_host = format!("{}-{}", name.text(), completions - 1);
            if !names::label(&last_host).is_empty() {
                errors.invalid(
                    name,
                    format!("will not able to create pod with invalid DNS label: {last_host}"),
                );
            }
        }
    }

    /// The `kubernetes` pack has the newest version's rules. Older ones let less of a suspended Job change.
    fn validate_update(&self, job: Field, old: Field, errors: &mut Errors) {
        let (template, stored) = (job.at("spec").at("template"), old.at("spec").at("template"));
        if !is_at_rest(old) || template.value() == stored.value() {
            return;
        }
        if old.at("status").at("startTime").is_set()
            && !errors.has(Gate::MutableSchedulingDirectivesForSuspendedJobs)
        {
            errors.invalid_unquoted(template, "field is immutable once the Job has started");
            return errors.hint(WAY_OUT);
        }
        for (container, stored) in
            pod_spec::containers(template.at("spec")).zip(pod_spec::containers(stored.at("spec")))
        {
            let resources = container.at("resources");
            let is_resized = container.at("name").is(stored.at("name").text())
                && resources.value() != stored.at("resources").value();
            if is_resized && !errors.has(Gate::MutablePodResourcesForSuspendedJobs) {
                errors.invalid(resources, "field is immutable");
                errors.hint(WAY_OUT);
            }
        }
    }

    fn warn(&self, job: Field, old: Option<Field>, errors: &mut Errors) {
        workload::warn(job, old, job.at("spec").at("template"), errors);
        job_spec::warn(job.at("spec"), errors);
    }
}

/// Suspended, with no Pod left.
fn is_at_rest(job: Field) -> bool {
    let status = job.at("status");
    let has_stopped = status
        .at("conditions")
        .items()
        .any(|it| it.at("type").is("Suspended") && it.at("status").is("True"));
    job.at("spec").at("suspend").is_true()
        && status.at("active").int() == 0
        && (has_stopped || !status.at("startTime").is_set())
}

fn generated_selector(job: Field, is_well_formed: bool, errors: &mut Errors) {
    let (spec, metadata) = (job.at("spec"), job.at("metadata"));
    let labels = spec.at("template").at("metadata").at("labels");
    for (key, source) in LABELS {
        let (label, wanted) = (labels.key(key), metadata.at(source).text());
        if !label.is(wanted) {
            errors.invalid(label, format!("must be the Job's {source}"));
            errors.hint("leave the label to the server");
        }
    }
    let generated = |key| {
        LABELS
            .iter()
            .find(|label| label.0 == key)
            .map(|label| metadata.at(label.1).text())
    };
    if is_well_formed && !selector::matches(spec.at("selector"), generated) {
        errors.invalid(spec.at("selector"), "`selector` not auto-generated");
        errors.hint("leave it out, or set `manualSelector: true`");
    }
}

/// Ties the Job to its Pods by its uid, unless the author has taken that on.
fn generate_selector(job: &mut Value, old: Option<&Value>) {
    let is_manual = |job: &Value| job["spec"]["manualSelector"] == true;
    // An object that was exported from a cluster names a selector that no manifest did.
    let stays_as_merged = |old| is_manual(old) || !lifecycle::has_own_uid(old);
    if is_manual(job) || old.is_some_and(stays_as_merged) {
        return;
    }
    let own = job["metadata"].clone();
    let inherits = own["labels"] == job["spec"]["template"]["metadata"]["labels"];
    job.within("spec", |spec| {
        spec.within("selector", |selector| {
            selector.within("matchLabels", |labels| {
                labels.fill(UID_LABEL, own["uid"].clone())
            });
        });
        if let Some(metadata) = spec.pointer_mut("/template/metadata") {
            metadata.within("labels", |labels| {
                LABELS
                    .iter()
                    .for_each(|(key, source)| labels.fill(key, own[source].clone()));
            });
        }
    });
    if inherits {
        job.within("metadata", |metadata| drop(metadata.unset("labels")));
        inherit_labels(job);
    }
}
