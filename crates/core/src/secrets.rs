//! The one place that every finding and printed patch passes through on its way out.
//!
//! Whoever words a message keeps out of it what it knows to be secret. This is the net below: it
//! knows the values themselves, so it also catches one that took a way that nobody foresaw.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, Patch, PatchOperation, ReplaceOperation};
use serde_json::Value;

use super::{Decision, FieldPath, Step, Violation};

const HIDDEN: &str = "(hidden)";

/// A shorter text stands in almost any message by chance.
const SHORTEST: usize = 4;

/// This many leading bytes give a secret away, as when a message cuts it short.
const TELLING: usize = 16;

/// The secret fields of one object, and every spelling of their values.
#[derive(Default)]
pub struct Secrets {
    fields: BTreeSet<Vec<String>>,
    /// In lower case, each with whether it could be a word of the message itself.
    texts: BTreeMap<Vec<u8>, bool>,
    /// Keys that are really values, as from `{password:hunter2}` or a line of a key in an env file.
    keys: BTreeSet<String>,
}

impl Secrets {
    /// Takes in the values at those paths of one version of the object.
    pub fn add(&mut self, object: &Value, paths: impl IntoIterator<Item = FieldPath>) {
        for path in paths {
            if let Some(value) = path.get(object) {
                self.add_value(value);
            }
            let token = |step| match step {
                Step::Field(name) | Step::Key(name) => name,
                Step::Index(index) => index.to_string(),
            };
            self.fields.insert(path.0.into_iter().map(token).collect());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Takes in a value that is secret wherever it shows, such as another object's.
    pub fn add_value(&mut self, value: &Value) {
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => self.add_text(&number.to_string()),
            Value::String(text) => {
                self.add_text(text);
                if text.len() >= SHORTEST {
                    self.add_text(&STANDARD.encode(text));
                }
                if let Ok(Ok(decoded)) = STANDARD.decode(text.trim()).map(String::from_utf8) {
                    self.add_text(&decoded);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    // The last is the base64 of what follows the first `=` of a padded line.
                    let is_bare = value.is_null() || value == "" || value == "PQ==";
                    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
                    if is_bare && !key.chars().all(is_plain) {
                        self.add_text(key);
                        self.keys.insert(key.clone());
                    }
                    self.add_value(value);
                }
            }
        }
    }

    /// Line by line, because messages join, escape or drop line breaks.
    fn add_text(&mut self, text: &str) {
        let lines = text.split(['\n', '\r']).map(str::trim);
        // A Secret often holds a whole file of settings, of which a message quotes one value.
        let parts = lines.flat_map(|line| {
            let setting = line.split_once(": ").or(line.split_once('='));
            let value = setting.map_or("", |(_, value)| value.trim_matches([' ', '"', '\'']));
            [line, value]
        });
        for line in parts.filter(|it| it.len() >= SHORTEST && !matches!(*it, "true" | "false")) {
            let is_word = line.len() < 6
                || line.len() <= 12 && line.bytes().skip(1).all(|it| it.is_ascii_lowercase());
            let quoted = Value::from(line).to_string();
            for spelling in [line, &quoted[1..quoted.len() - 1]] {
                self.texts
                    .insert(spelling.as_bytes().to_ascii_lowercase(), is_word);
            }
        }
    }

    /// The length of the secret that `text` starts with, and whether that could be a mere word.
    fn leading(&self, text: &[u8]) -> Option<(usize, bool)> {
        let shared = |(secret, _): (&Vec<u8>, _)| {
            let pairs = secret.iter().zip(text);
            pairs.take_while(|(a, b)| a == b).count()
        };
        let range = |from, to| self.texts.range::<[u8], _>((from, to));
        let before = range(Bound::Unbounded, Bound::Included(text)).next_back();
        let after = range(Bound::Excluded(text), Bound::Unbounded).next();
        let longest = before.into_iter().chain(after).map(shared).max()?;
        if longest >= TELLING {
            return Some((longest, false));
        }
        let mut lengths = (SHORTEST..=longest).rev();
        lengths.find_map(|length| Some((length, *self.texts.get(&text[..length])?)))
    }

    /// Hiding `value` in "Required value" would garble the message and tell the secret, so one that
    /// could be a word counts only where `shows_word` says so.
    fn find(&self, text: &str, shows_word: impl Fn(Range<usize>) -> bool) -> Vec<Range<usize>> {
        let (mut found, mut at) = (Vec::<Range<usize>>::new(), 0);
        if self.texts.is_empty() {
            return found;
        }
        let lower = text.as_bytes().to_ascii_lowercase();
        while at < lower.len() {
            match self.leading(&lower[at..]) {
                Some((length, is_word)) if !is_word || shows_word(at..at + length) => {
                    let end = text.ceil_char_boundary(at + length);
                    found.push(at..end);
                    at = end;
                }
                _ => at = text.ceil_char_boundary(at + 1),
            }
        }
        found
    }

    /// Whether any secret stands in the text, even by chance.
    pub fn show_in(&self, text: &str) -> bool {
        !self.find(text, |_| true).is_empty()
    }

    pub fn conceal_text(&self, text: &mut String) {
        let is_quote = |at: usize| matches!(text.as_bytes().get(at), Some(b'"' | b'\''));
        let is_quoted = |it: Range<usize>| is_quote(it.start.wrapping_sub(1)) && is_quote(it.end);
        let found = self.find(text, is_quoted);
        if found.is_empty() {
            return;
        }
        let (mut concealed, mut from) = (String::new(), 0);
        for secret in found {
            concealed.extend([&text[from..secret.start], HIDDEN]);
            from = secret.end;
        }
        *text = concealed + &text[from..];
    }

    pub fn conceal_violation(&self, violation: &mut Violation) {
        let Violation {
            field,
            message,
            values,
            hint,
            ..
        } = violation;
        for text in [message].into_iter().chain(values).chain(hint) {
            self.conceal_text(text);
        }
        for step in field.iter_mut().flat_map(|field| &mut field.0) {
            if let Step::Field(name) | Step::Key(name) = step
                && self.keys.contains(name)
            {
                *name = HIDDEN.into();
            }
        }
    }

    /// Leaves the patch alone, since the API server needs it whole.
    pub fn conceal(&self, decision: &mut Decision) {
        let Decision {
            violations,
            warnings,
            audited,
            unjudged,
            audit_annotations,
            ..
        } = decision;
        let findings = [violations, warnings, audited, unjudged];
        (findings.into_iter().flatten()).for_each(|it| self.conceal_violation(it));
        (audit_annotations.values_mut()).for_each(|it| self.conceal_text(it));
    }

    /// Leaves the secret fields as they were given, and any that would get a copy of a secret. A
    /// placeholder would corrupt whoever applied it.
    pub fn keep_out_of(&self, patch: &mut Patch) {
        patch.0.retain_mut(|operation| {
            let path = tokens(operation.path());
            if (0..=path.len()).any(|end| self.fields.contains(&path[..end])) {
                return false;
            }
            let (PatchOperation::Add(AddOperation { value, .. })
            | PatchOperation::Replace(ReplaceOperation { value, .. })) = operation
            else {
                return true;
            };
            let later = self.fields.range(path.clone()..);
            for inner in later.map_while(|it| it.strip_prefix(path.as_slice())) {
                remove(value, inner);
            }
            self.drop_copies(value)
        });
    }

    /// Whether the value itself may stay.
    fn drop_copies(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => return !self.show_in(text),
            Value::Number(number) => return !self.show_in(&number.to_string()),
            Value::Object(fields) => fields.retain(|_, value| self.drop_copies(value)),
            Value::Array(items) => {
                for item in items {
                    if !self.drop_copies(item) {
                        *item = Value::Null;
                    }
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
        true
    }
}

fn tokens(pointer: &Pointer) -> Vec<String> {
    pointer.tokens().map(|it| it.decoded().into()).collect()
}

fn remove(value: &mut Value, path: &[String]) {
    let pointer = |tokens: &[String]| PointerBuf::from_tokens(tokens.iter().map(String::as_str));
    let Some((last, parents)) = path.split_last() else {
        return;
    };
    if let Some(Value::Object(fields)) = value.pointer_mut(pointer(parents).as_str()) {
        fields.remove(last);
    } else if let Some(item) = value.pointer_mut(pointer(path).as_str()) {
        *item = Value::Null;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn concealed(secret: &str, text: &str) -> String {
        let (mut secrets, mut text) = (Secrets::default(), text.to_owned());
        secrets.add(&json!({"key": secret}), [FieldPath::of_fields(&["key"])]);
        secrets.conceal_text(&mut text);
        text
    }

    #[test]
    fn every_spelling_of_a_secret_is_hidden() {
        for (secret, text, expected) in [
            ("hunter2", "é hunter2, HUNTER2", "é (hidden), (hidden)"),
            ("hunter2", "aHVudGVyMg==", "(hidden)"),
            ("aHVudGVyMg==", "db://hunter2@x", "db://(hidden)@x"),
            ("a\"b\\c1", r#"got "a\"b\\c1""#, r#"got "(hidden)""#),
            ("line-1\nline-2", "line-1 line-2", "(hidden) (hidden)"),
            (
                "0123456789abcdéf-rest",
                "0123456789abcdè...",
                "0123456789abcdè...",
            ),
            (
                "0123456789abcdeé-rest",
                "0123456789abcdeè...",
                "(hidden)...",
            ),
            (
                "value",
                "Invalid value: \"value\"",
                "Invalid value: \"(hidden)\"",
            ),
            ("a: 1\nkey: 'hunter2'", "got hunter2", "got (hidden)"),
            ("true", "set it to \"true\"", "set it to \"true\""),
        ] {
            assert_eq!(concealed(secret, text), expected);
        }
    }

    #[test]
    fn operations_at_in_and_above_a_secret_or_its_copy_lose_it() {
        let mut patch = serde_json::from_value(json!([
            {"op": "add", "path": "/data/a", "value": "x"},
            {"op": "remove", "path": "/data"},
            {"op": "add", "path": "/spec", "value": {"a/b": "x", "keys": ["x"], "size": 1, "url": "db://swordfish"}},
            {"op": "add", "path": "/url", "value": "db://swordfish"},
            {"op": "add", "path": "/type", "value": "Opaque"},
        ]))
        .unwrap();
        let path = FieldPath::of_fields;
        let paths = [
            path(&["data"]),
            path(&["spec", "a/b"]),
            path(&["spec", "keys"]).index(0),
        ];
        let mut secrets = Secrets::default();
        secrets.add(&json!({"data": {"b": "swordfish"}}), paths);
        secrets.keep_out_of(&mut patch);
        assert_eq!(
            json!(patch),
            json!([
                {"op": "add", "path": "/spec", "value": {"keys": [null], "size": 1}},
                {"op": "add", "path": "/type", "value": "Opaque"},
            ])
        );
    }
}
