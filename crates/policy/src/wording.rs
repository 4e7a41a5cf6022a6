//! The words of a denial, shared so that the webhook and a rendered policy say the same.

use super::{Expression, Rule};

pub const ALLOW_DELETE: &str = "holdfast.dev/allow-delete";
pub const DELETION_GUARDED: &str =
    r#"deletion is guarded; set the annotation holdfast.dev/allow-delete: "true" first"#;
pub const DELETION_FORBIDDEN: &str = "the object may never be deleted";

/// What `/probe` says to every review, so that a caller learns that the API server reaches this process.
pub const PROBE_ANSWER: &str = "holdfast answers";

/// How many levels a message descends to name the one part of a value that changed.
pub const DESCENT: usize = 6;

pub const SHOWN_CHARACTERS: usize = 80;

/// Of two long values, what they share at the start is left out, but for this many characters.
pub const LEAD_IN: usize = 30;

/// CEL for the text of the value `v`.
pub const TEXT: &str = r#"type(v) == string ? string(v) : "%s".format([v])"#;

/// CEL that prints `v`, whose text is `s`, on one short line that begins at `start`.
pub fn show_value() -> String {
    let end = format!("start + {SHOWN_CHARACTERS}");
    let short = format!(
        r#"(start > 0 ? "..." : "") + (size(s) > {end} ? s.substring(start, {end}) + "..." : s.substring(start))"#
    );
    format!(
        r#"v == null ? "unset" : [{short}].map(s, type(v) == string ? strings.quote(s) : s)[0]"#
    )
}

pub(crate) fn removal(name: &str) -> String {
    format!("{name} may not be removed once set")
}

pub(crate) fn must_satisfy(name: &str, rule: &Expression) -> String {
    format!("{name} must satisfy {}", one_line(&rule.source))
}

impl Rule {
    /// What a message calls the field.
    pub(crate) fn name(&self) -> &str {
        self.entry.path.last_name()
    }

    /// The message for a field that is gone, if it is not the usual one.
    pub(crate) fn removal_message(&self) -> Option<String> {
        let before_last_list = self
            .path
            .0
            .iter()
            .rev()
            .skip_while(|it| it.name().is_some());
        match before_last_list.filter_map(|it| it.name()).next() {
            Some(list) if self.looks_back() && !self.primitive.asks_who() => {
                Some(format!("an item of {list} may not be removed"))
            }
            _ => self
                .primitive
                .forbids_removal()
                .then(|| removal(self.name())),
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
