//! The other ways to make a write: another version, a subresource, a cascade, a label taken off.
//!
//! Each is turned into the plain write that it amounts to, which the engine then judges as any other.

mod autoscaler;
mod cascade;
mod definition;
mod leaving;
mod owners;
mod reach;
mod rights;
mod stand_in;
mod subresources;
mod survey;
#[cfg(test)]
mod tests;
mod versions;

pub use cascade::{CASCADE_PATH, Cascade, OWNER_PATH, Search};
pub use definition::Definition;
pub use owners::{Owner, Owners};
pub use rights::{Right, Rights};
pub use stand_in::{Door, Passage};
pub use survey::{Survey, holders};
pub use versions::judged_versions;

pub(crate) use autoscaler::{align_versions, settle_versions};
pub(crate) use cascade::judge_offline as judge_cascade_offline;
pub(crate) use leaving::{LEAVING, judge_leaving};
pub(crate) use stand_in::{NODE_NAME, REPLICAS};
pub(crate) use survey::Scale;
pub(crate) use versions::{default_in_other_versions, judge_in_other_versions};

use holdfast_core::{Decision, Violation};

/// Adds what `decision` doesn't say already.
fn add_new(mut more: Decision, decision: &mut Decision) {
    decision.covered |= more.covered;
    more.exemptions
        .retain(|it| !decision.exemptions.contains(it));
    decision.exemptions.append(&mut more.exemptions);
    for (known, found) in findings(decision).into_iter().zip(findings(&mut more)) {
        found.retain(|it| !known.contains(it));
        known.append(found);
    }
}

fn findings(decision: &mut Decision) -> [&mut Vec<Violation>; 4] {
    [
        &mut decision.violations,
        &mut decision.unjudged,
        &mut decision.warnings,
        &mut decision.audited,
    ]
}
