//! The copy of the manifest that client-side apply keeps in an annotation.

use holdfast_core::{FieldPath, Loose, Object};
use serde_json::Value;

use crate::field_error::{FieldError, Reason};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// For all of an object's annotations together.
const MOST_BYTES: usize = 256 * 1024;

pub fn fault(manifest: &Value, namespace: &str) -> Option<FieldError> {
    // Six bytes for each of the copy, and one for each of the annotations themselves.
    if 7 * rough_bytes(manifest) + namespace.len() < MOST_BYTES / 2 {
        return None;
    }
    let metadata = &manifest["metadata"];
    let (annotations, mut own, mut copy) = (&metadata["annotations"], 0, json_bytes(manifest) + 1);
    for (key, value) in annotations.entries() {
        match key.as_str() {
            LAST_APPLIED => copy -= text_bytes(key) + 1 + json_bytes(value),
            _ => own += key.len() + value.text().len(),
        }
    }
    if metadata.get("annotations").is_none() {
        copy += r#""annotations":{},"#.len();
    }
    if manifest.namespace().is_empty() && !namespace.is_empty() {
        copy += r#""namespace":"","#.len() + namespace.len();
    }
    // An object without a name is created, not applied. Annotations that are too long by
    // themselves are a fault of the metadata.
    let is_to_blame = !manifest.name().is_empty() && own <= MOST_BYTES;
    (is_to_blame && own + LAST_APPLIED.len() + copy > MOST_BYTES).then(|| {
        let path = FieldPath::of_fields(&["metadata", "annotations"]);
        let detail = format!("may not be more than {MOST_BYTES} bytes");
        let hint = "kubectl apply copies the whole manifest into an annotation; apply it server-side \
                    (kubectl apply --server-side), and check it with --apply server";
        FieldError::new(Reason::TooLong, path, detail).hint(Some(hint.into()))
    })
}

/// At least its size without escapes.
fn rough_bytes(value: &Value) -> usize {
    const LONGEST_NUMBER: usize = 26;
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => 3 + items.iter().map(rough_bytes).sum::<usize>(),
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| key.len() + 3 + rough_bytes(value);
            3 + members.iter().map(member).sum::<usize>()
        }
        _ => LONGEST_NUMBER,
    }
}

/// As Go writes it.
fn json_bytes(value: &Value) -> usize {
    let enclosed = |parts: usize| 1 + parts.max(1);
    match value {
        Value::Null | Value::Bool(true) => 4,
        Value::Bool(false) => 5,
        Value::Number(number) => number.to_string().len(),
        Value::String(text) => text_bytes(text),
        Value::Array(items) => enclosed(items.iter().map(|item| json_bytes(item) + 1).sum()),
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| text_bytes(key) + json_bytes(value) + 2;
            enclosed(members.iter().map(member).sum())
        }
    }
}

fn text_bytes(text: &str) -> usize {
    let bytes = |character| match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => 6,
        other => other.len_utf8(),
    };
    2 + text.chars().map(bytes).sum::<usize>()
}
