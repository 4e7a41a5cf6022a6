//! What a FieldPolicy can ask of a field. Each primitive has one file, with its decision and its CEL
//! side by side. `tests/cluster/agreement` holds the two together.

mod append_only;
mod change;
mod change_rule;
pub mod deletion;
mod grow_only;
mod holds;
mod required;
mod transitions;
mod unique;
mod writers;

use std::sync::Arc;

pub use change_rule::ChangeRule;
pub use holds::Holds;
pub use required::{HasChild, Required};
pub use transitions::Transitions;
pub use unique::Unique;
pub use writers::Writers;

use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::format::{Change, Compare};
use crate::render::rule::FieldInCel;
use crate::render::variables::Variables;
use crate::{Expression, Rule};

pub trait Primitive: Send + Sync {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure>;

    /// The same in CEL. It is not run for a field that an update leaves as it was, unless the rule is stirred.
    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, variables: &mut Variables) -> String;

    /// What a violation says, unless its entry has a message.
    fn message(&self, name: &str) -> String;

    /// Words that fit this violation better.
    fn closer_message(&self, _field: &Field<'_, '_>) -> Option<String> {
        None
    }

    /// The same in CEL, which gives `usual` where there are none.
    fn closer_message_in_cel(&self, _field: &FieldInCel<'_>, usual: String) -> String {
        usual
    }

    /// A reason of its own to look at fields that stayed as they were.
    fn stirred_in_cel(
        &self,
        _rule: &Rule,
        _sides: &str,
        _allowance: u64,
        _variables: &mut Variables,
    ) -> Option<String> {
        None
    }

    fn expression(&self) -> Option<&Expression> {
        None
    }

    /// It is about a change. Otherwise it is about a state, which other fields can break.
    fn compares(&self) -> bool {
        true
    }

    /// A null inside the value could be taken for a change.
    fn looks_inside(&self) -> bool {
        self.compares()
    }

    /// A field that is gone gets the words "may not be removed".
    fn forbids_removal(&self) -> bool {
        false
    }

    fn judges_create(&self) -> bool {
        false
    }

    fn runs_always(&self) -> bool {
        false
    }

    fn asks_who(&self) -> bool {
        false
    }

    /// Its cost grows with the length of the value.
    fn walks_value(&self) -> bool {
        false
    }

    /// The field that a violation is about, if the primitive looks at its parent.
    fn child(&self) -> Option<&str> {
        None
    }

    /// A violation shows the earlier value too.
    fn shows_change(&self) -> bool {
        true
    }
}

pub fn of_change(change: Change, compare: Option<Compare>) -> Arc<dyn Primitive> {
    match change {
        Change::Never => Arc::new(change::Never),
        Change::SetOnce => Arc::new(change::SetOnce),
        Change::NoRemoval => Arc::new(change::NoRemoval),
        Change::AppendOnly => Arc::new(append_only::AppendOnly),
        Change::GrowOnly => Arc::new(grow_only::GrowOnly(compare)),
    }
}
