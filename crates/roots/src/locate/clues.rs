//! How much a line has in common with a field of a rendered object.

use std::collections::HashSet;

use holdfast_core::{FieldPath, Step};
use holdfast_source::File;
use serde_json::Value;

use super::lines::Line;
use crate::values::{differences, printed};

/// The weight of a line that holds the very value.
pub const TELLING: usize = 8;

/// That of a line that holds the field's name.
pub const BY_KEY: usize = 3;

/// More add little, and cost time for each line.
const MAX_CLUES: usize = 32;

pub struct Clues(Vec<Clue>);

/// One scalar.
struct Clue {
    keys: Vec<String>,
    now: String,
    before: String,
}

impl Clues {
    /// What changed at the field. A rule may blame a field for a change to the one beside it.
    pub fn of_change(earlier: &Value, object: &Value, field: &FieldPath) -> Option<Self> {
        (field.0.len().min(2)..=field.0.len())
            .rev()
            .find_map(|length| {
                let clues = Self::between(earlier, object, &FieldPath(field.0[..length].into()));
                (!clues.0.is_empty()).then_some(clues)
            })
    }

    pub fn of_value(object: &Value, field: &FieldPath) -> Self {
        Self::between(&Value::Null, object, field)
    }

    fn between(earlier: &Value, object: &Value, field: &FieldPath) -> Self {
        let mut clues = Vec::new();
        let [before, now] = [earlier, object].map(|it| field.get(it).unwrap_or(&Value::Null));
        differences(&mut field.clone(), before, now, &mut |path, before, now| {
            let names = path.0.iter().filter_map(|step| match step {
                Step::Field(name) | Step::Key(name) => Some(name.clone()),
                Step::Index(_) => None,
            });
            add(&mut clues, names.collect(), before, now);
        });
        Self(clues)
    }

    /// Spares weighing a file's lines.
    pub fn may_be_in(&self, file: &File) -> bool {
        let has = |text: &str| {
            file.content()
                .is_ok_and(|it| memchr::memmem::find(&it.bytes, text.as_bytes()).is_some())
        };
        self.0
            .iter()
            .any(|it| it.keys.last().is_some_and(|it| has(it)) || words(&it.now).any(has))
    }

    /// `is_gone` says that the line is of the earlier file.
    pub fn weigh(&self, line: &Line, is_gone: bool) -> usize {
        let own: HashSet<_> = words(&line.text).collect();
        let weigh = |clue: &Clue| {
            let (value, other) = if is_gone {
                (&clue.before, &clue.now)
            } else {
                (&clue.now, &clue.before)
            };
            let is_fresh = |word: &&str| !words(other).any(|it| it == *word);
            let is_part =
                |word: &&str| word.len() > 2 && value.contains(*word) && !other.contains(*word);
            let by_value = match () {
                () if words(value).filter(is_fresh).any(|it| own.contains(it)) => TELLING,
                () if own.iter().any(is_part) => TELLING - 2,
                () => 0,
            };
            let has_key = |key: &String| words(key).all(|it| own.contains(it));
            let by_key = BY_KEY * usize::from(clue.keys.last().is_some_and(has_key));
            let keys_above = clue.keys.iter().rev().skip(1);
            let by_place = keys_above
                .filter(|it| has_key(it) || line.under.contains(it))
                .count();
            let by_rest = usize::from(words(value).any(|it| !is_fresh(&it) && own.contains(it)));
            by_value + by_key + by_place.min(2) + by_rest
        };
        self.0.iter().map(weigh).max().unwrap_or(0)
    }
}

fn add(clues: &mut Vec<Clue>, keys: Vec<String>, before: &Value, now: &Value) {
    let side = if now.is_null() { before } else { now };
    let mut below = |keys, item| match now.is_null() {
        true => add(clues, keys, item, &Value::Null),
        false => add(clues, keys, &Value::Null, item),
    };
    match side {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, item) in fields {
                below([&keys[..], std::slice::from_ref(key)].concat(), item);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().for_each(|it| below(keys.clone(), it))
        }
        _ if clues.len() < MAX_CLUES => {
            let text = |it: &Value| {
                if it.is_null() {
                    String::new()
                } else {
                    printed(it).chars().take(512).collect()
                }
            };
            let (now, before) = (text(now), text(before));
            clues.push(Clue { keys, now, before });
        }
        _ => {}
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || "._-".contains(c)));
    words.filter(|it| it.contains(char::is_alphanumeric))
}
