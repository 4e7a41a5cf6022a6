//! The result for one object.

use std::fmt;

use holdfast_core::{Decision, Object, Operation, Problem, Violation};
use holdfast_yaml::Document;
use json_patch::Patch;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Finding, Severity};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allowed,
    Denied,
    /// Allowed, but only because no rule or schema covers it.
    Unchecked,
    /// Neither allowed nor denied. The report's errors say why.
    Unjudged,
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
    #[serde(flatten)]
    pub subject: Subject,
    pub operation: Operation,
    #[serde(rename = "allowed", serialize_with = "is_allowed")]
    pub verdict: Verdict,
    pub violations: Vec<Finding>,
    pub warnings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audited: Vec<Finding>,
    pub patch: Patch,
    #[serde(skip)]
    pub errors: Vec<Problem>,
}

fn is_allowed<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(matches!(verdict, Verdict::Allowed | Verdict::Unchecked))
}

impl Outcome {
    /// Reads only the document's text, so its value may have gone to the engine. If the kind
    /// `has_secrets`, no snippet shows any value: a misspelled secret field is still a secret.
    pub fn new(
        document: &Document,
        subject: Subject,
        operation: Operation,
        decision: Decision,
        has_secrets: bool,
    ) -> Self {
        let verdict = match &decision {
            it if !it.violations.is_empty() => Verdict::Denied,
            it if !it.unjudged.is_empty() => Verdict::Unjudged,
            it if it.covered => Verdict::Allowed,
            _ => Verdict::Unchecked,
        };

        let locate = |violations: Vec<Violation>| -> Vec<Finding> {
            let located = |violation| Finding::locate(violation, document, has_secrets);
            violations.into_iter().map(located).collect()
        };
        let remarks = document.remarks.iter();
        let remarks = remarks.map(|remark| Finding::of_remark(remark, document, has_secrets));
        let error = |violation: Violation| {
            let (policy, cause) = (&violation.policy, violation.line());
            let message = format!("could not judge {subject}: {cause} [{policy}]");
            document.problem(&violation.field.unwrap_or_default(), message)
        };
        Self {
            file: document.file.name.clone(),
            line: document.has_text().then_some(document.line),
            errors: decision.unjudged.into_iter().map(error).collect(),
            subject,
            operation,
            verdict,
            violations: locate(decision.violations),
            warnings: remarks.chain(locate(decision.warnings)).collect(),
            audited: locate(decision.audited),
            patch: decision.patch,
        }
    }

    pub(super) fn findings(&self, strict: bool) -> impl Iterator<Item = (Severity, &Finding)> {
        let unchecked = (strict && self.verdict == Verdict::Unchecked).then(Finding::unchecked);
        let warnings = self.warnings.iter().chain(unchecked);
        (self.violations.iter().map(|it| (Severity::Error, it)))
            .chain(warnings.map(|it| (Severity::Warning, it)))
            .chain(self.audited.iter().map(|it| (Severity::Note, it)))
    }

    /// The finding's line and column, else the object's.
    pub(super) fn place_of(&self, finding: &Finding) -> Option<(usize, usize)> {
        finding.place.or(self.line.map(|line| (line, 1)))
    }

    /// The finding as one line that needs no context.
    pub(super) fn describe(&self, finding: &Finding) -> String {
        format!("{}: {}", self.subject, finding.violation.line())
    }
}
