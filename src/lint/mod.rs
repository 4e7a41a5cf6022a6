//! Finds rules that can't do what their author meant.

mod bypass;
pub mod command;
mod guard;
mod idle;
mod kinds;
mod matching;
mod paths;
mod remedy;
mod sample;

use crate::object::Problem;
use crate::policy::PolicySet;
use kinds::Kinds;

/// The rules that never run where their author expects them to. Cheap enough for every load.
pub fn load_warnings(set: &PolicySet) -> Vec<Problem> {
    let kinds = Kinds::new(set.crds());
    let mut warnings = matching::warnings(set.admission_policies(), &kinds);
    warnings.extend(paths::warnings(set, &kinds));
    warnings
}

/// For the commands that keep no log.
pub fn print_warnings(set: &PolicySet) {
    for warning in load_warnings(set) {
        anstream::eprintln!("warning: {}", command::one_line(&warning.to_string()));
    }
}
