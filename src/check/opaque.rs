//! Manifests that a tool rewrites on their way to the cluster, so that a verdict on their text
//! would be about an object that the cluster never sees.

use holdfast_core::{Decision, Operation, member};
use serde_json::Value;

use super::jobs::{Job, Write};
use super::side::{Item, Role};
use crate::report::{Finding, Judgement};

const PATCH: &str = "a Kustomize patch is only part of an object, so this is not judged; check its kustomization without `--render none`";
const ENCRYPTED: &str =
    "it is encrypted with SOPS, so this is not judged; pipe in `sops --decrypt`";

/// Leaves such a manifest unchecked, with a warning if it is new or has changed.
pub fn judgement(job: &Job) -> Option<Judgement> {
    let (role, object) = (job.item.role, job.item.value());
    let earlier = job.earlier.map(Item::value);
    let operation = match job.write {
        Write::Delete | Write::Leave | Write::Unknown(_) => return None,
        Write::Create if role != Role::Patch => Operation::Create,
        Write::Create | Write::Update | Write::Apply(_) => Operation::Update,
    };
    let either = |test: fn(&Value) -> bool| test(object) || earlier.is_some_and(test);
    let cause = if either(is_encrypted) {
        ENCRYPTED
    } else if role == Role::Patch && (earlier.is_none() || either(has_directive)) {
        PATCH
    } else {
        return None;
    };
    let warning = (earlier != Some(object)).then(|| Finding::own(None, cause));
    Some(Judgement::of(
        operation,
        Decision {
            warnings: Vec::from_iter(warning),
            ..Decision::default()
        },
    ))
}

fn is_encrypted(object: &Value) -> bool {
    member(object, "sops").is_some_and(|it| it["mac"].is_string())
}

/// Such as `$patch: delete`.
fn has_directive(patch: &Value) -> bool {
    match patch {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| key.starts_with('$') || has_directive(value)),
        Value::Array(items) => items.iter().any(has_directive),
        _ => false,
    }
}
