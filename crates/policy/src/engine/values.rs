//! Puts a field's old and new value into words. `render::message` is its twin in CEL.

use std::sync::LazyLock;

use holdfast_cel::{self as cel, Budget, Env, Program, Type};
use holdfast_core::{Step, same};
use serde_json::Value;

use crate::wording::{DESCENT, SHOWN_CHARACTERS, show_value};

/// The words, and the steps down to the one part that differs. Null is absent.
pub fn describe(mut old: &Value, mut new: &Value, creating: bool) -> Option<(String, Vec<Step>)> {
    if old.is_null() && new.is_null() {
        return None;
    }
    if creating || same(old, new) {
        return Some((format!("got {}", show(new)), Vec::new()));
    }
    let (mut inner, mut steps) = (String::new(), Vec::new());
    for _ in 0..DESCENT {
        let Ok([step]) = <[Step; 1]>::try_from(differences(old, new)) else {
            break;
        };
        inner += &match &step {
            Step::Index(index) => format!("[{index}]"),
            Step::Field(name) | Step::Key(name) => format!(".{name}"),
        };
        (old, new) = (
            step.get(old).unwrap_or(&Value::Null),
            step.get(new).unwrap_or(&Value::Null),
        );
        steps.push(step);
    }
    let space = if inner.is_empty() { "" } else { " " };
    let (was, now) = (show_difference(old, new), show_difference(new, old));
    Some((format!("{inner}{space}was {was}, now {now}"), steps))
}

fn differs(value: &Value, other: Option<&Value>) -> bool {
    other.is_none_or(|other| !same(value, other))
}

fn differences(old: &Value, new: &Value) -> Vec<Step> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let changed = old
                .iter()
                .filter(|(key, value)| differs(value, new.get(*key)))
                .map(|(key, _)| key);
            changed
                .chain(new.keys().filter(|key| !old.contains_key(*key)))
                .cloned()
                .map(Step::Field)
                .collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (0..old.len())
            .filter(|index| !same(&old[*index], &new[*index]))
            .map(Step::Index)
            .collect(),
        _ => Vec::new(),
    }
}

/// What two maps share would crowd out what changed.
fn show_difference(value: &Value, other: &Value) -> String {
    let Some((fields, other)) = value.as_object().zip(other.as_object()) else {
        return show(value);
    };
    let changed = fields
        .iter()
        .filter(|(key, field)| differs(field, other.get(*key)));
    show(
        &changed
            .map(|(key, field)| (key.clone(), field.clone()))
            .collect(),
    )
}

fn show(value: &Value) -> String {
    let is_plain = |text: &&str| {
        text.len() <= SHOWN_CHARACTERS
            && !text.contains(|c: char| c.is_control() || c == '"' || c == '\\')
    };
    // The usual case needs no interpreter.
    if let Some(text) = value.as_str().filter(is_plain) {
        return format!("\"{text}\"");
    }
    static SHOW: LazyLock<Option<Program>> = LazyLock::new(|| {
        Env::new()
            .variable("v", Type::Dyn)
            .compile(&show_value())
            .ok()
    });
    let shown = SHOW.as_ref().and_then(|show| {
        show.eval(&[cel::Value::json(value)], &Budget::default())
            .ok()
    });
    shown
        .as_ref()
        .and_then(cel::Value::as_str)
        .unwrap_or("...")
        .to_owned()
}
