//! The spec of a Job, or of a CronJob's template for one.

use std::collections::HashSet;

use super::pod_spec::{self, Owner};
use crate::validation::{Errors, Field, names};

const MANY: i64 = 100_000;
/// The limit on parallelism and on failures where there are more than [`MANY`] indexes.
const MANY_AT_ONCE: i64 = 10_000;
const NEEDS_INDEXES: &str = "requires indexed completion mode";

pub fn is_indexed(spec: Field) -> bool {
    spec.at("completionMode").is("Indexed")
}

pub fn validate(spec: Field, errors: &mut Errors) {
    for name in [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ] {
        errors.non_negative(spec.at(name));
    }
    errors.format(spec.at("managedBy"), names::domain_prefixed_path);
    errors.at_most_bytes(spec.at("managedBy"), 63);
    errors.one_of(spec.at("completionMode"), &["NonIndexed", "Indexed"]);
    if spec.at("maxFailedIndexes").is_set() {
        errors.require_set(
            spec.at("backoffLimitPerIndex"),
            "when maxFailedIndexes is specified",
        );
    }
    if is_indexed(spec) {
        indexes(spec, errors);
        success_policy(spec, errors);
    } else {
        for (_, field) in
            spec.members(&["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"])
        {
            errors.invalid(field, NEEDS_INDEXES);
        }
    }
    failure_policy(spec, errors);
    pod_spec::template(spec.at("template"), Owner::Template, errors);
    let restart = spec.at("template").at("spec").at("restartPolicy");
    if matches!(restart.text(), "" | "Always") {
        errors.required(restart, r#"valid values: "OnFailure", "Never""#);
    } else if restart.is("OnFailure") && spec.at("podFailurePolicy").is_set() {
        errors.invalid(
            restart,
            r#"only "Never" is supported when podFailurePolicy is specified"#,
        );
    }
}

fn indexes(spec: Field, errors: &mut Errors) {
    let [completions, parallelism, failures] =
        ["completions", "parallelism", "maxFailedIndexes"].map(|name| spec.at(name));
    if errors.require_set(completions, "when completion mode is Indexed")
        && failures.is_set()
        && failures.int() > completions.int()
    {
        errors.invalid(failures, "must be less than or equal to completions");
    }
    let is_large = completions.int() > MANY && spec.at("backoffLimitPerIndex").is_set();
    if is_large {
        errors.require_set(
            failures,
            "must be specified when completions is above 100000",
        );
    }
    for count in [parallelism, failures] {
        errors.at_most(count, if is_large { MANY_AT_ONCE } else { MANY });
    }
}

fn failure_policy(spec: Field, errors: &mut Errors) {
    let policy = spec.at("podFailurePolicy");
    let replacements: &[&str] = if policy.is_set() {
        &["Failed"]
    } else {
        &["Failed", "TerminatingOrFailed"]
    };
    errors.one_of(spec.at("podReplacementPolicy"), replacements);
    let Some(rules) = policy.at("rules").present() else {
        return;
    };
    errors.at_most_items(rules, 20);
    let containers = pod_spec::containers(spec.at("template").at("spec"))
        .map(|it| it.at("name").text())
        .collect();
    for rule in rules.items() {
        let [action, codes, conditions] =
            ["action", "onExitCodes", "onPodConditions"].map(|name| rule.at(name));
        errors.require_one_of(action, &["Count", "FailIndex", "FailJob", "Ignore"]);
        if action.is("FailIndex") && !spec.at("backoffLimitPerIndex").is_set() {
            errors.invalid(action, "requires the backoffLimitPerIndex to be set");
        }
        match (codes.is_set(), !conditions.is_empty()) {
            (true, true) => errors.invalid_unquoted(
                rule,
                "specifying both OnExitCodes and OnPodConditions is not supported",
            ),
            (false, false) => errors.invalid_unquoted(
                rule,
                "specifying one of OnExitCodes and OnPodConditions is required",
            ),
            _ => {}
        }
        if codes.is_set() {
            exit_codes(codes, &containers, errors);
        }
        errors.at_most_items(conditions, 20);
        for condition in conditions.items() {
            errors.require_format(condition.at("type"), names::qualified);
            errors.require_one_of(condition.at("status"), &["False", "True", "Unknown"]);
        }
    }
}

fn exit_codes(codes: Field, containers: &HashSet<&str>, errors: &mut Errors) {
    let [container, operator, values] =
        ["containerName", "operator", "values"].map(|name| codes.at(name));
    errors.require_one_of(operator, &["In", "NotIn"]);
    if container.is_set() && !containers.contains(container.text()) {
        errors.invalid(
            container,
            "must be one of the container or initContainer names in the pod template",
        );
    }
    errors.require_with(values, "at least one value is required");
    errors.at_most_items(values, 255);
    Errors::repeats(values.items(), Field::int).for_each(|code| errors.duplicate(code));
    for zero in values
        .items()
        .filter(|code| code.int() == 0 && operator.is("In"))
    {
        errors.invalid(zero, "must not be 0 for the In operator");
    }
    if !values.items().map(Field::int).is_sorted() {
        errors.invalid(values, "must be ordered");
    }
}

fn success_policy(spec: Field, errors: &mut Errors) {
    let (Some(policy), Some(completions)) = (
        spec.at("successPolicy").present(),
        spec.at("completions").number(),
    ) else {
        return;
    };
    let rules = policy.at("rules");
    errors.require_with(
        rules,
        "at least one rules must be specified when the successPolicy is specified",
    );
    errors.at_most_items(rules, 20);
    for rule in rules.items() {
        let (indexes, count) = (rule.at("succeededIndexes"), rule.at("succeededCount"));
        if !indexes.is_set() && !count.is_set() {
            errors.required(
                rule,
                "at least one of succeededCount or succeededIndexes must be specified",
            );
        }
        errors.at_most_bytes(indexes, 64 * 1024);
        errors.non_negative(count);
        let listed = count_indexes(indexes.text(), completions).unwrap_or_else(|fault| {
            errors.invalid(indexes, format!("error parsing succeededIndexes: {fault}"));
            0
        });
        let (most, source) = match indexes.is_set() {
            true => (listed, "indexes in the specified succeededIndexes field"),
            false => (completions, "specified completions"),
        };
        if count.is_set() && count.int() > most {
            errors.invalid(
                count,
                format!("must be less than or equal to {most} (the number of {source})"),
            );
        }
    }
}

/// The number of indexes in a list such as `0,2-4`, whose numbers must all ascend.
fn count_indexes(list: &str, completions: i64) -> Result<i64, String> {
    let mut last = -1;
    let mut next = |text: &str| match text.parse::<u32>().map(i64::from) {
        Err(_) => Err(format!(
            "cannot convert string to integer for index: {text:?}"
        )),
        Ok(index) if index >= completions => Err(format!("too large index: {text:?}")),
        Ok(index) if index <= last => Err(format!(
            "non-increasing order, previous: {last}, current: {index}"
        )),
        Ok(index) => {
            last = index;
            Ok(index)
        }
    };
    let intervals = list.split(',').filter(|_| !list.is_empty());
    intervals
        .map(|interval| match interval.split_once('-') {
            Some((first, end)) => next(first).and_then(|first| Ok(next(end)? - first + 1)),
            None => next(interval).map(|_| 1),
        })
        .sum()
}

pub fn warn(spec: Field, errors: &mut Errors) {
    if is_indexed(spec)
        && spec.at("completions").int() > MANY
        && spec.at("parallelism").int() > MANY_AT_ONCE
    {
        errors.warn(spec, "In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail");
    }
}
