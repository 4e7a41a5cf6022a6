//! From one YAML document to the Kubernetes objects that kubectl finds in it.

use std::sync::{Arc, LazyLock};

use holdfast_core::{FieldPath, Object, Step, member};
use regex::Regex;
use serde_json::Value;

use super::causes::with_likely_cause;
use super::chunk::Chunk;
use super::document::{Document, SourceFile};
use super::remark::Remark;
use super::{Parsed, SyntaxError, yaml};

/// Each one costs another pass over the document.
const MAX_RESPELLINGS: usize = 32;

/// The chunk's objects, and whether it was meant to hold any.
pub fn read(
    file: &Arc<SourceFile>,
    chunk: Result<Chunk, SyntaxError>,
    spare_copies: usize,
    lossy: bool,
) -> (Parsed, bool) {
    let broken = |fault: SyntaxError, text| {
        (
            Parsed::from(fault.in_file(file)),
            text_resembles_object(text),
        )
    };
    let chunk = match chunk {
        Ok(chunk) => chunk,
        // Only the first separator's fault pays for a search of the whole file.
        Err(fault) if fault.line == 1 => return broken(fault, &file.text),
        Err(fault) => return broken(fault, ""),
    };
    let (text, first_line) = (chunk.text(&file.text), chunk.line);
    let (file, chunk, mut tree) = match parse_respelled(file, chunk, spare_copies) {
        Ok(parsed) => parsed,
        Err(fault) => return broken(with_likely_cause(fault, text, first_line), text),
    };
    let meant_as_manifest = resembles_object(&tree.value);
    // kubectl never reads holdfast's own files.
    if let Some(objection) = tree.objection
        && !tree.value.api_version().starts_with("holdfast.dev/")
    {
        return (broken(objection, "").0, meant_as_manifest);
    }
    if lossy {
        tree.remarks.extend(replaced_bytes(text, chunk.line));
    }
    let document = Document {
        remarks: tree.remarks,
        ..Document::of_chunk(file, chunk, tree.line, tree.value)
    };
    let mut parsed = Parsed::default();
    if document.value.is_null() {
        return match document.remarks.into_iter().next() {
            Some(remark) if !lossy => broken(SyntaxError::new(remark.line, remark.message), text),
            _ => (parsed, false),
        };
    } else if member(&document.value, "items").is_some() {
        add_items(document, &tree.item_lines, &mut parsed);
    } else {
        add(document, &mut parsed);
    }
    (parsed, meant_as_manifest)
}

/// The chunk's value, whether or not kubectl would take it.
pub fn read_any(
    file: &Arc<SourceFile>,
    chunk: Result<Chunk, SyntaxError>,
    spare_copies: usize,
) -> Result<Document, SyntaxError> {
    let (file, chunk, tree) = parse_respelled(file, chunk?, spare_copies)?;
    Ok(Document::of_chunk(file, chunk, tree.line, tree.value))
}

/// A document that had to be respelled gets a text of its own, with the same line numbers.
fn parse_respelled(
    file: &Arc<SourceFile>,
    mut chunk: Chunk,
    spare_copies: usize,
) -> Result<(Arc<SourceFile>, Chunk, yaml::Tree), SyntaxError> {
    let (mut file, mut tries) = (Arc::clone(file), 0..MAX_RESPELLINGS);
    loop {
        match yaml::parse(&file.text, &chunk, spare_copies) {
            Err(SyntaxError {
                respelling: Some(edit),
                ..
            }) if tries.next().is_some() => {
                let (name, mut text) = (file.name.clone(), chunk.text(&file.text).to_owned());
                text.replace_range(edit.bytes, edit.text);
                chunk.bytes = 0..text.len();
                file = Arc::new(SourceFile { name, text });
            }
            parsed => return parsed.map(|tree| (file, chunk, tree)),
        }
    }
}

fn replaced_bytes(text: &str, first_line: usize) -> Option<Remark> {
    let (before, _) = text.split_once(char::REPLACEMENT_CHARACTER)?;
    Some(Remark {
        field: FieldPath::default(),
        line: first_line + before.matches('\n').count(),
        column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        message: "the text is not UTF-8, and kubectl silently replaces such characters; save the \
                  file as UTF-8"
            .into(),
    })
}

fn add_items(mut list: Document, lines: &[usize], parsed: &mut Parsed) {
    let path = FieldPath::of_fields(&["items"]);
    let items = match list.value.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        Some(Value::Null) | None => Vec::new(),
        Some(_) => {
            return parsed
                .problems
                .push(list.problem(&path, "items must be a list"));
        }
    };
    let Some(item_kind) = list.value.kind().strip_suffix("List") else {
        let message = "kubectl takes a document with `items` for a list, but its kind is no List";
        return parsed.problems.push(list.problem(&path, message));
    };
    let mut remarks = vec![Vec::new(); items.len()];
    for mut remark in std::mem::take(&mut list.remarks) {
        let index = match remark.field.0.as_slice() {
            [Step::Field(name), Step::Index(index), ..] if name == "items" => Some(*index),
            _ => None,
        };
        let own_steps = index.map_or(remark.field.0.len(), |_| 2);
        remark.field.0.drain(..own_steps);
        if let Some(remarks) = remarks.get_mut(index.unwrap_or_default()) {
            remarks.push(remark);
        }
    }
    for (index, (mut value, remarks)) in items.into_iter().zip(remarks).enumerate() {
        if value.kind().is_empty()
            && value.api_version().is_empty()
            && let Value::Object(fields) = &mut value
        {
            fields.insert("apiVersion".into(), list.value.api_version().into());
            fields.insert("kind".into(), item_kind.into());
        }
        let item = Document {
            file: Arc::clone(&list.file),
            line: lines.get(index).copied().unwrap_or(list.line),
            value,
            remarks,
            origin: list.origin.clone(),
            item: Some(index),
        };
        add(item, parsed);
    }
}

fn add(mut document: Document, parsed: &mut Parsed) {
    match refusal(&document.value) {
        Some((path, message)) => parsed.problems.push(document.problem(&path, message)),
        None => {
            settle_nulls(&mut document);
            parsed.documents.push(document);
        }
    }
}

/// Why kubectl would send nothing for this value.
fn refusal(value: &Value) -> Option<(FieldPath, String)> {
    let whole = |message: &str| Some((FieldPath::default(), message.to_owned()));
    let not_text = |path: FieldPath| {
        let message = format!("{path} must be a string; quote it");
        Some((path, message))
    };
    let is_text = |value: &Value| value.is_string() || value.is_null();
    match value {
        Value::Object(_) => {}
        Value::Array(_) => {
            return whole("kubectl can't read a bare list; make it the `items` of a `kind: List`");
        }
        _ => return whole("not a Kubernetes object: it is a single value, not a map"),
    }
    match (value.api_version(), value.kind()) {
        ("", "") => return whole("not a Kubernetes object: it has no apiVersion and no kind"),
        ("", _) => return whole("the object has no apiVersion"),
        (_, "") => return whole("the object has no kind"),
        (_, kind) if kind.ends_with("List") && value["items"].is_array() => {
            return whole("kubectl can't read a List inside a List");
        }
        (_, "List") => return whole("the List has no items"),
        _ => {}
    }
    let metadata = &value["metadata"];
    if !metadata.is_object() && !metadata.is_null() {
        let path = FieldPath::of_fields(&["metadata"]);
        return Some((path, "metadata must be a map".into()));
    }
    for name in ["name", "generateName", "namespace"] {
        if member(metadata, name).is_some_and(|it| !is_text(it)) {
            return not_text(FieldPath::of_fields(&["metadata", name]));
        }
    }
    for name in ["labels", "annotations"] {
        let path = || FieldPath::of_fields(&["metadata", name]);
        match member(metadata, name).unwrap_or(&Value::Null) {
            Value::Null => {}
            Value::Object(entries) => {
                if let Some((key, _)) = entries.iter().find(|(_, value)| !is_text(value)) {
                    return not_text(path().with(Step::Key(key.clone())));
                }
            }
            _ => return Some((path(), format!("metadata.{name} must be a map"))),
        }
    }
    None
}

/// Null labels are none, and a null label is an empty one.
fn settle_nulls(document: &mut Document) {
    let Some(Value::Object(metadata)) = document.value.get_mut("metadata") else {
        return;
    };
    let mut emptied = Vec::new();
    for name in ["labels", "annotations"] {
        match metadata.get_mut(name) {
            Some(Value::Object(entries)) => {
                for (key, value) in entries.iter_mut().filter(|(_, value)| value.is_null()) {
                    *value = "".into();
                    let path = FieldPath::of_fields(&["metadata", name]);
                    emptied.push(path.with(Step::Key(key.clone())));
                }
            }
            Some(_) => drop(metadata.remove(name)),
            None => {}
        }
    }
    for field in emptied {
        let position = document.locate(&field);
        document.remarks.push(Remark {
            field,
            line: position.line,
            column: position.column,
            message:
                "`kubectl apply` drops a null here, and other writes store \"\"; write \"\" or \
                      leave the key out"
                    .into(),
        });
    }
}

/// Two of the three keys, so that one misspelled key does not hide a manifest. Chart.yaml has one.
fn resembles_object(value: &Value) -> bool {
    match value {
        Value::Object(_) => {
            let keys = ["apiVersion", "kind", "metadata"];
            keys.iter()
                .filter(|key| member(value, key).is_some())
                .count()
                >= 2
        }
        Value::Array(items) => items.iter().any(resembles_object),
        _ => false,
    }
}

/// The same question of text that does not parse.
fn text_resembles_object(text: &str) -> bool {
    static KEYS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(apiVersion|kind|metadata)["']?\s*:"#).expect("the pattern is valid")
    });
    let mut keys = KEYS.captures_iter(text).map(|found| found.extract::<1>().1);
    let first = keys.next();
    keys.any(|key| Some(key) != first)
}
