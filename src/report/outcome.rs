//! The result for one object.

use std::fmt;

use holdfast_core::{Object, Operation, Problem};
use json_patch::Patch;
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Finding, Severity};

/// The root of the manifests that are read as they stand.
pub const PLAIN_ROOT: &str = ".";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allowed,
    Denied,
    /// Allowed, but only because no rule or schema covers it.
    Unchecked,
    /// Neither allowed nor denied. The report's errors say why.
    Unjudged,
    /// The sync does not write it.
    Unwritten,
}

/// What a merge destroys. The order is that of a report: the worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Loss {
    #[serde(rename = "data", serialize_with = "negated")]
    pub spares_data: bool,
    pub how: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    Deleted,
    Recreated,
    DeletedIfPruned,
    RecreatedIfRefused,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.how {
            Fate::Deleted => "deleted",
            Fate::Recreated => "recreated",
            Fate::DeletedIfPruned => "deleted if its root prunes",
            Fate::RecreatedIfRefused => "recreated if its update is refused",
        })?;
        f.write_str(if self.spares_data {
            ""
        } else {
            ", losing its data"
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Subject {
    pub fn new(object: &Value, namespace: &str) -> Self {
        let name = match object.name() {
            "" => object["metadata"]["generateName"]
                .as_str()
                .unwrap_or_default(),
            name => name,
        };
        Self {
            api_version: object.api_version().into(),
            kind: object.kind().into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

#[derive(Serialize)]
pub struct Outcome {
    pub file: String,
    /// `None` if no file holds the object.
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(serialize_with = "operation_or_none")]
    pub operation: Option<Operation>,
    #[serde(rename = "allowed", serialize_with = "is_allowed")]
    pub verdict: Verdict,
    pub violations: Vec<Finding>,
    pub warnings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audited: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<Loss>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    pub(super) patch: Changes,
    #[serde(skip)]
    pub(super) errors: Vec<Problem>,
    #[serde(skip)]
    pub(super) unchanged: bool,
    #[serde(skip)]
    pub(super) lacks_schema: bool,
}

/// The patch from the given object to the admitted one.
pub(super) enum Changes {
    Listed(Patch),
    /// As JSON, which takes a tenth of the memory.
    Packed(Box<str>),
}

impl Serialize for Changes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Listed(patch) => patch.serialize(serializer),
            Self::Packed(text) => serde_json::from_str::<Patch>(text)
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}

fn negated<S: Serializer>(flag: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(!flag)
}

fn is_allowed<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(!matches!(verdict, Verdict::Denied | Verdict::Unjudged))
}

fn operation_or_none<S: Serializer>(it: &Option<Operation>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(it.map_or("NONE", Operation::as_str))
}

impl Outcome {
    /// For a live object, whose patch holds all that the cluster has added.
    pub fn pack(&mut self) {
        if let Changes::Listed(patch) = &self.patch
            && let Ok(text) = serde_json::to_string(patch)
        {
            self.patch = Changes::Packed(text.into());
        }
    }

    pub(super) fn findings(&self, strict: bool) -> impl Iterator<Item = (Severity, &Finding)> {
        let unchecked = (strict && self.verdict == Verdict::Unchecked).then(Finding::unchecked);
        let warnings = self.warnings.iter().chain(unchecked);
        (self.violations.iter().map(|it| (Severity::Error, it)))
            .chain(warnings.map(|it| (Severity::Warning, it)))
            .chain(self.audited.iter().map(|it| (Severity::Note, it)))
    }

    pub(super) fn file_of<'a>(&'a self, finding: &'a Finding) -> &'a str {
        finding.file.as_ref().map_or(&self.file, |file| &file.name)
    }

    /// The finding's line and column, else the object's.
    pub(super) fn place_of(&self, finding: &Finding) -> Option<(usize, usize)> {
        finding.place.or(self.line.map(|line| (line, 1)))
    }

    /// The root, if it says more than the file does.
    pub(super) fn rendered_by(&self) -> Option<&str> {
        self.root.as_deref().filter(|root| *root != PLAIN_ROOT)
    }

    /// The object, and the root that it came through.
    pub(super) fn title(&self) -> String {
        match self.rendered_by() {
            Some(root) => format!("{} through {root}", self.subject),
            None => self.subject.to_string(),
        }
    }
}
