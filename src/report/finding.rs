//! A violation, with its place in the file.

use std::sync::LazyLock;

use holdfast_core::{FieldPath, Step, Violation};
use holdfast_yaml::{Document, Remark};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::snippet::Snippet;

/// Stands for the policy in findings that come from holdfast itself.
const OWN: &str = "holdfast";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

pub struct Finding {
    pub violation: Violation,
    /// Line and column. `None` if no file holds the object.
    pub place: Option<(usize, usize)>,
    pub(super) snippet: Option<Snippet>,
}

impl Finding {
    /// What holdfast itself has to say, as opposed to a rule.
    pub fn own(field: Option<FieldPath>, message: impl Into<String>) -> Violation {
        Violation::new(OWN, field, message)
    }

    /// Under `--strict`, the reason why an object that nothing covers fails.
    pub(super) fn unchecked() -> &'static Self {
        static FINDING: LazyLock<Finding> = LazyLock::new(|| Finding {
            violation: Finding::own(None, "no rule or schema covers this object"),
            place: None,
            snippet: None,
        });
        &FINDING
    }

    pub(super) fn locate(violation: Violation, document: &Document, has_secrets: bool) -> Self {
        let mut field = violation.field.clone().unwrap_or_default();
        field.0.extend_from_slice(&violation.within);
        let position = document.has_text().then(|| document.locate(&field));
        // A Secret that lacks its `---` runs into the next object, and takes that one's kind.
        let maybe_a_secrets = !document.remarks.is_empty()
            && matches!(field.0.first(), Some(Step::Field(name) | Step::Key(name))
                if name == "data" || name == "stringData");
        let show_value = !(has_secrets || violation.sensitive || maybe_a_secrets);
        Self {
            place: position.as_ref().map(|it| (it.line, it.column)),
            snippet: position.and_then(|it| Snippet::cut(&document.file.text, &it, show_value)),
            violation,
        }
    }

    pub(super) fn of_remark(remark: &Remark, document: &Document, has_secrets: bool) -> Self {
        let field = Some(remark.field.clone()).filter(|field| !field.0.is_empty());
        let mut finding = Self::locate(Self::own(field, &remark.message), document, has_secrets);
        if finding.place.is_none_or(|(line, _)| line != remark.line) {
            finding.place = Some((remark.line, remark.column));
            finding.snippet = None;
        }
        finding
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Violation { policy, field, .. } = &self.violation;
        let mut fields = serializer.serialize_struct("Finding", 5)?;
        fields.serialize_field("policy", policy)?;
        fields.serialize_field("field", &field.as_ref().map(FieldPath::to_string))?;
        fields.serialize_field("message", &self.violation.sentence())?;
        fields.serialize_field("line", &self.place.map(|(line, _)| line))?;
        fields.serialize_field("column", &self.place.map(|(_, column)| column))?;
        fields.end()
    }
}
