//! What the engine says about a request, as data that only the edges format.

use std::collections::BTreeMap;

use super::{FieldPath, Step};

/// A broken rule. Whether it denies depends on the list of [`Decision`] that holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Violation {
    /// The name of the FieldPolicy, ValidatingAdmissionPolicy or CRD.
    pub policy: String,
    /// The entry's position in a FieldPolicy's `fields`.
    pub rule: Option<usize>,
    pub field: Option<FieldPath>,
    /// The way from the field to its one part that differs, which is where a report points.
    pub within: Vec<Step>,
    pub message: String,
    /// The old and new value, shortened to one line. `None` if they are secret or beside the point.
    pub values: Option<String>,
    pub hint: Option<String>,
    /// The fields that the rule reads, if it is a CRD's. Each stands for all below it.
    pub reads: Vec<FieldPath>,
    /// The field's source text may not be shown.
    pub sensitive: bool,
    /// A ValidatingAdmissionPolicy's own reason, such as `Forbidden`. `None` is `Invalid`.
    pub reason: Option<&'static str>,
}

impl Violation {
    pub fn new(policy: &str, field: Option<FieldPath>, message: impl Into<String>) -> Self {
        Self {
            policy: policy.into(),
            field,
            message: message.into(),
            ..Self::default()
        }
    }

    /// The message, values and hint on one line, without the field.
    pub fn sentence(&self) -> String {
        let [open, values, close] = self.values.as_ref().map_or([""; 3], |it| [" (", it, ")"]);
        let [label, hint] = self.hint.as_ref().map_or([""; 2], |it| ["; hint: ", it]);
        [&self.message, open, values, close, label, hint].concat()
    }

    /// The sentence behind its field, so that it stands alone.
    pub fn line(&self) -> String {
        match &self.field {
            Some(field) => format!("{field}: {}", self.sentence()),
            None => self.sentence(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    /// Broken rules whose action is `Audit`.
    pub audited: Vec<Violation>,
    pub audit_annotations: BTreeMap<String, String>,
    /// Rules that could not be judged, such as one that asks `authorizer`. Never taken for a pass.
    pub unjudged: Vec<Violation>,
    /// The policies whose denials an exemption turned into warnings.
    pub exemptions: Vec<String>,
    /// Turns the given object into the admitted one.
    pub patch: json_patch::Patch,
    /// Some rule or schema applied to the request.
    pub covered: bool,
}

impl Decision {
    pub fn allowed(&self) -> bool {
        self.violations.is_empty() && self.unjudged.is_empty()
    }

    /// Whether it holds any text that could show a value.
    pub fn has_findings(&self) -> bool {
        !(self.allowed()
            && self.warnings.is_empty()
            && self.audited.is_empty()
            && self.audit_annotations.is_empty())
    }
}
