//! A schema's defaults must pass the schema.

use serde_json::Value;

use crate::custom::coerce::{self, Nulls};
use crate::custom::node::Node;
use crate::custom::{embedded, evaluate, values};
use crate::field_error::{Effect, FieldError};
use crate::place::Place;
use crate::release::Release;

/// The server passes over the defaults below `additionalProperties`.
pub fn validate(node: &Node, place: &Place, release: &Release, faults: &mut Vec<FieldError>) {
    if let Some(default) = &node.default {
        faults.extend(faults_of(node, default, &place.field("default"), release));
    }
    for (name, property) in &node.properties {
        // An embedded object's metadata is pruned by its own type, whatever the schema lists.
        if !(node.is_resource && name == "metadata") {
            validate(
                property,
                &place.field("properties").key(name),
                release,
                faults,
            );
        }
    }
    if let Some(item) = &node.items {
        validate(item, &place.field("items"), release, faults);
    }
}

fn faults_of(node: &Node, default: &Value, place: &Place, release: &Release) -> Vec<FieldError> {
    let mut faults = Vec::new();
    coerce::prune(node, Nulls::Stay, &mut default.clone(), place, &mut faults);
    embedded::validate(node, default, place, &mut faults);
    values::validate(node, default, None, place, release, &mut faults);
    for old in [Some(default), None] {
        if faults.is_empty() {
            evaluate::validate(node, default, old, place, release, &mut faults);
            // A rule that doesn't compile is reported where it stands.
            faults.retain(|fault| fault.effect == Effect::Deny);
        }
    }
    faults
}
