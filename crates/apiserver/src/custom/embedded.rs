//! Objects inside a custom resource that are marked `x-kubernetes-embedded-resource`.

use holdfast_cel::go::names;
use holdfast_core::Loose;
use serde_json::Value;

use super::node::Node;
use crate::field_error::FieldError;
use crate::metadata;
use crate::place::Place;

pub fn validate(root: &Node, object: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    root.walk(object, place, &mut |node, value, place| {
        if node.is_resource && value.is_object() && !matches!(place, Place::Root) {
            validate_type(value, "apiVersion", api_version_fault, place, faults);
            validate_type(value, "kind", kind_fault, place, faults);
            metadata::validate_embedded(&value["metadata"], &place.field("metadata"), faults);
        }
    });
}

fn validate_type(
    resource: &Value,
    key: &str,
    rule: fn(&str) -> Option<String>,
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    let place = place.field(key);
    faults.extend(match resource.get(key) {
        None => Some(FieldError::required(&place, "")),
        Some(value) if value == "" => Some(FieldError::invalid(&place, value, "must not be empty")),
        Some(value) => rule(value.text())
            .map(|detail| FieldError::invalid(&place, value, detail).discreetly(&place, "")),
    });
}

fn api_version_fault(api_version: &str) -> Option<String> {
    (api_version.matches('/').count() > 1)
        .then(|| format!("unexpected GroupVersion string: {api_version}"))
}

fn kind_fault(kind: &str) -> Option<String> {
    let faults = names::dns1035_label(&kind.to_lowercase());
    (!faults.is_empty()).then(|| {
        format!(
            "may have mixed case, but should otherwise match: {}",
            faults.join(",")
        )
    })
}
