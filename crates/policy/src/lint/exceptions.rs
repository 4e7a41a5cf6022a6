//! Exceptions that excuse nothing.

use holdfast_core::{FieldPath, Problem};

use crate::exceptions::Exception;
use crate::{Action, FieldPolicy, PolicySet};

/// Those whose time is over, which can be removed.
pub fn ended(set: &PolicySet) -> Vec<Problem> {
    find(set, "until", |policy, exception| {
        let is_in_force = policy
            .exceptions_in_force()
            .any(|it| std::ptr::eq(it, exception));
        (!is_in_force).then(|| {
            format!(
                "the exception expired at {} ({}); remove it",
                exception.until, exception.reason
            )
        })
    })
}

/// Those whose path holds no rule that denies.
pub(super) fn idle(set: &PolicySet) -> Vec<Problem> {
    find(set, "path", |policy, exception| {
        let mut denying = policy.entries.iter().filter(|it| it.action == Action::Deny);
        let has_effect =
            exception.path.0.is_empty() || denying.any(|it| exception.reach(&it.path).is_some());
        (!has_effect).then(|| {
            format!(
                "can never match: no rule that denies has a path at or under {}",
                exception.path
            )
        })
    })
}

fn find(
    set: &PolicySet,
    key: &str,
    flaw: impl Fn(&FieldPolicy, &Exception) -> Option<String>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for policy in set.field_policies().iter().filter(|it| it.position == 0) {
        for (index, exception) in policy.exceptions.iter().enumerate() {
            let place = FieldPath::of_fields(&["spec", "exceptions"])
                .index(index)
                .field(key);
            let cause = flaw(policy, exception);
            problems.extend(
                cause.map(|cause| policy.document.problem(&place, format!("{place}: {cause}"))),
            );
        }
    }
    problems
}
