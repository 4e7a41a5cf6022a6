//! Which values may never be shown.

use holdfast_core::{Pattern, Segment};

use super::FieldPolicy;

/// kubectl keeps a copy of the whole manifest here.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What is secret in a kind, by its nature or by any of its policies.
pub fn patterns<'a>(
    group: &str,
    kind: &str,
    policies: impl Iterator<Item = &'a FieldPolicy>,
) -> Vec<Pattern> {
    let marked = policies
        .flat_map(|policy| &policy.entries)
        .filter(|entry| entry.sensitive);
    let mut patterns: Vec<Pattern> = marked.map(|entry| entry.path.clone()).collect();
    if (group, kind) == ("", "Secret") {
        patterns.extend([
            Pattern::of_names(&["data"]),
            Pattern::of_names(&["stringData"]),
        ]);
    }
    if !patterns.is_empty() {
        let mut copy = Pattern::of_names(&["metadata", "annotations"]);
        copy.0.push(Segment::Key(LAST_APPLIED.into()));
        patterns.push(copy);
    }
    patterns
}
