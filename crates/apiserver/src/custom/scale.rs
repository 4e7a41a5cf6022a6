//! The fields that a CRD's `scale` subresource points at.

use holdfast_core::FieldPath;
use serde_json::Value;

use crate::field_error::FieldError;

pub fn validate_spec(scale: &Value, object: &Value, faults: &mut Vec<FieldError>) {
    faults.extend(check(&scale["specReplicasPath"], object, replicas_fault));
}

pub fn validate_status(scale: &Value, object: &Value, faults: &mut Vec<FieldError>) {
    faults.extend(check(&scale["statusReplicasPath"], object, replicas_fault));
    faults.extend(check(&scale["labelSelectorPath"], object, |selector| {
        (!selector.is_string()).then_some("should be a string")
    }));
}

fn check(
    path: &Value,
    object: &Value,
    rule: fn(&Value) -> Option<&'static str>,
) -> Option<FieldError> {
    let names: Vec<&str> = path.as_str()?.trim_start_matches('.').split('.').collect();
    let path = FieldPath::of_fields(&names);
    let value = path.get(object)?;
    rule(value).map(|detail| FieldError::invalid(path, value, detail))
}

fn replicas_fault(replicas: &Value) -> Option<&'static str> {
    match replicas.as_i64() {
        Some(0..=0x7fff_ffff) => None,
        Some(1..) => Some("should be less than or equal to 2147483647"),
        _ => Some("should be a non-negative integer"),
    }
}
