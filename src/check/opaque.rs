//! Manifests that a tool rewrites on their way to the cluster, so that a verdict on their text
//! would be about an object that the cluster never sees.

use holdfast_core::{Decision, Operation};
use serde_json::Value;

use super::pairing::Write;
use super::side::Role;
use crate::report::Finding;

const PATCH: &str =
    "a Kustomize patch is only part of an object, so this is not judged; pipe in `kustomize build`";
const ENCRYPTED: &str =
    "it is encrypted with SOPS, so this is not judged; pipe in `sops --decrypt`";

/// Leaves such a manifest unchecked, with a warning if it is new or has changed.
pub fn verdict(role: Role, object: &Value, write: &Write) -> Option<(Operation, Decision)> {
    let (operation, earlier) = match write {
        Write::Delete | Write::Unknown(_) => return None,
        Write::Create if role != Role::Patch => (Operation::Create, None),
        Write::Update(earlier) => (Operation::Update, Some(earlier)),
        Write::Create | Write::Apply(_) => (Operation::Update, None),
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
    Some((
        operation,
        Decision {
            warnings: Vec::from_iter(warning),
            ..Decision::default()
        },
    ))
}

fn is_encrypted(object: &Value) -> bool {
    object["sops"]["mac"].is_string()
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
