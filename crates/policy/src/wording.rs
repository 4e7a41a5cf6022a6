//! The words of a denial, shared so that the webhook and a rendered policy say the same.

use super::{Change, Check, Rule};

pub const ALLOW_DELETE: &str = "holdfast.dev/allow-delete";
pub const DELETION_GUARDED: &str =
    r#"deletion is guarded; set the annotation holdfast.dev/allow-delete: "true" first"#;

/// What `/probe` says to every review, so that a caller learns that the API server reaches this process.
pub const PROBE_ANSWER: &str = "holdfast answers";

/// How many levels a message descends to name the one part of a value that changed.
pub const DESCENT: usize = 6;

pub const SHOWN_CHARACTERS: usize = 80;

/// CEL that prints `v` on one short line.
pub fn show_value() -> String {
    let text = r#"type(v) == string ? string(v) : "%s".format([v])"#;
    let short =
        format!(r#"size(s) > {SHOWN_CHARACTERS} ? s.substring(0, {SHOWN_CHARACTERS}) + "..." : s"#);
    format!(
        r#"v == null ? "unset" : [{text}].map(s, {short}).map(s, type(v) == string ? strings.quote(s) : s)[0]"#
    )
}

impl Rule {
    /// The message for a field that is gone.
    pub fn removal_message(&self) -> String {
        match (&self.entry.message, &self.check) {
            (Some(_), _) | (_, Check::Change(Change::Never)) => self.message(None),
            (_, Check::Change(_) | Check::Transitions(_)) => {
                format!(
                    "{} may not be removed once set",
                    self.entry.path.last_name()
                )
            }
            _ => self.message(None),
        }
    }

    /// The message for a field that is there. `successors` are the old value's, under `transitions`.
    pub fn message(&self, successors: Option<&[String]>) -> String {
        if let Some(message) = &self.entry.message {
            return message.clone();
        }
        let name = self.entry.path.last_name();
        match &self.check {
            Check::Change(Change::AppendOnly) => format!("{name} must keep every earlier item"),
            Check::Change(Change::GrowOnly) => format!("{name} may only grow"),
            Check::Change(_) => format!("{name} is immutable"),
            Check::Transitions(_) if self.hides_values => format!("{name} may not change this way"),
            Check::Transitions(_) => match successors.filter(|next| !next.is_empty()) {
                Some(next) => format!("{name} may only change to {}", next.join(" or ")),
                None => format!("{name} may not change any more"),
            },
            Check::Required | Check::HasChild(_) => format!("{name} is required"),
            Check::Holds { rule, .. } | Check::ChangeHolds(rule) => {
                format!("{name} must satisfy {}", one_line(&rule.source))
            }
        }
    }
}

/// The API server drops a message that has a line break.
pub fn one_line(text: &str) -> String {
    text.split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
