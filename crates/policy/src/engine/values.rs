//! Puts a field's old and new value into words. `render::message` is its twin in CEL.

use std::borrow::Cow;
use std::sync::LazyLock;

use holdfast_cel::{self as cel, Budget, Env, Program, Type};
use holdfast_core::{Step, same};
use serde_json::Value;

use crate::wording::{DESCENT, LEAD_IN, SHOWN_CHARACTERS, TEXT, show_value};

/// The words, and the steps down to the one part that differs. Null is absent.
pub fn describe(mut old: &Value, mut new: &Value, creating: bool) -> Option<(String, Vec<Step>)> {
    if (creating || same(old, new)) && !(old.is_null() && new.is_null()) {
        return Some((format!("got {}", show(new, &text(new), 0)), Vec::new()));
    }
    let (mut inner, mut steps) = (String::new(), Vec::new());
    for _ in 0..DESCENT {
        let Ok([step]) = <[Step; 1]>::try_from(differences(old, new)) else {
            break;
        };
        match &step {
            Step::Index(index) => inner += &format!("[{index}]"),
            Step::Field(name) | Step::Key(name) => inner.extend([".", name]),
        }
        (old, new) = (
            step.get(old).unwrap_or(&Value::Null),
            step.get(new).unwrap_or(&Value::Null),
        );
        steps.push(step);
    }
    if old.is_null() && new.is_null() {
        return None;
    }
    let space = if inner.is_empty() { "" } else { " " };
    let (old, new) = (own_part(old, new), own_part(new, old));
    let (old_text, new_text) = (text(&old), text(&new));
    let start = start_of_difference(&old_text, &new_text);
    let (was, now) = (show(&old, &old_text, start), show(&new, &new_text, start));
    Some((
        [&inner, space, "was ", &was, ", now ", &now].concat(),
        steps,
    ))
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
fn own_part<'a>(value: &'a Value, other: &Value) -> Cow<'a, Value> {
    let Some((fields, other)) = value.as_object().zip(other.as_object()) else {
        return Cow::Borrowed(value);
    };
    let changed = fields
        .iter()
        .filter(|(key, field)| differs(field, other.get(*key)));
    Cow::Owned(
        changed
            .map(|(key, field)| (key.clone(), field.clone()))
            .collect(),
    )
}

/// In characters. Texts that fit the line, or differ early on, are shown from their start.
fn start_of_difference(a: &str, b: &str) -> usize {
    let fits = |text: &str| text.chars().nth(SHOWN_CHARACTERS).is_none();
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    match fits(a) && fits(b) || shared <= 2 * LEAD_IN {
        true => 0,
        false => shared - LEAD_IN,
    }
}

/// By the CEL that a rendered policy runs, so that both spell a value alike.
fn spell(program: &Option<Program>, variables: &[cel::Value<'_>]) -> String {
    let spelt = program
        .as_ref()
        .and_then(|it| it.eval(variables, &Budget::default()).ok());
    spelt
        .as_ref()
        .and_then(cel::Value::as_str)
        .unwrap_or("...")
        .to_owned()
}

fn compile(source: &str) -> Option<Program> {
    let env = Env::new()
        .variable("v", Type::Dyn)
        .variable("s", Type::String);
    env.variable("start", Type::Int).compile(source).ok()
}

fn text(value: &Value) -> Cow<'_, str> {
    static PROGRAM: LazyLock<Option<Program>> = LazyLock::new(|| compile(TEXT));
    match value {
        Value::String(text) => text.into(),
        _ => spell(&PROGRAM, &[cel::Value::json(value)]).into(),
    }
}

fn show(value: &Value, text: &str, start: usize) -> String {
    static PROGRAM: LazyLock<Option<Program>> = LazyLock::new(|| compile(&show_value()));
    let needs_escape = |c: char| c.is_control() || c == '"' || c == '\\';
    // The usual case needs no interpreter.
    if value.is_string()
        && start == 0
        && text.len() <= SHOWN_CHARACTERS
        && !text.contains(needs_escape)
    {
        return ["\"", text, "\""].concat();
    }
    // One character stands for all that is left out, so that a huge text costs no more.
    let lead = start.min(1);
    let part: String = text
        .chars()
        .skip(start - lead)
        .take(SHOWN_CHARACTERS + 2)
        .collect();
    let variables = [
        cel::Value::json(value),
        cel::Value::string(&part),
        cel::Value::Int(lead as i64),
    ];
    spell(&PROGRAM, &variables)
}
