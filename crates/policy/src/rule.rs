//! The compiled rules of a FieldPolicy, which the engine runs and `render` translates.

use std::collections::BTreeMap;
use std::sync::Arc;

use holdfast_core::{FieldPath, Pattern, Step};

use super::{Action, Change, Expression, Mask, Unset};

/// What the rules that come from one item of `fields` have in common.
pub struct Entry {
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
    /// The value that `check` looks at: the entry's field, or its parent.
    pub path: Pattern,
    pub check: Check,
    /// What does not count as a change.
    pub except: Mask,
    /// The value is, holds or lies within a secret of any policy.
    pub hides_values: bool,
}

pub enum Check {
    Change(Change),
    Transitions(BTreeMap<String, Vec<String>>),
    Required,
    /// `required: WithParent`, checked on the parent.
    HasChild(Step),
    Holds {
        rule: Expression,
        runs: Runs,
    },
    ChangeHolds(Expression),
}

/// Where a `rule` runs, given that its field is present.
#[derive(Clone, Copy)]
pub struct Runs {
    pub if_unchanged: bool,
    pub without_old_value: bool,
    pub on_create: bool,
}

pub struct DefaultRule {
    pub entry: Arc<Entry>,
    pub field: FieldPath,
    pub value: Expression,
    pub warning: Option<Expression>,
}

impl Rule {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let own = match &self.check {
            Check::Holds { rule, .. } | Check::ChangeHolds(rule) => Some(rule),
            _ => None,
        };
        own.into_iter()
            .chain(&self.entry.when)
            .chain(&self.entry.message_expression)
    }

    /// A ValidatingAdmissionPolicy can't hold such a rule.
    pub fn reads_facts(&self) -> bool {
        self.expressions()
            .any(|expression| !expression.facts.is_empty())
    }

    pub fn needs_webhook(&self) -> bool {
        self.reads_facts()
    }

    pub fn judges_create(&self) -> bool {
        match &self.check {
            Check::Required | Check::HasChild(_) => true,
            Check::Holds { runs, .. } => runs.on_create,
            Check::Change(_) | Check::Transitions(_) | Check::ChangeHolds(_) => false,
        }
    }

    /// A computed message is its author's own account of the values.
    pub fn shows_values(&self) -> bool {
        !self.hides_values && self.entry.message_expression.is_none()
    }

    /// Whether nulls and zeros inside the value are dropped before old and new are compared.
    pub fn normalises(&self) -> bool {
        self.entry.unset == Unset::Zero
            || !matches!(self.except, Mask::Nothing)
            || matches!(self.check, Check::Change(_) | Check::ChangeHolds(_))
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
