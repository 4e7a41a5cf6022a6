//! The parts of an object that some policy reads, so that the webhook can skip the rest.

use serde_json::Value;

use super::{Expression, FieldPolicy};

#[derive(Clone, Debug, PartialEq)]
pub enum Projection {
    Everything,
    /// Few enough that a scan beats a hash.
    Fields(Vec<(String, Projection)>),
}

impl Default for Projection {
    fn default() -> Self {
        Self::Fields(Vec::new())
    }
}

impl Projection {
    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Everything => Some(self),
            Self::Fields(fields) => fields
                .iter()
                .find(|(field, _)| field == name)
                .map(|(_, inner)| inner),
        }
    }

    pub fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let mut node = self;
        for name in names {
            let Self::Fields(fields) = node else { return };
            let position = fields
                .iter()
                .position(|(field, _)| field == name)
                .unwrap_or_else(|| {
                    fields.push((name.into(), Self::default()));
                    fields.len() - 1
                });
            node = &mut fields[position].1;
        }
        *node = Self::Everything;
    }

    /// Drops from a parsed object what the webhook would have skipped.
    pub fn apply(&self, value: Value) -> Value {
        match (self, value) {
            (Self::Fields(_), Value::Object(fields)) => {
                let kept = |(name, inner): (String, Value)| {
                    let inner = self.field(&name)?.apply(inner);
                    Some((name, inner))
                };
                fields.into_iter().filter_map(kept).collect()
            }
            (_, whole) => whole,
        }
    }

    pub fn add_identity(&mut self) {
        for field in ["name", "namespace", "deletionTimestamp"] {
            self.add(["metadata", field]);
        }
    }

    pub fn add_deletion(&mut self, policy: &FieldPolicy) {
        for path in policy.deletion_reads() {
            self.add(path.iter().map(String::as_str));
        }
    }

    pub fn add_policy(&mut self, policy: &FieldPolicy) {
        self.add(["metadata", "name"]);
        self.add(["metadata", "deletionTimestamp"]);
        if !policy.target.object_selector.is_empty() {
            self.add(["metadata", "labels"]);
        }
        // So that a message which repeats one elsewhere can be cleaned of it.
        for entry in policy.entries.iter().filter(|it| it.sensitive) {
            self.add(entry.path.leading_names());
        }
        if policy.deletion.is_some() {
            self.add_deletion(policy);
        }
        for rule in &policy.rules {
            self.add(rule.path.leading_names());
            rule.expressions()
                .for_each(|it| self.add_reads(it, ["object", "oldObject"]));
        }
        for default in &policy.defaults {
            self.add(default.entry.path.leading_names());
            default
                .expressions()
                .for_each(|it| self.add_reads(it, ["object", "oldObject"]));
        }
        policy
            .condition
            .iter()
            .for_each(|it| self.add_reads(it, ["object", "self"]));
    }

    fn add_reads(&mut self, expression: &Expression, variables: [&str; 2]) {
        for path in variables
            .iter()
            .flat_map(|variable| expression.program.reads(variable))
        {
            self.add(path.iter().map(String::as_str));
        }
    }
}
