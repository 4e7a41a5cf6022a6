//! One document's events to JSON, with aliases and merge keys as go-yaml treats them.

use std::collections::HashSet;

use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use holdfast_core::{FieldPath, Step};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::causes::explain;
use super::chunk::Chunk;
use super::dialect::{self, Objections};
use super::limits::{Anchors, Collections, MAX_DEPTH, check_length, too_deep};
use super::remark::{self, Remark};
use super::scalar::Scalar;
use super::{SyntaxError, simple};

#[derive(Default)]
pub struct Tree {
    pub value: Value,
    pub line: usize,
    /// Where each of a List's `items` starts.
    pub item_lines: Vec<usize>,
    pub remarks: Vec<Remark>,
    /// Why kubectl would refuse the text, although it is YAML.
    pub objection: Option<SyntaxError>,
}

pub fn parse(file: &str, chunk: &Chunk, spare_copies: usize) -> Result<Tree, SyntaxError> {
    match simple::parse(chunk.text(file)) {
        Some((value, lines_above)) => Ok(Tree {
            value,
            line: chunk.line + lines_above,
            ..Tree::default()
        }),
        None => parse_fully(file, chunk, spare_copies),
    }
}

pub fn parse_fully(file: &str, chunk: &Chunk, spare_copies: usize) -> Result<Tree, SyntaxError> {
    Builder {
        events: chunk.events(file),
        text: chunk.text(file),
        objections: Objections::new(chunk.text(file)),
        chunk,
        anchors: Anchors::new(chunk.bytes.len() + spare_copies),
        collections: Collections::default(),
        item_lines: Vec::new(),
        remarks: Vec::new(),
    }
    .document()
}

pub fn is_merge_key(event: &Event) -> bool {
    match event {
        Event::Scalar(text, style, _, None) => text == "<<" && *style == ScalarStyle::Plain,
        Event::Scalar(text, _, _, Some(tag)) => text == "<<" && tag.suffix() == "merge",
        _ => false,
    }
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    objections: Objections<'a>,
    chunk: &'a Chunk,
    anchors: Anchors,
    collections: Collections,
    item_lines: Vec<usize>,
    remarks: Vec<Remark>,
}

impl<'a> Builder<'a> {
    fn document(mut self) -> Result<Tree, SyntaxError> {
        let (value, start) = loop {
            match self.next()? {
                (Event::StreamStart | Event::DocumentStart(..), _) => {}
                (Event::StreamEnd, at) => break (Value::Null, at),
                (event, at) => {
                    let value = self.node(event, at, "", 0)?;
                    self.next()?;
                    self.remark_on_dropped_rest();
                    break (value, at);
                }
            }
        };
        let objection = self
            .objections
            .found
            .filter(|_| !self.chunk.is_json)
            .map(|(at, cause)| {
                let lines_above = self.text.bytes().take(at).filter(|&byte| byte == b'\n');
                SyntaxError::new(self.chunk.line + lines_above.count(), cause)
            });
        Ok(Tree {
            value,
            objection,
            line: self.chunk.line_of(&start),
            item_lines: self.item_lines,
            remarks: self.remarks,
        })
    }

    fn remark_on_dropped_rest(&mut self) {
        let at = match self.events.next_event() {
            None => return,
            Some(Ok((event @ Event::StreamEnd, span))) => {
                return self.objections.watch(&event, &span);
            }
            Some(Ok((_, span))) => span.start,
            Some(Err(error)) => *error.marker(),
        };
        let message = "kubectl silently drops everything from here to the next `---`; start each \
                       document with `---` on a line of its own, ended by a line feed";
        self.remark(at, message);
    }

    fn next(&mut self) -> Result<(Event<'a>, Marker), SyntaxError> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                self.objections.watch(&event, &span);
                Ok((event, span.start))
            }
            Some(Err(error)) => Err(SyntaxError {
                respelling: dialect::respelling(&error, self.text),
                ..self.fault(*error.marker(), explain(&error))
            }),
            None => Err(SyntaxError::new(self.chunk.line, "the document ends early")),
        }
    }

    fn node(
        &mut self,
        event: Event<'a>,
        at: Marker,
        key: &str,
        depth: usize,
    ) -> Result<Value, SyntaxError> {
        if depth > MAX_DEPTH {
            return Err(self.fault(at, too_deep()));
        }
        if matches!(event, Event::SequenceStart(..) | Event::MappingStart(..)) {
            self.collections.add(1).map_err(|why| self.fault(at, why))?;
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let scalar = Scalar::new(text, style, tag.as_deref());
                let scalar = scalar.map_err(|why| self.fault(at, why))?;
                if let Some(message) = remark::on_value(key, &scalar) {
                    self.remark(at, message);
                }
                let value = scalar.into_value().map_err(|why| self.fault(at, why))?;
                (value, anchor)
            }
            Event::SequenceStart(_, anchor, _) => (self.sequence(key, depth)?, anchor),
            Event::MappingStart(_, anchor, _) => (self.mapping(depth)?, anchor),
            Event::Alias(anchor) => {
                return self
                    .anchors
                    .copy(anchor, depth, &mut self.collections)
                    .map_err(|why| self.fault(at, why));
            }
            _ => return Err(self.fault(at, "expected a value")),
        };
        self.anchors
            .remember(anchor, &value)
            .map_err(|why| self.fault(at, why))?;
        Ok(value)
    }

    fn sequence(&mut self, key: &str, depth: usize) -> Result<Value, SyntaxError> {
        let holds_list_items = depth == 1 && key == "items";
        if holds_list_items {
            self.item_lines.clear();
        }
        let mut items = Vec::new();
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::SequenceEnd) {
                return Ok(Value::Array(items));
            }
            if holds_list_items {
                self.item_lines.push(self.chunk.line_of(&at));
                self.collections.start_item();
            }
            check_length(items.len() + 1).map_err(|why| self.fault(at, why))?;
            let (index, earlier) = (items.len(), self.remarks.len());
            items.push(self.node(event, at, "", depth + 1)?);
            for remark in &mut self.remarks[earlier..] {
                remark.field.0.insert(0, Step::Index(index));
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut map = Map::new();
        // Overriding these is what a merge is for.
        let mut merged = HashSet::new();
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::MappingEnd) {
                return Ok(Value::Object(map));
            }
            if is_merge_key(&event) {
                self.merge(&mut map, &mut merged, at, depth)?;
                continue;
            }
            let earlier = self.remarks.len();
            let key = self.key(event, at, depth)?;
            let (event, value_at) = self.next()?;
            let value = self.node(event, value_at, &key, depth + 1)?;
            for remark in &mut self.remarks[earlier..] {
                remark.nest_under(&key);
            }
            match map.entry(key) {
                Entry::Vacant(entry) => {
                    entry.insert(value);
                }
                Entry::Occupied(mut entry) => {
                    entry.insert(value);
                    if !merged.remove(entry.key()) {
                        self.remark_on_key(entry.key(), at, given_twice(entry.key(), depth));
                    }
                }
            }
        }
    }

    fn key(&mut self, event: Event<'a>, at: Marker, depth: usize) -> Result<String, SyntaxError> {
        let not_text = "a key must be text; if this is a template's `{{ }}`, render it first";
        let Event::Scalar(text, style, anchor, tag) = event else {
            return match self.node(event, at, "", depth + 1)? {
                Value::String(key) => Ok(key),
                key @ (Value::Bool(_) | Value::Number(_)) => Ok(key.to_string()),
                _ => Err(self.fault(at, not_text)),
            };
        };
        let scalar = Scalar::new(text, style, tag.as_deref()).map_err(|why| self.fault(at, why))?;
        let written = scalar.typed.map(|_| scalar.text.clone());
        if anchor != 0 {
            let value = scalar.clone().into_value();
            value
                .and_then(|value| self.anchors.remember(anchor, &value))
                .map_err(|why| self.fault(at, why))?;
        }
        let key = scalar.into_key().map_err(|why| self.fault(at, why))?;
        if let Some(written) = written.filter(|written| *written != key) {
            let message =
                format!("kubectl silently turns the key {written} into {key:?}; quote it");
            self.remark(at, message);
        }
        Ok(key)
    }

    /// go-yaml merges where `<<` stands, so it overrides the keys above it, unlike YAML's own rule.
    fn merge(
        &mut self,
        map: &mut Map<String, Value>,
        merged: &mut HashSet<String>,
        at: Marker,
        depth: usize,
    ) -> Result<(), SyntaxError> {
        let (event, value_at) = self.next()?;
        let sources = match self.node(event, value_at, "", depth + 1)? {
            Value::Array(sources) => sources,
            source => vec![source],
        };
        let mut incoming = Map::new();
        for source in sources.into_iter().rev() {
            let Value::Object(source) = source else {
                return Err(self.fault(at, "`<<` takes a map or a list of maps"));
            };
            incoming.extend(source);
        }
        for (key, value) in incoming {
            if map.get(&key).is_some_and(|own| *own != value) {
                let message = "in kubectl this `<<` overrides the value above it; put `<<` first";
                self.remark_on_key(&key, at, message);
            }
            merged.insert(key.clone());
            map.insert(key, value);
        }
        Ok(())
    }

    fn remark(&mut self, at: Marker, message: impl Into<String>) {
        self.remarks.push(Remark {
            field: FieldPath::default(),
            line: self.chunk.line_of(&at),
            column: self.chunk.column_of(&at),
            message: message.into(),
        });
    }

    fn remark_on_key(&mut self, key: &str, at: Marker, message: &str) {
        self.remark(at, message);
        if let Some(remark) = self.remarks.last_mut() {
            remark.nest_under(key);
        }
    }

    fn fault(&self, at: Marker, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.chunk.line_of(&at), message)
    }
}

fn given_twice(key: &str, depth: usize) -> &'static str {
    if depth == 0 && matches!(key, "apiVersion" | "kind" | "metadata") {
        remark::NO_SEPARATOR
    } else {
        remark::GIVEN_TWICE
    }
}
