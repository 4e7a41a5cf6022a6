//! Values that only the cluster has. Each passes through the renderers as a plain word, and the
//! fields where it comes out are marked.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use holdfast_core::{FieldPath, Loose, Object as _, Step};
use holdfast_source::Content;
use regex::{Captures, Regex};
use serde_json::Value;

use super::root::Object;
use super::tools::Key;
use super::values::{differences, rewrite_texts};

/// How a stand-in starts. It is valid in any name, and in any kind of YAML scalar.
const MARK: &str = "hfvar";
const ENCRYPTED: &str = "ENC[AES256_GCM,";

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| pattern("hfvar[0-9a-f]{6}x"));
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$\{[^{}]*\}|ENC\[AES256_GCM,[^\]]*\]"));

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The stand-ins of one root, each with the text that it stands for.
#[derive(Clone, Default)]
pub struct Unknowns(HashMap<String, String>);

impl Unknowns {
    pub fn stand_in(&mut self, placeholder: &str) -> String {
        let mut key = Key::default();
        key.add(placeholder);
        let word = format!("{MARK}{:.6}x", key.finish());
        self.0.insert(word.clone(), placeholder.into());
        word
    }

    /// The object with stand-ins for what is unknown in it, so that it can be a renderer's input.
    pub fn hide(&mut self, object: &Object) -> Value {
        let mut value = object.document.value.clone();
        for path in &object.unknown {
            let field = path
                .0
                .iter()
                .try_fold(&mut value, |value, step| match step {
                    Step::Field(name) | Step::Key(name) => value.get_mut(name),
                    Step::Index(index) => value.get_mut(index),
                });
            if let Some(Value::String(text)) = field {
                *text = self.hide_text(text);
            }
        }
        value
    }

    fn hide_text(&mut self, text: &str) -> String {
        let hide = |found: &Captures| self.stand_in(&found[0]);
        PLACEHOLDER.replace_all(text, hide).into()
    }

    /// A values file, which SOPS may have encrypted.
    pub fn hide_encrypted(&mut self, content: Arc<Content>) -> Arc<Content> {
        match content.text() {
            text if text.contains(ENCRYPTED) => Content::new(self.hide_text(&text)),
            _ => Arc::clone(&content),
        }
    }

    pub fn data_of(&mut self, object: &Object) -> Vec<(String, String)> {
        let value = self.hide(object);
        let mut entries = Vec::new();
        for (key, text) in value["data"].entries() {
            let text = match value.kind() {
                "Secret" => match decoded(text.text()) {
                    Some(text) if !text.contains(ENCRYPTED) => text,
                    Some(text) => self.hide_text(&text),
                    None => self.stand_in(&format!("${{{key}}}")),
                },
                _ => text.text().into(),
            };
            entries.push((key.clone(), text));
        }
        let plain = value["stringData"].entries();
        entries.extend(plain.map(|(key, text)| (key.clone(), text.text().into())));
        entries
    }

    pub fn restore(&self, text: &str) -> String {
        let restore = |found: &Captures| match self.0.get(&found[0]) {
            Some(placeholder) => placeholder.clone(),
            None => found[0].into(),
        };
        STAND_IN.replace_all(text, restore).into()
    }

    /// Puts the placeholders back, and marks their fields.
    pub fn reveal(&self, object: &mut Object) {
        if !self.0.is_empty() {
            let mut restore = |text: &str| has_stand_in(text).then(|| self.restore(text));
            let found = rewrite_texts(&mut object.document.value, &mut restore);
            add(&mut object.unknown, found);
        }
    }
}

/// Also one that a template has cut short.
pub fn has_stand_in(text: &str) -> bool {
    text.contains(MARK)
}

/// The text with another value for each stand-in, which `--set` takes for text and `int` for a
/// number.
pub fn with_other_values(text: &str) -> String {
    STAND_IN.replace_all(text, "017").into()
}

/// For an object whose owner may substitute variables, of which none is known.
pub fn mark_variables(object: &mut Object) {
    mark(object, |text| text.contains("${"));
}

pub fn mark_stand_ins(object: &mut Object) {
    mark(object, has_stand_in);
}

/// `twin` is the same object from a render in which what is not known differs.
pub fn mark_differences(object: &mut Object, twin: &Object) {
    let mut found = Vec::new();
    differences(
        &mut FieldPath::default(),
        object.value(),
        twin.value(),
        &mut |path, _, _| found.push(path.clone()),
    );
    add(&mut object.unknown, found);
}

/// What SOPS has encrypted is decrypted on its way to the cluster, and its own entry is dropped.
pub fn mark_encrypted(object: &mut Object) {
    let value = &mut object.document.value;
    if value["sops"]["mac"].is_string()
        && let Some(fields) = value.as_object_mut()
    {
        fields.remove("sops");
        mark(object, |text| text.contains(ENCRYPTED));
    } else if value.kind() == "Secret" {
        // A generator has made it of encrypted files.
        let is_encrypted = |text: &str| decoded(text).is_some_and(|it| it.contains(ENCRYPTED));
        mark(object, is_encrypted);
    }
}

fn mark(object: &mut Object, test: impl Fn(&str) -> bool) {
    let mut keep = |text: &str| test(text).then(|| text.into());
    let found = rewrite_texts(&mut object.document.value, &mut keep);
    add(&mut object.unknown, found);
}

pub fn add(paths: &mut Vec<FieldPath>, more: impl IntoIterator<Item = FieldPath>) {
    paths.extend(more);
    paths.sort();
    paths.dedup();
}

fn decoded(text: &str) -> Option<String> {
    let bytes = BASE64.decode(text.replace(['\n', '\r'], "")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}
