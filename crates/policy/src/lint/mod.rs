//! Finds rules that can't do what their author meant.

pub mod bypass;
mod exceptions;
mod guard;
mod kinds;
mod matching;
mod outcomes;
mod paths;
pub mod remedy;
mod sample;
mod variants;

use holdfast_core::Problem;

use crate::PolicySet;
pub use exceptions::ended as ended_exceptions;
use kinds::Kinds;

/// The rules that never run where their author expects them to. Cheap enough for every load.
pub fn load_warnings(set: &PolicySet) -> Vec<Problem> {
    let kinds = Kinds::new(set.crds());
    let mut warnings = matching::warnings(set.admission_policies(), &kinds);
    warnings.extend(paths::warnings(set, &kinds));
    warnings.extend(exceptions::idle(set));
    // The targets of one policy share its fields.
    let mut seen = std::collections::BTreeSet::new();
    warnings.retain(|it| seen.insert(it.clone()));
    warnings
}
