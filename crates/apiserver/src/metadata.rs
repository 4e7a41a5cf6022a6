//! Validation of `metadata`, which is the same for every kind but for the rule on names.

use std::collections::HashSet;

use holdfast_cel::go::names;
use holdfast_core::{Gvk, Loose};
use serde_json::Value;

use super::field_error::{Effect, FieldError, Reason};
use super::place::Place;

type NameRule<'a> = &'a dyn Fn(&str) -> Vec<String>;

pub const UNQUALIFIED: &str = "name is neither a standard finalizer name nor is it fully qualified";

const ANNOTATION_BYTES: usize = 256 * 1024;
const STANDARD_FINALIZERS: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];

/// Checks an object's own metadata. A name is checked only on creation.
pub fn validate(
    object: &Value,
    old: Option<&Value>,
    name_rule: impl Fn(&str) -> Vec<String>,
    faults: &mut Vec<FieldError>,
) {
    let (metadata, place) = (&object["metadata"], Place::Root.field("metadata"));
    match old {
        Some(old) => validate_update(metadata, &old["metadata"], &place, faults),
        None => {
            if metadata.get("name").is_none() {
                let detail = "name or generateName is required";
                faults.push(FieldError::required(&place.field("name"), detail));
            }
            validate_names(metadata, &name_rule, &place, faults);
        }
    }
    validate_content(metadata, &place, faults);
}

/// Checks the metadata of an object inside another, which needs no name.
pub fn validate_embedded(metadata: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    validate_names(metadata, &names::path_segment, place, faults);
    validate_content(metadata, place, faults);
    if metadata["generation"].as_i64().is_some_and(|n| n < 0) {
        let (place, detail) = (
            place.field("generation"),
            "must be greater than or equal to 0",
        );
        faults.push(FieldError::invalid(&place, &metadata["generation"], detail));
    }
}

pub fn is_unqualified(finalizer: &str) -> bool {
    !finalizer.contains('/') && !STANDARD_FINALIZERS.contains(&finalizer)
}

/// Finalizers that are new and have no domain. Most built-in kinds refuse them, custom ones warn.
pub fn unqualified_finalizers(
    object: &Value,
    old: Option<&Value>,
    effect: Effect,
) -> Vec<FieldError> {
    let stored = &old.unwrap_or(&Value::Null)["metadata"];
    let detail = |name: &str| match effect {
        Effect::Warn => format!(
            "{name:?}: prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers"
        ),
        _ => format!("Invalid value: {name:?}: {UNQUALIFIED}"),
    };
    let metadata = Place::Root.field("metadata");
    let list = metadata.field("finalizers");
    new_finalizers(&object["metadata"], stored)
        .filter(|(_, name)| is_unqualified(name))
        .map(|(index, name)| {
            let place = if effect == Effect::Warn {
                list
            } else {
                list.index(index)
            };
            FieldError::new(Reason::Malformed, &place, detail(name)).effect(effect)
        })
        .collect()
}

fn new_finalizers<'a>(
    metadata: &'a Value,
    stored: &'a Value,
) -> impl Iterator<Item = (usize, &'a str)> {
    let names = |metadata: &'a Value| metadata["finalizers"].items().iter().map(Loose::text);
    let earlier: HashSet<&str> = names(stored).collect();
    names(metadata)
        .enumerate()
        .filter(move |(_, name)| !earlier.contains(name))
}

/// The name that is checked in place of a `generateName`, which may end in a dash or be dots.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-') {
        Some(stem) if !stem.is_empty() => format!("{stem}a"),
        _ if matches!(prefix, "." | "..") => format!("{prefix}a"),
        _ => prefix.into(),
    }
}

fn complain(place: &Place, text: &str, details: Vec<String>, faults: &mut Vec<FieldError>) {
    let invalid = |detail| FieldError::invalid(place, &text.into(), detail);
    faults.extend(details.into_iter().map(invalid));
}

pub fn validate_prefix(
    metadata: &Value,
    rule: NameRule,
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    if let Some(prefix) = metadata["generateName"].as_str() {
        let details = rule(&completed(prefix));
        complain(&place.field("generateName"), prefix, details, faults);
    }
}

fn validate_names(metadata: &Value, rule: NameRule, place: &Place, faults: &mut Vec<FieldError>) {
    validate_prefix(metadata, rule, place, faults);
    for (key, rule) in [("name", rule), ("namespace", &names::dns1123_label)] {
        if let Some(name) = metadata[key].as_str() {
            complain(&place.field(key), name, rule(name), faults);
        }
    }
}

fn validate_update(metadata: &Value, stored: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    validate_prefix(metadata, &names::path_segment, place, faults);
    if stored.get("deletionTimestamp").is_some() {
        let added: Vec<&str> = new_finalizers(metadata, stored)
            .map(|(_, name)| name)
            .collect();
        if !added.is_empty() {
            let detail = format!(
                "no new finalizers can be added if the object is being deleted, found new finalizers {added:?}"
            );
            faults.push(FieldError::new(
                Reason::Forbidden,
                &place.field("finalizers"),
                detail,
            ));
        }
    }
    for key in ["deletionTimestamp", "deletionGracePeriodSeconds"] {
        if metadata[key] != stored[key] {
            faults.push(FieldError::invalid(
                &place.field(key),
                &metadata[key],
                "field is immutable",
            ));
        }
    }
}

fn validate_content(metadata: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    for (key, value) in metadata["labels"].entries() {
        let place = place.field("labels");
        complain(&place, key, names::qualified_name(key), faults);
        complain(
            &place,
            value.text(),
            names::label_value(value.text()),
            faults,
        );
    }
    validate_annotations(
        &metadata["annotations"],
        &place.field("annotations"),
        faults,
    );
    validate_owners(
        &metadata["ownerReferences"],
        &place.field("ownerReferences"),
        faults,
    );
    validate_finalizers(&metadata["finalizers"], &place.field("finalizers"), faults);
}

fn validate_annotations(annotations: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    let mut bytes = 0;
    for (key, value) in annotations.entries() {
        complain(
            place,
            key,
            names::qualified_name(&key.to_lowercase()),
            faults,
        );
        bytes += key.len() + value.text().len();
    }
    if bytes > ANNOTATION_BYTES {
        let detail = format!("may not be more than {ANNOTATION_BYTES} bytes");
        faults.push(FieldError::new(Reason::TooLong, place, detail));
    }
}

fn validate_finalizers(finalizers: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    for name in finalizers.items().iter().map(Loose::text) {
        complain(place, name, names::qualified_name(name), faults);
    }
    let has = |name: &str| finalizers.items().iter().any(|item| item == name);
    if has("orphan") && has("foregroundDeletion") {
        let detail = "finalizer orphan and foregroundDeletion cannot be both set";
        faults.push(FieldError::invalid(place, finalizers, detail));
    }
}

fn validate_owners(owners: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    for owner in owners.items() {
        let api_version = owner["apiVersion"].text();
        let version = Gvk::new(api_version, "").version;
        if version.is_empty() || version.contains('/') {
            let details = vec!["version must not be empty".into()];
            complain(&place.field("apiVersion"), api_version, details, faults);
        }
        for key in ["kind", "name", "uid"] {
            if owner[key].text().is_empty() {
                complain(
                    &place.field(key),
                    "",
                    vec!["must not be empty".into()],
                    faults,
                );
            }
        }
        if api_version == "v1" && owner["kind"] == "Event" {
            let detail = "/v1, Kind=Event is disallowed from being an owner";
            faults.push(FieldError::invalid(place, owner, detail));
        }
    }
    // The server drops an entry that repeats another exactly.
    let mut seen = HashSet::new();
    let (distinct, repeats): (Vec<_>, Vec<_>) =
        owners.items().iter().partition(|owner| seen.insert(*owner));
    if !repeats.is_empty() {
        let uids: Vec<&str> = repeats.iter().map(|owner| owner["uid"].text()).collect();
        let detail = format!(
            "contains duplicate entries, which the server drops; duplicate UID(s) observed: {}",
            uids.join(", ")
        );
        faults.push(FieldError::new(Reason::Malformed, place, detail).effect(Effect::Warn));
    }
    let mut controllers = (distinct.into_iter())
        .filter(|owner| owner["controller"] == true)
        .map(|owner| format!("{}/{}", owner["kind"].text(), owner["name"].text()));
    if let (Some(first), Some(second)) = (controllers.next(), controllers.next()) {
        let detail = format!(
            "Only one reference can have Controller set to true. Found \"true\" in references for {first} and {second}"
        );
        faults.push(FieldError::invalid(place, owners, detail));
    }
}
