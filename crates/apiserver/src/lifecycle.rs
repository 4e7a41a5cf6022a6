//! The fields that the server keeps for itself: status and parts of the metadata.

use std::sync::LazyLock;

use holdfast_core::{FieldPath, Loose, Object, Request, same};
use serde_json::Value;

use super::edit::Edit;
use super::field_error::{FieldError, Reason};

/// Stands in for the uid that the server would draw, so that a rule can read one.
const UID: &str = "00000000-0000-0000-0000-000000000000";
/// Stands in for the five characters that the server adds to a `generateName`.
const NAME_SUFFIX: &str = "xxxxx";
const LONGEST_NAME_PREFIX: usize = 58;

static NOW: LazyLock<String> = LazyLock::new(|| format!("{:.0}", jiff::Timestamp::now()));

pub fn has_own_uid(stored: &Value) -> bool {
    stored["metadata"]["uid"] != UID
}

fn generated_name(metadata: &Value) -> Option<String> {
    let prefix = metadata["generateName"].as_str()?;
    let kept = prefix.get(..prefix.floor_char_boundary(LONGEST_NAME_PREFIX))?;
    Some(format!("{kept}{NAME_SUFFIX}"))
}

/// The fault of a write to a `/status` that the kind doesn't have.
pub fn missing_subresource(request: &Request, has_status: bool) -> Option<FieldError> {
    (request.subresource == "status" && !has_status).then(|| {
        let detail = format!("{} has no status subresource", request.kind.kind);
        FieldError::new(Reason::Malformed, FieldPath::default(), detail)
    })
}

/// A plain write leaves `status` as it was, and a write to `/status` changes nothing else.
pub fn separate_status(request: &mut Request) {
    let Some(object) = &mut request.object else {
        return;
    };
    match &request.old_object {
        Some(old) if request.subresource == "status" => {
            let given = std::mem::replace(object, old.clone());
            object.copy("status", &given);
        }
        Some(old) => object.copy("status", old),
        None => drop(object.unset("status")),
    }
}

/// Puts the object into the request's namespace, which is empty for a cluster-scoped kind.
pub fn place_in(object: &mut Value, namespace: &str) {
    if object.namespace() != namespace {
        object.within("metadata", |metadata| match namespace {
            "" => drop(metadata.unset("namespace")),
            _ => metadata.set("namespace", namespace),
        });
    }
}

/// Gives an object the metadata that every stored one has.
pub fn stamp(object: &mut Value, has_generation: bool) {
    object.within("metadata", |metadata| {
        metadata.fill("uid", UID);
        metadata.fill("creationTimestamp", NOW.as_str());
        if has_generation {
            metadata.fill("generation", 1);
        }
        if let Some(name) = generated_name(metadata) {
            metadata.fill("name", name);
        }
    });
}

pub fn stamp_created(object: &mut Value, has_generation: bool) {
    object.within("metadata", |metadata| {
        for key in [
            "generation",
            "deletionTimestamp",
            "deletionGracePeriodSeconds",
        ] {
            metadata.unset(key);
        }
    });
    stamp(object, has_generation);
}

pub fn stamp_updated(object: &mut Value, old: &Value, next_generation: bool) {
    let stored = &old["metadata"];
    object.within("metadata", |metadata| {
        let kept = [
            "uid",
            "creationTimestamp",
            "deletionTimestamp",
            "resourceVersion",
        ];
        for key in kept.into_iter().filter(|key| stored.get(key).is_some()) {
            metadata.copy(key, stored);
        }
        if let Some(seconds) = stored.get("deletionGracePeriodSeconds") {
            metadata.fill("deletionGracePeriodSeconds", seconds.clone());
        }
        match stored["generation"].as_i64() {
            Some(generation) => {
                metadata.set(
                    "generation",
                    generation.saturating_add(next_generation.into()),
                );
            }
            None => drop(metadata.unset("generation")),
        }
    });
}

/// Whether a top-level field other than those named differs.
pub fn differs_beyond(object: &Value, old: &Value, ignored: &[&str]) -> bool {
    let has_own = |a: &Value, b: &Value| {
        a.entries()
            .any(|(key, value)| !ignored.contains(&key.as_str()) && !same(value, &b[key]))
    };
    has_own(object, old) || has_own(old, object)
}
