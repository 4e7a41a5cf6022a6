//! Where each field of a document stands. Built only for documents that have a finding.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser, Span, StrInput};
use holdfast_core::Step;

use super::chunk::Chunk;
use super::scalar::Scalar;
use super::yaml::is_merge_key;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// The bytes of the field's key in the file. Empty for a list's item.
    pub key: Range<usize>,
    /// Where the value ends in the file, if it is a scalar or empty, and on the key's line.
    pub value_end: Option<usize>,
    /// How many of the path's steps the file has.
    pub steps: usize,
}

#[derive(Clone, Debug)]
pub struct Outline {
    position: Position,
    children: Option<Arc<Children>>,
}

#[derive(Debug)]
enum Children {
    Items(Box<[Outline]>),
    /// In order of their names. A hash map would take several times the memory.
    Fields(Box<[(String, Outline)]>),
}

impl Outline {
    /// The chunk must have passed `yaml::parse`, which bounds its depth and its aliases.
    pub fn of(file: &str, chunk: &Chunk) -> Option<Self> {
        let mut builder = Builder {
            events: chunk.events(file),
            chunk,
            anchors: HashMap::new(),
        };
        loop {
            let (event, span) = builder.next()?;
            if event.is_node() {
                return builder.node(event, span, None);
            }
        }
    }

    pub fn child(&self, step: &Step) -> Option<&Self> {
        match (self.children.as_deref()?, step) {
            (Children::Items(items), Step::Index(index)) => items.get(*index),
            (Children::Fields(fields), Step::Field(name) | Step::Key(name)) => {
                let found = fields.binary_search_by(|(it, _)| it.cmp(name));
                found.ok().map(|index| &fields[index].1)
            }
            _ => None,
        }
    }

    /// The position of the path, or of its nearest ancestor that the file has.
    pub fn find(&self, path: &[Step]) -> Position {
        let (mut found, mut steps) = (self, 0);
        while let Some(child) = path.get(steps).and_then(|step| found.child(step)) {
            (found, steps) = (child, steps + 1);
        }
        Position {
            steps,
            ..found.position.clone()
        }
    }
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    chunk: &'a Chunk,
    anchors: HashMap<usize, Arc<Children>>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        self.events.next_event()?.ok()
    }

    fn node(&mut self, event: Event<'a>, span: Span, key: Option<Span>) -> Option<Outline> {
        let (children, end) = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let (children, end) = match event {
                    Event::SequenceStart(..) => self.items()?,
                    _ => self.fields()?,
                };
                let children = Arc::new(children);
                if let Some(anchor) = event.anchor_id() {
                    self.anchors.insert(anchor, Arc::clone(&children));
                }
                (Some(children), end)
            }
            Event::Alias(anchor) => (self.anchors.get(&anchor).cloned(), Some(span)),
            _ => (None, Some(span)),
        };
        let key = key.unwrap_or(Span::empty(span.start));
        let position = Position {
            line: self.chunk.line_of(&key.start),
            column: self.chunk.column_of(&key.start),
            key: self.chunk.offset_of(&key.start)..self.chunk.offset_of(&key.end),
            value_end: end
                .filter(|end| end.end.line() == key.start.line())
                .map(|end| self.chunk.offset_of(&end.end)),
            steps: 0,
        };
        Some(Outline { position, children })
    }

    /// Also gives the closing bracket of an empty list.
    fn items(&mut self) -> Option<(Children, Option<Span>)> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, end) => {
                    let end = items.is_empty().then_some(end);
                    return Some((Children::Items(items.into()), end));
                }
                (event, span) => items.push(self.node(event, span, None)?),
            }
        }
    }

    /// Also gives the closing brace of an empty map.
    fn fields(&mut self) -> Option<(Children, Option<Span>)> {
        let mut fields = BTreeMap::new();
        loop {
            let (key, key_span) = self.next()?;
            if matches!(key, Event::MappingEnd) {
                let end = fields.is_empty().then_some(key_span);
                return Some((Children::Fields(fields.into_iter().collect()), end));
            }
            let (event, span) = self.next()?;
            let value = self.node(event, span, Some(key_span))?;
            if is_merge_key(&key) {
                merge(&mut fields, &value);
            } else if let Event::Scalar(text, style, _, tag) = key {
                let name = Scalar::new(text, style, tag.as_deref()).and_then(Scalar::into_key);
                fields.insert(name.ok()?, value);
            }
        }
    }
}

fn merge(fields: &mut BTreeMap<String, Outline>, source: &Outline) {
    match source.children.as_deref() {
        Some(Children::Fields(merged)) => fields.extend(merged.iter().cloned()),
        Some(Children::Items(sources)) => sources.iter().rev().for_each(|it| merge(fields, it)),
        None => {}
    }
}
