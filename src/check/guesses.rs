//! The verdict on a write with unknown values: they are never denied, and hide no other field.

use std::collections::HashSet;

use holdfast_core::{Decision, FieldPath, Violation};
use serde_json::Value;

use super::unknown::{is_afterthought, is_at_or_under, is_identity, put, remove};

/// Each costs a run of the whole chain.
const MOST_CHOICES: usize = 32;

type Versions = [Option<Value>; 2];
type Admit<'a> = &'a dyn Fn(Versions) -> Decision;
type Cause = (String, Option<FieldPath>, String);

/// Admits the write with a value of the right type in each `open` field. A violation counts only if
/// it lies elsewhere, and no other value or the lack of one would mend it.
pub fn admit(mut versions: Versions, open: &[FieldPath], admit: Admit<'_>) -> Decision {
    let (mut decision, choices) = settle(&mut versions, open, admit);
    let is_elsewhere = |it: &Violation| {
        let concerns =
            |path| blames(it, path) || it.reads.iter().any(|it| is_at_or_under(it, path));
        !open.iter().any(concerns) && !is_afterthought(it)
    };
    decision.violations.retain(is_elsewhere);
    decision.warnings.retain(is_elsewhere);
    for (path, choice) in choices.into_iter().take(MOST_CHOICES) {
        if !decision.violations.is_empty() {
            let mut other = versions.clone();
            (other.iter_mut().flatten()).for_each(|it| put(it, path, choice.clone()));
            let stay = causes(&admit(other).violations);
            decision.violations.retain(|it| stay.contains(&cause(it)));
        }
    }
    if !decision.violations.is_empty() {
        keep_what_needs_none(&mut decision.violations, versions, open, admit);
    }
    // It would hand out the stand-ins.
    decision.patch.0.clear();
    decision
}

/// Looks for values that are not refused, since one of the wrong type stops the server before it looks
/// at any other. Also gives the values that the enums among the fields may have.
fn settle<'p>(
    versions: &mut Versions,
    open: &'p [FieldPath],
    admit: Admit<'_>,
) -> (Decision, Vec<(&'p FieldPath, Value)>) {
    let (mut decision, mut choices) = (admit(versions.clone()), Vec::new());
    for attempt in [
        Some(1.into()),
        Some(true.into()),
        Some("eA==".into()),
        None::<Value>,
    ] {
        let mut has_changed = false;
        for path in open.iter().filter(|it| !is_identity(it)) {
            let Some(refusal) = decision.violations.iter().find(|it| blames(it, path)) else {
                continue;
            };
            let is_new = !choices.iter().any(|(known, _)| *known == path);
            let listed = supported(refusal).filter(|_| is_new).unwrap_or_default();
            for object in versions.iter_mut().flatten() {
                match listed.first().or(attempt.as_ref()) {
                    Some(value) => put(object, path, value.clone()),
                    None if remove(object, path) => {}
                    None => put(object, path, "x".into()),
                }
            }
            choices.extend(listed.into_iter().map(|it| (path, it)));
            has_changed = true;
        }
        if !has_changed {
            break;
        }
        decision = admit(versions.clone());
    }
    (decision, choices)
}

fn supported(refusal: &Violation) -> Option<Vec<Value>> {
    let (_, list) = refusal.message.rsplit_once("supported values: ")?;
    serde_json::from_str(&format!("[{list}]")).ok()
}

/// Keeps the violations that stay when the open fields are taken out.
fn keep_what_needs_none(
    violations: &mut Vec<Violation>,
    versions: Versions,
    open: &[FieldPath],
    admit: Admit<'_>,
) {
    let mut without = versions.clone();
    for object in without.iter_mut().flatten() {
        open.iter().for_each(|path| _ = remove(object, path));
    }
    let without = admit(without).violations;
    let stay = causes(&without);
    // Without a required field a CRD's rules don't run. But both versions have the same stand-ins,
    // so a refusal that needs the earlier one is not about them.
    let [_, new] = versions;
    let of_create =
        (without.iter().any(is_afterthought)).then(|| causes(&admit([None, new]).violations));
    violations.retain(|it| {
        let may_read = |read: &FieldPath| open.iter().any(|path| is_at_or_under(path, read));
        let is_of_rule = !it.reads.is_empty();
        stay.contains(&cause(it))
            || is_of_rule && !it.reads.iter().any(may_read)
            || is_of_rule
                && of_create
                    .as_ref()
                    .is_some_and(|all| !all.contains(&cause(it)))
    });
}

fn blames(violation: &Violation, path: &FieldPath) -> bool {
    (violation.field.as_ref()).is_some_and(|field| is_at_or_under(field, path))
}

fn causes(violations: &[Violation]) -> HashSet<Cause> {
    // A rule that misses a field has shown that it reads one.
    let sound = violations
        .iter()
        .filter(|it| !it.message.contains("no such key"));
    sound.map(cause).collect()
}

/// Without the value that the server quotes before the last part of its message.
fn cause(violation: &Violation) -> Cause {
    let detail = violation.message.rsplit(": ").next().unwrap_or_default();
    (
        violation.policy.clone(),
        violation.field.clone(),
        detail.into(),
    )
}
