//! A violation, with its place in a file.

use std::sync::{Arc, LazyLock};

use holdfast_core::{FieldPath, Violation};
use holdfast_yaml::SourceFile;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::snippet::Snippet;

/// Stands for the policy in findings that come from holdfast itself.
pub(super) const OWN: &str = "holdfast";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

pub struct Finding {
    pub violation: Violation,
    /// Set only if it is not the result's file.
    pub(super) file: Option<Arc<SourceFile>>,
    /// Line and column. `None` if no file holds the object.
    pub(super) place: Option<(usize, usize)>,
    pub(super) snippet: Option<Snippet>,
    /// The base has it too, so it is not the change's doing.
    pub(super) existing: bool,
}

impl Finding {
    /// What holdfast itself has to say, as opposed to a rule.
    pub fn own(field: Option<FieldPath>, message: impl Into<String>) -> Violation {
        Violation::new(OWN, field, message)
    }

    pub(super) fn nowhere(violation: Violation) -> Self {
        Self {
            violation,
            file: None,
            place: None,
            snippet: None,
            existing: false,
        }
    }

    /// Under `--strict`, the reason why an object that nothing covers fails.
    pub(super) fn unchecked() -> &'static Self {
        static FINDING: LazyLock<Finding> = LazyLock::new(|| {
            Finding::nowhere(Finding::own(None, "no rule or schema covers this object"))
        });
        &FINDING
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Violation { policy, field, .. } = &self.violation;
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("policy", policy)?;
        fields.serialize_entry("field", &field.as_ref().map(FieldPath::to_string))?;
        fields.serialize_entry("message", &self.violation.sentence())?;
        if let Some(file) = &self.file {
            fields.serialize_entry("file", &file.name)?;
        }
        fields.serialize_entry("line", &self.place.map(|(line, _)| line))?;
        fields.serialize_entry("column", &self.place.map(|(_, column)| column))?;
        if self.existing {
            fields.serialize_entry("existing", &true)?;
        }
        fields.end()
    }
}
