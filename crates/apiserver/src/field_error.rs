//! The API server's field errors, in its wording.

use std::collections::HashSet;

use holdfast_cel::go;
use holdfast_core::{Decision, FieldPath, Gvk, Step, Violation, nearest};
use serde_json::Value;

/// Longer values are cut short in messages.
const LONGEST_VALUE: usize = 300;
/// Bounds the search for what a misspelled field meant.
const MOST_CANDIDATES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The request was refused before validation.
    Malformed,
    Required,
    Forbidden,
    Invalid,
    WrongType,
    Unsupported,
    Duplicate,
    NotFound,
    TooLong,
    TooMany,
}

impl Reason {
    /// After such a fault the server runs no CEL rule, as its types or cost bounds may not hold.
    pub fn blocks_rules(self) -> bool {
        use Reason::{Required, TooLong, TooMany, Unsupported, WrongType};
        matches!(self, Required | WrongType | Unsupported | TooLong | TooMany)
    }

    fn label(self) -> &'static str {
        match self {
            Self::Malformed => "",
            Self::Required => "Required value",
            Self::Forbidden => "Forbidden",
            Self::Invalid | Self::WrongType => "Invalid value",
            Self::Unsupported => "Unsupported value",
            Self::Duplicate => "Duplicate value",
            Self::NotFound => "Not found",
            Self::TooLong => "Too long",
            Self::TooMany => "Too many",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Deny,
    Warn,
    /// No verdict could be reached.
    Unjudged,
}

#[derive(Debug)]
pub struct FieldError {
    pub reason: Reason,
    pub effect: Effect,
    pub path: FieldPath,
    /// Stands before the server's words.
    preface: String,
    value: String,
    pub detail: String,
    hint: Option<String>,
    pub reads: Vec<FieldPath>,
    /// Set if `detail` may quote values: the field that holds them, and a detail that doesn't.
    discreet: Option<(FieldPath, String)>,
}

impl FieldError {
    pub fn new(reason: Reason, path: impl Into<FieldPath>, detail: impl Into<String>) -> Self {
        Self {
            reason,
            effect: Effect::Deny,
            path: path.into(),
            preface: String::new(),
            value: String::new(),
            detail: detail.into(),
            hint: None,
            reads: Vec::new(),
            discreet: None,
        }
    }

    pub fn required(path: impl Into<FieldPath>, detail: &str) -> Self {
        Self::new(Reason::Required, path, detail)
    }

    pub fn invalid(path: impl Into<FieldPath>, value: &Value, detail: impl Into<String>) -> Self {
        Self::new(Reason::Invalid, path, detail).of(value)
    }

    /// `known` are the fields that it may be a misspelling of.
    pub fn unknown_field<'a>(path: FieldPath, known: impl Iterator<Item = &'a str>) -> Self {
        let hint = match path.0.last() {
            Some(Step::Field(name)) => nearest(name, known.take(MOST_CANDIDATES)),
            _ => None,
        };
        let detail = format!("unknown field {}", Value::from(path.to_string()));
        Self::new(Reason::Malformed, path, detail)
            .hint(hint.map(|name| format!("did you mean \"{name}\"?")))
    }

    /// What kubectl says of a kind or version that the server doesn't serve.
    pub fn no_such_kind(kind: &Gvk) -> Self {
        let (name, version) = (&kind.kind, kind.api_version());
        let detail = format!("no matches for kind {name:?} in version {version:?}");
        Self::new(
            Reason::Malformed,
            FieldPath::of_fields(&["apiVersion"]),
            detail,
        )
    }

    pub fn of(mut self, value: &Value) -> Self {
        self.value = show(value);
        self
    }

    pub fn hint(mut self, hint: Option<String>) -> Self {
        self.hint = hint;
        self
    }

    pub fn has_hint(&self) -> bool {
        self.hint.is_some()
    }

    pub fn introduced_by(mut self, preface: &str) -> Self {
        self.preface = preface.into();
        self
    }

    pub fn effect(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }

    /// The detail to give instead if anything in `source` is sensitive.
    pub fn discreetly(mut self, source: impl Into<FieldPath>, detail: impl Into<String>) -> Self {
        self.discreet = Some((source.into(), detail.into()));
        self
    }

    fn into_violation(self, owner: &str, secrets: &Secrets) -> Violation {
        let hidden = !self.path.0.is_empty() && secrets.touch(&self.path);
        let value = if hidden { "" } else { &self.value };
        let detail = match &self.discreet {
            Some((source, detail)) if secrets.touch(source) => detail,
            _ => &self.detail,
        };
        let mut parts = vec![&self.preface, self.reason.label(), value, detail];
        parts.retain(|part| !part.is_empty());
        let message = parts.join(": ");
        let field = Some(self.path).filter(|path| !path.0.is_empty());
        Violation {
            hint: self.hint,
            reads: self.reads,
            sensitive: hidden,
            ..Violation::new(owner, field, message)
        }
    }
}

/// Files each fault under its effect, once.
pub fn report(
    owner: &str,
    faults: Vec<FieldError>,
    sensitive: &dyn Fn() -> Vec<FieldPath>,
    decision: &mut Decision,
) {
    if faults.is_empty() {
        return;
    }
    let (secrets, mut seen) = (Secrets::new(&sensitive()), HashSet::new());
    for fault in faults {
        let list = match fault.effect {
            Effect::Deny => &mut decision.violations,
            Effect::Warn => &mut decision.warnings,
            Effect::Unjudged => &mut decision.unjudged,
        };
        let violation = fault.into_violation(owner, &secrets);
        if seen.insert(violation.line()) {
            list.push(violation);
        }
    }
}

/// The sensitive fields, and the fields that hold one.
#[derive(Default)]
struct Secrets {
    fields: HashSet<Vec<Step>>,
    holders: HashSet<Vec<Step>>,
}

impl Secrets {
    fn new(paths: &[FieldPath]) -> Self {
        let mut secrets = Self::default();
        for steps in paths.iter().map(plain_steps) {
            secrets.holders.extend(prefixes(&steps).map(Vec::from));
            secrets.fields.insert(steps);
        }
        secrets
    }

    /// Whether the field is, holds or lies within a secret.
    fn touch(&self, path: &FieldPath) -> bool {
        let steps = plain_steps(path);
        self.holders.contains(&steps) || prefixes(&steps).any(|prefix| self.fields.contains(prefix))
    }
}

/// The server spells a map's key both as a field and as a key.
fn plain_steps(path: &FieldPath) -> Vec<Step> {
    let plain = |step: &Step| match step {
        Step::Key(key) => Step::Field(key.clone()),
        other => other.clone(),
    };
    path.0.iter().map(plain).collect()
}

fn prefixes(steps: &[Step]) -> impl Iterator<Item = &[Step]> {
    (0..=steps.len()).filter_map(|length| steps.get(..length))
}

/// A value as the server prints it.
pub fn show(value: &Value) -> String {
    let mut text = match value.as_f64() {
        Some(number) if !value.is_i64() => go::number::shortest(number),
        _ => value.to_string(),
    };
    if text.len() > LONGEST_VALUE {
        text.truncate(text.floor_char_boundary(LONGEST_VALUE));
        text.push_str("...");
    }
    text
}
