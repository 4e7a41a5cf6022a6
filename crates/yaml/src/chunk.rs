//! Cutting a file into documents. kubectl does that before it parses, by rules that are not YAML's.

use std::ops::Range;

use granit_parser::{Marker, Parser, StrInput};
use serde::de::IgnoredAny;

use super::SyntaxError;

/// The text of one document.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub bytes: Range<usize>,
    /// Where it starts, counted from 1.
    pub line: usize,
    pub column: usize,
    /// kubectl gives it to its JSON parser.
    pub is_json: bool,
}

impl Chunk {
    pub fn whole(text: &str) -> Self {
        Self {
            bytes: 0..text.len(),
            line: 1,
            column: 1,
            is_json: false,
        }
    }

    pub fn text<'a>(&self, file: &'a str) -> &'a str {
        file.get(self.bytes.clone()).unwrap_or_default()
    }

    pub fn events<'a>(&self, file: &'a str) -> Parser<'a, StrInput<'a>> {
        let options = granit_parser::options! { emit_comments: false, disallow_directives: true };
        Parser::new_from_str_with_options(self.text(file), options)
    }

    pub fn line_of(&self, marker: &Marker) -> usize {
        self.line + marker.line().saturating_sub(1)
    }

    pub fn column_of(&self, marker: &Marker) -> usize {
        marker.col() + if marker.line() == 1 { self.column } else { 1 }
    }

    pub fn offset_of(&self, marker: &Marker) -> usize {
        self.bytes.start + marker.byte_offset().unwrap_or_default()
    }

    /// Cuts off the first `length` bytes.
    fn take(&mut self, file: &str, length: usize) -> Self {
        let mut head = self.clone();
        head.bytes.end = head.bytes.start + length;
        self.bytes.start = head.bytes.end;
        let text = head.text(file);
        match text.rsplit_once('\n') {
            Some((_, last)) => {
                self.line += memchr::memchr_iter(b'\n', text.as_bytes()).count();
                self.column = last.chars().count() + 1;
            }
            None => self.column += text.chars().count(),
        }
        head
    }
}

pub fn split(file: &str) -> Vec<Result<Chunk, SyntaxError>> {
    let mut chunks = Vec::new();
    let mut rest = Chunk::whole(file);
    if file.trim_start().starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(file).into_iter::<IgnoredAny>();
        loop {
            match values.next() {
                None => return chunks,
                Some(Ok(_)) => {
                    let length = values.byte_offset() - rest.bytes.start;
                    chunks.push(Ok(Chunk {
                        is_json: true,
                        ..rest.take(file, length)
                    }));
                }
                // Until it has seen two JSON values, kubectl tries the rest as YAML.
                Some(Err(_)) if chunks.len() < 2 => break,
                Some(Err(error)) => {
                    let message = format!("invalid JSON: {error}");
                    chunks.push(Err(SyntaxError::new(error.line(), message)));
                    return chunks;
                }
            }
        }
    }
    split_at_separators(file, rest, &mut chunks);
    chunks
}

fn split_at_separators(file: &str, mut rest: Chunk, chunks: &mut Vec<Result<Chunk, SyntaxError>>) {
    let (text, offset) = (rest.text(file), rest.bytes.start);
    let dashes = memchr::memmem::find_iter(text.as_bytes(), "---");
    for at in dashes.filter(|at| *at == 0 || text.as_bytes()[at - 1] == b'\n') {
        let line = text[at..].split_inclusive('\n').next().unwrap_or_default();
        let (after, length) = (line["---".len()..].trim(), offset + at - rest.bytes.start);
        if length > 0 {
            chunks.push(Ok(rest.take(file, length)));
        }
        if after.contains('\r') {
            let message = "lines end in a bare carriage return, so kubectl can't split the file";
            chunks.push(Err(SyntaxError::new(rest.line, message)));
        } else if !after.is_empty() && !after.starts_with('#') {
            let message = "kubectl allows only a comment after the separator `---`";
            chunks.push(Err(SyntaxError::new(rest.line, message)));
        }
        rest.take(file, line.len());
    }
    if !rest.bytes.is_empty() {
        chunks.push(Ok(rest));
    }
}
