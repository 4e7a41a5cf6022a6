//! CronJob.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::{job_spec, pod_defaults, workload};
use crate::release::Release;
use crate::validation::{Errors, Field, cron};

pub struct CronJob;

/// The controller adds eleven characters to name a Job.
const LONGEST_NAME: usize = 52;

impl Rules for CronJob {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        pod_defaults::drop_gated("/spec/jobTemplate/spec/template/spec", object, old, release);
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let spec = object.at("spec");
        let (schedule, zone) = (spec.at("schedule"), spec.at("timeZone"));
        errors.require_format(schedule, cron::schedule);
        if schedule.text().contains("TZ") {
            errors.tolerable("a zone in the schedule", |errors| {
                errors.invalid(
                    schedule,
                    "cannot use TZ or CRON_TZ in schedule, use timeZone field instead",
                );
            });
            if zone.is_set() {
                errors.invalid(
                    schedule,
                    "cannot use both timeZone field and TZ or CRON_TZ in schedule",
                );
            }
        }
        errors.tolerable(zone.text(), |errors| errors.format(zone, cron::time_zone));
        errors.one_of(
            spec.at("concurrencyPolicy"),
            &["Allow", "Forbid", "Replace"],
        );
        for name in [
            "startingDeadlineSeconds",
            "successfulJobsHistoryLimit",
            "failedJobsHistoryLimit",
        ] {
            errors.non_negative(spec.at(name));
        }
        let job = spec.at("jobTemplate").at("spec");
        job_spec::validate(job, errors);
        if job.at("selector").is_set() {
            errors.invalid(job.at("selector"), "`selector` will be auto-generated");
        }
        if job.at("manualSelector").is_true() {
            errors.unsupported(job.at("manualSelector"), &["nil", "false"]);
        }
    }

    fn validate_create(&self, object: Field, errors: &mut Errors) {
        let name = object.at("metadata").at("name");
        if name.len() > LONGEST_NAME {
            errors.invalid(
                name,
                format!("must be no more than {LONGEST_NAME} characters"),
            );
        }
    }

    fn warn(&self, object: Field, old: Option<Field>, errors: &mut Errors) {
        let (job, schedule) = (
            object.at("spec").at("jobTemplate").at("spec"),
            object.at("spec").at("schedule"),
        );
        workload::warn(object, old, job.at("template"), errors);
        job_spec::warn(job, errors);
        if schedule.text().contains("TZ") {
            errors.warn(
                schedule,
                "cannot use TZ or CRON_TZ in schedule, use timeZone instead",
            );
        }
    }
}
