//! The compiled rules of a FieldPolicy, which the engine runs and `render` translates.

use std::sync::Arc;

use holdfast_core::{FieldPath, Pattern, Selector};

use super::ending::Leeway;
use super::primitives::Primitive;
use super::watch::Watch;
use super::{Action, Expression, Mask, Unset};

/// What the rules that come from one item of `fields`, or of `deleteRules`, have in common.
#[derive(Default)]
pub struct Entry {
    /// The items of `deleteRules` are counted after those of `fields`.
    pub index: usize,
    pub path: Pattern,
    pub action: Action,
    pub unset: Unset,
    pub when: Option<Expression>,
    pub message: Option<String>,
    pub message_expression: Option<Expression>,
    pub hint: Option<String>,
    pub sensitive: bool,
}

pub struct Rule {
    pub entry: Arc<Entry>,
    /// The value that the primitive looks at: the entry's field, or its parent.
    pub path: Pattern,
    pub(crate) primitive: Arc<dyn Primitive>,
    pub(crate) visit: Visit,
    /// What does not count as a change.
    pub except: Mask,
    pub(crate) watches: Vec<Watch>,
    /// The policy's, if the rule is about a state: an object that gains these labels must be in it.
    pub(crate) selector: Selector,
    pub(crate) leeway: Vec<Leeway>,
    /// The value is, holds or lies within a secret of any policy.
    pub hides_values: bool,
    /// The entry's `messageExpression` reads a secret.
    pub(crate) hides_message: bool,
}

/// Which items of the lists on its path a rule looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    /// The new object's. One without a partner is new, as a created object is.
    Fields,
    /// The same, but an item that the last list gains is a field that was added.
    Items,
    /// The old object's that are gone. If `exact`, one that only shares its key with a survivor is gone too.
    Lost { exact: bool },
}

pub struct DefaultRule {
    pub entry: Arc<Entry>,
    pub field: FieldPath,
    pub value: Expression,
    pub warning: Option<Expression>,
    /// The warning reads a secret.
    pub(crate) hides_warning: bool,
}

impl Rule {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.deciding_expressions()
            .chain(&self.entry.message_expression)
    }

    pub(crate) fn deciding_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.primitive
            .expression()
            .into_iter()
            .chain(&self.entry.when)
    }

    pub(crate) fn message_expression(&self) -> Option<&Expression> {
        self.entry
            .message_expression
            .as_ref()
            .filter(|_| !self.hides_message)
    }

    pub fn reads_facts(&self) -> bool {
        self.expressions()
            .any(|expression| !expression.facts.is_empty())
    }

    /// A ValidatingAdmissionPolicy can't hold the rule.
    pub fn needs_webhook(&self) -> bool {
        self.expressions().any(Expression::needs_webhook)
    }

    /// Its ValidatingAdmissionPolicy passes over a list that is too long for the server's cost limit.
    pub fn may_abstain(&self) -> bool {
        self.path.item_levels() > 0 || self.primitive.walks_value()
    }

    /// Its verdict hangs on who writes, so a stored object can't be said to break it.
    pub fn asks_who(&self) -> bool {
        self.primitive.asks_who()
            || self
                .deciding_expressions()
                .any(|it| it.reads_of_request("userInfo"))
    }

    pub fn judges_create(&self) -> bool {
        self.primitive.judges_create() && !self.looks_back()
    }

    /// It runs on an update that changes nothing that it reads.
    pub fn runs_always(&self) -> bool {
        self.primitive.runs_always()
    }

    /// The other fields whose change makes the rule run.
    pub fn watches(&self) -> impl Iterator<Item = &Pattern> {
        self.watches.iter().map(|watch| &watch.path)
    }

    pub(crate) fn looks_back(&self) -> bool {
        matches!(self.visit, Visit::Lost { .. })
    }

    /// A computed message is its author's own account of the values.
    pub fn shows_values(&self) -> bool {
        !self.hides_values && self.entry.message_expression.is_none()
    }

    /// Whether nulls and zeros inside the value are dropped before old and new are compared.
    pub fn normalises(&self) -> bool {
        self.entry.unset == Unset::Zero
            || !matches!(self.except, Mask::Nothing)
            || self.primitive.looks_inside()
    }
}

impl DefaultRule {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        [&self.value]
            .into_iter()
            .chain(&self.warning)
            .chain(&self.entry.when)
    }
}
