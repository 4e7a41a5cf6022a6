//! Computed defaults of a Job. A CronJob's template has none of them.

use serde_json::Value;

use crate::edit::Edit;
use crate::lifecycle;

pub fn default_job(job: &mut Value) {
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

/// Ties the Job to its Pods by its uid, unless the author has taken that on.
pub fn generate_selector(job: &mut Value, old: Option<&Value>) {
    let is_manual = |job: &Value| job["spec"]["manualSelector"] == true;
    // An object that was exported from a cluster names a selector that no manifest did.
    let stays_as_merged = |old| is_manual(old) || !lifecycle::has_own_uid(old);
    if is_manual(job) || old.is_some_and(stays_as_merged) {
        return;
    }
    let (name, uid) = (
        job["metadata"]["name"].clone(),
        job["metadata"]["uid"].clone(),
    );
    let inherits = job["metadata"]["labels"] == job["spec"]["template"]["metadata"]["labels"];
    job.within("spec", |spec| {
        spec.within("selector", |selector| {
            selector.within("matchLabels", |labels| {
                labels.fill("batch.kubernetes.io/controller-uid", uid.clone());
            });
        });
        let Some(metadata) = spec.pointer_mut("/template/metadata") else {
            return;
        };
        metadata.within("labels", |labels| {
            for (label, value) in [("job-name", name), ("controller-uid", uid)] {
                labels.fill(&format!("batch.kubernetes.io/{label}"), value.clone());
                labels.fill(label, value);
            }
        });
    });
    if inherits {
        job.within("metadata", |metadata| drop(metadata.unset("labels")));
        inherit_labels(job);
    }
}
