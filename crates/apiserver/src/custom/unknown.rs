//! What can be said of a custom resource without its CRD: whether any server takes its metadata.

use holdfast_cel::go::names;
use holdfast_core::Request;
use serde_json::Value;

use crate::builtin::decode_metadata;
use crate::field_error::{FieldError, Reason};
use crate::metadata;
use crate::place::Place;

/// Served by programs of their own, whose names need not be a CRD's.
const OWN_SERVERS: [&str; 2] = ["openshift.io", "backstage.io"];

pub fn validate_without_definition(request: &Request) -> Vec<FieldError> {
    let (mut faults, group) = (Vec::new(), &request.kind.group);
    // A CRD's group has a dot. Other tools' files look like objects too.
    let Some(object) = request
        .object
        .as_ref()
        .filter(|_| group.contains('.') && !request.is_partial)
    else {
        return faults;
    };
    let mut new = Value::from_iter([("metadata", object["metadata"].clone())]);
    decode_metadata(
        &mut new["metadata"],
        &Place::Root.field("metadata"),
        &mut faults,
    );
    faults.retain(|fault| fault.reason == Reason::WrongType);
    if faults.is_empty() {
        let rule = match OWN_SERVERS.iter().any(|domain| group.ends_with(domain)) {
            true => names::path_segment,
            false => names::dns1123_subdomain,
        };
        // A server has taken a live object's name. Its other metadata is not compared.
        let old = request
            .old_is_live
            .then_some(&new)
            .filter(|_| request.old_object.is_some());
        metadata::validate(&new, old, rule, &mut faults);
        // A patch, or a part of an object, may go without a name.
        faults.retain(|fault| fault.reason != Reason::Required);
    }
    faults
}
