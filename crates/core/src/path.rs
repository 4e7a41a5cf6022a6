//! The place of one value in an object.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// Spelled `.name`.
    Field(String),
    /// A map's key, spelled `[a/b]`.
    Key(String),
    Index(usize),
}

impl Step {
    pub fn get<'a>(&self, parent: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Field(name) | Self::Key(name) => super::member(parent, name),
            Self::Index(index) => parent.get(index),
        }
    }
}

/// Displays as the API server spells it: `spec.rules[0].name`, `metadata.labels[a/b]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    pub fn of_fields(names: &[&str]) -> Self {
        Self(
            names
                .iter()
                .map(|name| Step::Field((*name).into()))
                .collect(),
        )
    }

    pub fn with(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }

    pub fn field(self, name: &str) -> Self {
        self.with(Step::Field(name.into()))
    }

    pub fn index(self, index: usize) -> Self {
        self.with(Step::Index(index))
    }

    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.get(value))
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(position, step)| match step {
                Step::Field(name) if position == 0 => f.write_str(name),
                Step::Field(name) => f.write_str(".").and_then(|()| f.write_str(name)),
                Step::Key(key) => write!(f, "[{key}]"),
                Step::Index(index) => write!(f, "[{index}]"),
            })
    }
}
