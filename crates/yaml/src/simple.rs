//! A fast reader for the simplest YAML, in which most manifests are written: block maps and lists
//! of one-line ASCII scalars. It gives up on anything else, errors and remarks included, and the
//! full parser then reads the document. A property test holds the two equal.

use serde_json::{Map, Value};

use super::limits::{Collections, MAX_DEPTH, check_length};
use super::remark;
use super::scalar::{self, Scalar};

/// Far below the 1,024 characters at which YAML stops looking for a key's colon.
const MAX_KEY: usize = 512;

/// The document's map, and the number of lines above it.
pub fn parse(text: &str) -> Option<(Value, usize)> {
    // Not `all`, whose early exit would keep the loop from being vectorised.
    let is_simple = |so_far, byte| so_far & matches!(byte, b' '..=b'~' | b'\n');
    if !text.bytes().fold(true, is_simple) {
        return None;
    }
    let mut lines = Lines {
        rest: text,
        current: None,
        read: 0,
        collections: Collections::default(),
    };
    lines.advance();
    let lines_above = lines.read.checked_sub(1)?;
    let value = lines.map(0, 0)?;
    // A List's items each need their line.
    (lines.current.is_none() && holdfast_core::member(&value, "items").is_none())
        .then_some((value, lines_above))
}

struct Lines<'a> {
    rest: &'a str,
    /// What is unread of the current line, and its column.
    current: Option<(usize, &'a str)>,
    read: usize,
    collections: Collections,
}

impl Lines<'_> {
    fn advance(&mut self) {
        self.current = None;
        while self.current.is_none() && !self.rest.is_empty() {
            let end = memchr::memchr(b'\n', self.rest.as_bytes()).unwrap_or(self.rest.len());
            let (line, rest) = self.rest.split_at(end);
            (self.rest, self.read) = (rest.get(1..).unwrap_or_default(), self.read + 1);
            let content = line.trim_ascii_start();
            if !content.is_empty() && !content.starts_with('#') {
                self.current = Some((line.len() - content.len(), content.trim_ascii_end()));
            }
        }
    }

    /// Stops at a line in another column. If no parent has that column, lines are left over.
    fn map(&mut self, column: usize, depth: usize) -> Option<Value> {
        self.collections.add(1).ok()?;
        let mut map = Map::new();
        while let Some((_, line)) = self.current.filter(|(at, _)| *at == column) {
            let (key, rest) = entry(line).filter(|_| depth < MAX_DEPTH / 2)?;
            self.advance();
            let value = match self.current {
                _ if !rest.is_empty() => one_line(key, rest)?,
                Some((at, line)) if at >= column && line.starts_with("- ") => {
                    self.list(at, depth + 1)?
                }
                Some((at, _)) if at > column => self.map(at, depth + 1)?,
                _ => Value::Null,
            };
            if map.insert(key.into(), value).is_some() || self.is_deeper_than(column) {
                return None;
            }
        }
        (!map.is_empty()).then_some(Value::Object(map))
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<Value> {
        self.collections.add(1).ok()?;
        let mut items = Vec::new();
        while let Some((_, line)) = self.current.filter(|(at, _)| *at == column)
            && let Some(item) = line.strip_prefix("- ").map(str::trim_ascii_start)
        {
            check_length(items.len() + 1).ok()?;
            items.push(if entry(item).is_some() {
                let at = column + line.len() - item.len();
                self.current = Some((at, item));
                self.map(at, depth + 1)?
            } else {
                self.advance();
                one_line("", item)?
            });
            if self.is_deeper_than(column) {
                return None;
            }
        }
        Some(Value::Array(items))
    }

    fn is_deeper_than(&self, column: usize) -> bool {
        self.current.is_some_and(|(at, _)| at > column)
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/' | b'_')
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.bytes().all(is_word_byte)
}

/// Splits `key: rest`.
fn entry(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_at(line.bytes().position(|byte| !is_word_byte(byte))?);
    let rest = rest.strip_prefix(':')?;
    let is_text =
        key.starts_with(|c: char| c.is_ascii_alphabetic()) && scalar::plain(key).is_none();
    (is_text && key.len() < MAX_KEY && (rest.is_empty() || rest.starts_with(' ')))
        .then(|| (key, rest.trim_ascii_start()))
}

fn one_line(key: &str, text: &str) -> Option<Value> {
    let inner = || text.get(1..text.len() - 1);
    match text.as_bytes() {
        b"{}" => Some(Map::new().into()),
        b"[]" => Some(Value::Array(Vec::new())),
        [b'[', .., b']'] => {
            let words = inner()?.split(',').map(str::trim_ascii);
            check_length(text.len() / 2).ok()?;
            words
                .map(|word| unquoted("", word).filter(|_| is_word(word)))
                .collect()
        }
        [b'"', .., b'"'] => inner()
            .filter(|it| !it.contains(['"', '\\']))
            .map(Value::from),
        [b'\'', .., b'\''] => inner().filter(|it| !it.contains('\'')).map(Value::from),
        [.., b':'] => None,
        bytes @ ([b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'/', ..] | [b'-', b'-', _, ..]) => {
            let ends_early = bytes.windows(2).any(|pair| pair == b": " || pair == b" #");
            if ends_early {
                None
            } else {
                unquoted(key, text)
            }
        }
        _ => None,
    }
}

fn unquoted(key: &str, text: &str) -> Option<Value> {
    let scalar = Scalar {
        typed: scalar::plain(text),
        text: text.into(),
    };
    match remark::on_value(key, &scalar) {
        Some(_) => None,
        None => scalar.into_value().ok(),
    }
}
