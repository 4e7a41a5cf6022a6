//! Taking off the label that selects a guarded object frees it, so it is judged as the deletion would be.

use holdfast_core::{Decision, FieldPath, Operation, Request};

use super::{add_new, findings};
use crate::FieldPolicy;
use crate::engine::{Judge, Share};

pub const LEAVING: &str = "the labels that select it must stay while it may not be deleted";

impl FieldPolicy {
    pub(crate) fn can_be_left(&self) -> bool {
        self.deletion.is_some() && !self.target.object_selector.is_empty()
    }
}

pub fn judge_leaving(
    judge: Judge<'_>,
    policy: &FieldPolicy,
    update: &Request,
    share: Share,
    decision: &mut Decision,
) {
    let selects = |object: &Option<_>| object.as_ref().map(|it| policy.selects_labels(it));
    if !policy.can_be_left()
        || (selects(&update.old_object), selects(&update.object)) != (Some(true), Some(false))
    {
        return;
    }
    let deletion = Request {
        operation: Operation::Delete,
        object: None,
        ..update.clone()
    };
    let mut found = Decision::default();
    judge.deletion(policy, &deletion, share, &mut found);
    for first in findings(&mut found)
        .into_iter()
        .filter_map(|it| it.first_mut())
    {
        let field = first
            .field
            .replace(FieldPath::of_fields(&["metadata", "labels"]));
        let field = field.map(|it| format!("{it}: ")).unwrap_or_default();
        first.message = format!("{LEAVING}: {field}{}", first.message);
    }
    add_new(found, decision);
}
