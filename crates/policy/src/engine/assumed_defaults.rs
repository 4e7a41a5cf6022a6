//! An earlier manifest lacks the defaults that the cluster stored with it.

use holdfast_core::{Decision, Operation, Request};
use holdfast_facts::Facts;

use super::mutate;
use crate::PolicySet;

/// The update as it is if the earlier manifest was created under today's policies and facts.
///
/// `None` unless it sets a field that would have been defaulted. One that it leaves out is carried forward.
pub fn with_defaults_stored(set: &PolicySet, facts: &Facts, update: &Request) -> Option<Request> {
    let (old, new) = update.old_object.as_ref().zip(update.object.as_ref())?;
    let mut defaults = set
        .policies_for(&update.kind.group, &update.resource)
        .flat_map(|policy| &policy.defaults);
    let is_stored = !old["metadata"]["uid"].is_null();
    if is_stored || !defaults.any(|it| it.field.get(old).is_none() && it.field.get(new).is_some()) {
        return None;
    }
    let mut create = Request {
        operation: Operation::Create,
        object: Some(old.clone()),
        old_object: None,
        ..update.clone()
    };
    let mut decision = Decision::default();
    mutate(set, facts, &mut create, &mut decision);
    (!decision.patch.0.is_empty()).then(|| Request {
        old_object: create.object,
        ..update.clone()
    })
}
