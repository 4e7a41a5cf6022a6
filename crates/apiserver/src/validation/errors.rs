//! Collects an object's faults and warnings.

use std::collections::HashSet;

use holdfast_core::{FieldPath, KubeVersion};
use serde_json::Value;

use super::field::{Field, Paths, Spot};
use crate::field_error::{Effect, FieldError, Reason};
use crate::gates::Gate;
use crate::release::Release;

/// In a message, stands for the path of the field given to [`Errors::mention`].
pub const MENTION: char = '\0';

struct Fault {
    spot: Spot,
    mentioned: Option<Spot>,
    error: FieldError,
}

pub struct Errors<'a> {
    release: &'a Release,
    faults: Vec<Fault>,
    /// The labels of the [`Errors::tolerable`] rules that were broken.
    broken: HashSet<String>,
    forgiven: HashSet<String>,
}

impl<'a> Errors<'a> {
    pub fn new(release: &'a Release) -> Self {
        Self {
            release,
            faults: Vec::new(),
            broken: HashSet::new(),
            forgiven: HashSet::new(),
        }
    }

    /// A fresh start that passes over the tolerable rules which these errors broke.
    pub fn forgiving(self) -> Self {
        Self {
            forgiven: self.broken,
            ..Self::new(self.release)
        }
    }

    pub fn release(&self) -> &'a Release {
        self.release
    }

    /// Ask last in a condition: if an older version would answer otherwise, the rules run again for it.
    pub fn has(&self, gate: Gate) -> bool {
        self.release.has(gate)
    }

    /// Whether a rule or warning that came with this version applies. Older versions refuse less, so nothing runs again.
    pub fn since(&self, version: KubeVersion) -> bool {
        self.release.version() >= version
    }

    pub fn count(&self) -> usize {
        self.faults.len()
    }

    /// Rules that came after objects were stored. An update may break them if the stored object breaks any with this label.
    pub fn tolerable(&mut self, label: &str, rules: impl FnOnce(&mut Self)) {
        let before = self.count();
        rules(self);
        if self.count() > before {
            if self.forgiven.contains(label) {
                self.faults.truncate(before);
            } else {
                self.broken.insert(label.into());
            }
        }
    }

    pub fn might_be_tolerated(&self) -> bool {
        !self.broken.is_empty()
    }

    /// Whether the rules find no fault. Those that they find are reported.
    pub fn passes(&mut self, rules: impl FnOnce(&mut Self)) -> bool {
        let before = self.count();
        rules(self);
        self.count() == before
    }

    /// Judges JSON that a text holds. Its faults are reported at that text.
    pub fn embedded(&mut self, text: Field, rules: impl FnOnce(Field, &mut Errors)) {
        let parsed = match serde_json::from_str(text.text()) {
            Ok(parsed) => parsed,
            Err(error) => return self.invalid(text, error.to_string()),
        };
        let mut inner = Errors::new(self.release);
        rules(Field::root(&parsed), &mut inner);
        for error in inner.finish(&parsed) {
            self.push(text, error);
        }
    }

    /// `root` is the object that the fields came from.
    pub fn finish(self, root: &Value) -> Vec<FieldError> {
        if self.faults.is_empty() {
            return Vec::new();
        }
        let spots = self
            .faults
            .iter()
            .flat_map(|fault| fault.mentioned.iter().chain([&fault.spot]));
        let paths = Paths::find(root, spots);
        let place = |Fault {
                         spot,
                         mentioned,
                         mut error,
                     }| {
            error.path = paths.of(&spot);
            if let Some(other) = mentioned {
                error.detail = error.detail.replace(MENTION, &paths.of(&other).to_string());
            }
            error
        };
        self.faults.into_iter().map(place).collect()
    }

    #[cold]
    fn push(&mut self, field: Field, error: FieldError) {
        self.faults.push(Fault {
            spot: field.spot(),
            mentioned: None,
            error,
        });
    }

    #[cold]
    fn report(
        &mut self,
        field: Field,
        reason: Reason,
        shown: Option<&Value>,
        detail: impl Into<String>,
    ) {
        let error = FieldError::new(reason, FieldPath::default(), detail);
        self.push(
            field,
            match shown {
                Some(Value::Null) => error.of(&"".into()),
                Some(value) => error.of(value),
                None => error,
            },
        );
    }

    pub fn required(&mut self, field: Field, detail: impl Into<String>) {
        self.report(field, Reason::Required, None, detail);
    }

    pub fn forbidden(&mut self, field: Field, detail: impl Into<String>) {
        self.report(field, Reason::Forbidden, None, detail);
    }

    pub fn invalid(&mut self, field: Field, detail: impl Into<String>) {
        self.report(field, Reason::Invalid, Some(field.value()), detail);
    }

    /// Quotes something other than the field's value, such as its key.
    pub fn invalid_as(&mut self, field: Field, shown: impl Into<Value>, detail: impl Into<String>) {
        self.report(field, Reason::Invalid, Some(&shown.into()), detail);
    }

    /// Quotes nothing, as the value is large or secret.
    pub fn invalid_unquoted(&mut self, field: Field, detail: impl Into<String>) {
        self.report(field, Reason::Invalid, None, detail);
    }

    pub fn unsupported(&mut self, field: Field, supported: &[&str]) {
        self.unsupported_as(field, field.value().clone(), supported);
    }

    pub fn unsupported_as(&mut self, field: Field, shown: impl Into<Value>, supported: &[&str]) {
        let detail = format!("supported values: \"{}\"", supported.join("\", \""));
        self.report(field, Reason::Unsupported, Some(&shown.into()), detail);
    }

    pub fn duplicate(&mut self, field: Field) {
        self.report(field, Reason::Duplicate, Some(field.value()), "");
    }

    pub fn duplicate_as(&mut self, field: Field, shown: impl Into<Value>, detail: &str) {
        self.report(field, Reason::Duplicate, Some(&shown.into()), detail);
    }

    pub fn not_found(&mut self, field: Field, detail: impl Into<String>) {
        self.report(field, Reason::NotFound, Some(field.value()), detail);
    }

    pub fn too_long(&mut self, field: Field, bytes: usize) {
        self.report(
            field,
            Reason::TooLong,
            None,
            format!("may not be more than {bytes} bytes"),
        );
    }

    pub fn too_many(&mut self, field: Field, most: usize) {
        let detail = format!("must have at most {most} items");
        self.report(field, Reason::TooMany, Some(&field.len().into()), detail);
    }

    pub fn warn(&mut self, field: Field, message: impl Into<String>) {
        let warning = FieldError::new(Reason::Malformed, FieldPath::default(), message);
        self.push(field, warning.effect(Effect::Warn));
    }

    /// Gives the last fault its way out.
    pub fn hint(&mut self, hint: impl Into<String>) {
        if let Some(fault) = self.faults.pop() {
            let error = fault.error.hint(Some(hint.into()));
            self.faults.push(Fault { error, ..fault });
        }
    }

    /// Names another field in the last message, in the place of [`MENTION`].
    pub fn mention(&mut self, other: Field) {
        if let Some(fault) = self.faults.last_mut() {
            fault.mentioned = Some(other.spot());
        }
    }
}
