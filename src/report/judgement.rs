//! From a judgement to an outcome. It is the only way into a report, and no secret gets through.

use std::sync::Arc;

use holdfast_core::{Decision, FieldPath, Operation, Problem, Secrets, Violation};
use holdfast_roots::{Fix, Object, Root};
use holdfast_yaml::{Document, Remark};

use super::outcome::{Changes, Loss, Outcome, Subject, Verdict};
use super::{Finding, snippet::Snippet};

/// What was found out about one object.
#[derive(Default)]
pub struct Judgement {
    /// `None` if the sync does not write it.
    pub operation: Option<Operation>,
    pub decision: Decision,
    /// Violations, and rules that could not be judged, which the base has too.
    pub existing: Vec<Violation>,
    pub loss: Option<Loss>,
    /// Fields that only the cluster knows, and that were not judged.
    pub unknown: Vec<FieldPath>,
    /// Neither it nor its CRD has changed.
    pub unchanged: bool,
    /// It is of no built-in kind, and no CRD is known.
    pub lacks_schema: bool,
}

/// Where an object came from, and what may not be shown of it.
pub struct Origin<'a> {
    /// Only its text is read, so its value may have gone to the engine.
    pub document: &'a Document,
    pub rendered: Option<(&'a Root, &'a Object)>,
    /// If the kind has any secret, no snippet shows a value: a misspelled secret field is still one.
    pub has_secrets: bool,
    pub own_secrets: &'a Secrets,
    /// Those of other objects, which a renderer may have copied into this one.
    pub other_secrets: &'a Secrets,
}

impl Judgement {
    pub fn of(operation: Operation, decision: Decision) -> Self {
        Self {
            operation: Some(operation),
            decision,
            ..Self::default()
        }
    }

    pub fn into_outcome(self, subject: Subject, origin: &Origin) -> Outcome {
        let Self { mut decision, .. } = self;
        let verdict = match &decision {
            it if !it.violations.is_empty() => Verdict::Denied,
            it if !it.unjudged.is_empty() => Verdict::Unjudged,
            _ if self.operation.is_none() => Verdict::Unwritten,
            it if it.covered => Verdict::Allowed,
            _ => Verdict::Unchecked,
        };
        if !origin.own_secrets.is_empty() {
            origin.own_secrets.keep_out_of(&mut decision.patch);
        }
        let place = |violations: Vec<Violation>| violations.into_iter().map(|it| origin.place(it));
        let error = |finding: Finding| {
            let (policy, cause) = (&finding.violation.policy, finding.violation.line());
            let file = finding.file.as_ref().unwrap_or(&origin.document.file);
            Problem {
                file: file.name.clone(),
                line: finding.place.map(|(line, _)| line),
                message: format!("could not judge {subject}: {cause} [{policy}]"),
            }
        };
        // What its file would lose no longer matters once the object is gone.
        let is_sent = self.operation.is_some_and(|it| it != Operation::Delete);
        let remarks = origin.document.remarks.iter().filter(|_| is_sent);
        let existing = place(self.existing).map(|finding| Finding {
            existing: true,
            ..finding
        });
        let warnings = remarks.map(|it| origin.place_remark(it));
        let mut outcome = Outcome {
            file: String::new(),
            line: None,
            root: origin.rendered.map(|(root, _)| root.name.clone()),
            errors: place(decision.unjudged).map(error).collect(),
            subject,
            operation: self.operation,
            verdict,
            violations: place(decision.violations).collect(),
            warnings: (warnings.chain(place(decision.warnings)).chain(existing)).collect(),
            audited: place(decision.audited).collect(),
            loss: self.loss,
            unknown: self.unknown.iter().map(FieldPath::to_string).collect(),
            patch: Changes::Listed(decision.patch),
            unchanged: self.unchanged,
            lacks_schema: self.lacks_schema,
        };
        origin.give_file(&mut outcome);
        outcome
    }
}

impl Origin<'_> {
    fn fix(&self, field: Option<&FieldPath>) -> Option<Fix> {
        match self.rendered {
            Some((root, object)) => Some(root.locate(object, field)),
            None => self.document.has_text().then(|| Fix {
                file: Arc::clone(&self.document.file),
                position: self.document.locate(field.unwrap_or(&FieldPath::default())),
            }),
        }
    }

    fn place(&self, mut violation: Violation) -> Finding {
        let mut field = violation.field.clone().unwrap_or_default();
        field.0.extend_from_slice(&violation.within);
        let fix = self.fix(Some(&field));
        let secrets = [self.own_secrets, self.other_secrets];
        secrets
            .iter()
            .for_each(|it| it.conceal_violation(&mut violation));
        let Some(Fix { file, position }) = fix else {
            return Finding::nowhere(violation);
        };
        let is_safe = |snippet: &Snippet| !secrets.iter().any(|it| it.show_in(&snippet.text));
        let cut = |show_value| Snippet::cut(&file.text, &position, show_value).filter(is_safe);
        // A renderer may have made a Secret of what a values file or a patch holds.
        let is_own_file = file.name == self.document.file.name;
        let show_value = is_own_file && !self.has_secrets && !violation.sensitive;
        Finding {
            place: Some((position.line, position.column)),
            snippet: cut(show_value).or_else(|| cut(false)),
            file: self.rendered.map(|_| Arc::clone(&file)),
            ..Finding::nowhere(violation)
        }
    }

    fn place_remark(&self, remark: &Remark) -> Finding {
        let field = Some(remark.field.clone()).filter(|field| !field.0.is_empty());
        let mut finding = self.place(Finding::own(field, &remark.message));
        // A rendered object's own lines are in no file.
        if self.rendered.is_none() && finding.place.is_none_or(|(line, _)| line != remark.line) {
            finding.place = Some((remark.line, remark.column));
            finding.snippet = None;
        }
        finding
    }

    /// A rendered object stands where its first finding is to be fixed.
    fn give_file(&self, outcome: &mut Outcome) {
        let Some((root, object)) = self.rendered else {
            outcome.file.clone_from(&self.document.file.name);
            outcome.line = self.document.has_text().then_some(self.document.line);
            return;
        };
        let first = outcome.violations.iter().chain(&outcome.warnings).next();
        let first = first.and_then(|it| Some((it.file.clone()?, it.place?.0)));
        let (file, line) = first.unwrap_or_else(|| {
            let fix = root.locate(object, None);
            (fix.file, fix.position.line)
        });
        (outcome.file, outcome.line) = (file.name.clone(), Some(line));
        let lists = [
            &mut outcome.violations,
            &mut outcome.warnings,
            &mut outcome.audited,
        ];
        for finding in lists.into_iter().flatten() {
            finding.file.take_if(|it| it.name == file.name);
        }
    }
}
