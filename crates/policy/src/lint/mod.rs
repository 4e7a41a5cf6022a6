//! Finds rules that can't do what their author meant.

pub mod bypass;
mod guard;
mod idle;
mod kinds;
mod matching;
mod paths;
pub mod remedy;
mod sample;

use holdfast_core::Problem;

use crate::PolicySet;
use kinds::Kinds;

/// The rules that never run where their author expects them to. Cheap enough for every load.
pub fn load_warnings(set: &PolicySet) -> Vec<Problem> {
    let kinds = Kinds::new(set.crds());
    let mut warnings = matching::warnings(set.admission_policies(), &kinds);
    warnings.extend(paths::warnings(set, &kinds));
    warnings
}
