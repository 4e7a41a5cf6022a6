//! Where the syntax of kubectl's go-yaml departs from the parser's YAML 1.2.

use std::ops::Range;

use granit_parser::{ErrorKind, Event, ScalarStyle, ScanError, Span, StructureStyle};

/// An edit that makes the parser read some text as go-yaml does.
#[derive(Debug)]
pub struct Respelling {
    pub bytes: Range<usize>,
    pub text: &'static str,
}

/// For the errors that go-yaml does not have: `"a"#comment`, `[cat, -]` and `"it\'s"`.
pub fn respelling(error: &ScanError, text: &str) -> Option<Respelling> {
    let at = error.marker().byte_offset()?;
    let rest = text.get(at..)?;
    let (bytes, text) = match error.kind() {
        ErrorKind::CommentNotSeparated if rest.starts_with('#') => (at..at, " "),
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if rest.starts_with('-') => {
            (at..at + 1, "'-'")
        }
        ErrorKind::UnknownQuotedScalarEscape => {
            let (offset, _) = escapes(rest).find(|(_, escape)| escape.starts_with('\''))?;
            (at + offset..at + offset + 1, "")
        }
        _ => return None,
    };
    Some(Respelling { bytes, text })
}

/// Each backslash's offset in a double-quoted scalar at the start of the text, and what follows it.
fn escapes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut characters = text.char_indices().skip(1);
    std::iter::from_fn(move || {
        let (offset, found) = characters.find(|(_, it)| matches!(it, '\\' | '"'))?;
        characters.next();
        (found == '\\').then(|| (offset, &text[offset + 1..]))
    })
}

/// Watches a document's events for syntax that go-yaml refuses.
pub struct Objections<'a> {
    text: &'a str,
    has_tabs: bool,
    /// The columns of the open block collections, and the number of open flow ones.
    indents: Vec<usize>,
    flow_depth: usize,
    /// Where the last scalar or bracket ended.
    end: usize,
    /// Its collection's column, if it was an unquoted scalar.
    after_plain: Option<usize>,
    /// The first one's offset and cause.
    pub found: Option<(usize, &'static str)>,
}

impl<'a> Objections<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            has_tabs: text.contains('\t'),
            indents: Vec::new(),
            flow_depth: 0,
            end: 0,
            after_plain: None,
            found: None,
        }
    }

    pub fn watch(&mut self, event: &Event, span: &Span) {
        let bytes = span.byte_range().unwrap_or_default();
        let source = self.text.get(bytes.clone()).unwrap_or_default();
        let cause = match event {
            Event::Scalar(_, ScalarStyle::DoubleQuoted, ..) if source.contains('\\') => {
                unknown_escape(source)
            }
            Event::Scalar(text, ScalarStyle::Literal | ScalarStyle::Folded, ..)
                if self.has_tabs
                    && text.trim_start_matches('\n').starts_with('\t')
                    && !self.states_indent(bytes.start) =>
            {
                Some(
                    "kubectl can't read a block that starts with a tab; state its indent, as in |2",
                )
            }
            Event::Scalar(text, ScalarStyle::Plain, ..)
                if self.flow_depth > 0 && (text.contains('?') || text.starts_with(':')) =>
            {
                Some(
                    "kubectl can't read `?` or a leading `:` unquoted inside [ ] or { }; quote the value",
                )
            }
            _ => None,
        };
        self.found = self.found.or(cause.map(|cause| (bytes.start, cause)));
        let in_block = self.flow_depth == 0;
        let is_token = match event {
            Event::SequenceStart(style, ..) | Event::MappingStart(style, ..) => {
                if in_block && *style == StructureStyle::Block {
                    // A list that is not indented below its key has no column of its own.
                    let is_flush = matches!(event, Event::SequenceStart(..))
                        && !self
                            .text
                            .get(bytes.start..)
                            .is_some_and(|it| it.starts_with('-'));
                    let parent = self.indents.last().copied().filter(|_| is_flush);
                    self.indents.push(parent.unwrap_or(span.start.col()));
                } else {
                    self.flow_depth += 1;
                }
                self.flow_depth > 0
            }
            Event::SequenceEnd | Event::MappingEnd if in_block => self.indents.pop().is_none(),
            Event::SequenceEnd | Event::MappingEnd => {
                self.flow_depth -= 1;
                true
            }
            Event::Scalar(..) | Event::Alias(_) => !source.is_empty(),
            Event::StreamEnd => true,
            _ => false,
        };
        if self.has_tabs && is_token {
            if in_block && self.found.is_none() {
                self.found = self.indenting_tab(bytes.start).map(|at| {
                    (
                        at,
                        "a tab can't indent, even on a blank or comment line; use spaces",
                    )
                });
            }
            let is_plain = matches!(event, Event::Scalar(_, ScalarStyle::Plain, ..)) && in_block;
            self.after_plain = self.indents.last().copied().filter(|_| is_plain);
            // A block scalar's span runs on into the next line's indentation.
            self.end = self
                .end
                .max(bytes.start + source.trim_end_matches(' ').len());
        }
    }

    /// Whether the header of the block scalar that starts here has a digit.
    fn states_indent(&self, start: usize) -> bool {
        let gap = self.text.get(self.end..start).unwrap_or_default();
        let mut headers = gap.split(['|', '>']).skip(1);
        headers.any(|it| {
            it.trim_start_matches(['+', '-'])
                .starts_with(|c: char| c.is_ascii_digit())
        })
    }

    /// A tab at the start of a line, between the last token and the next. go-yaml lets it pass only
    /// where it may belong to an unquoted scalar's next line.
    fn indenting_tab(&self, next: usize) -> Option<usize> {
        let (mut offset, mut continued_past) = (self.end, self.after_plain);
        for (index, line) in self
            .text
            .get(self.end..next)?
            .split_inclusive('\n')
            .enumerate()
        {
            let starts_line = index > 0 || offset == 0 || self.text[..offset].ends_with('\n');
            let rest = line.trim_start_matches([' ', '-']);
            let margin = &line[..line.len() - rest.len()];
            let continues =
                !margin.contains('-') && continued_past.is_some_and(|indent| margin.len() > indent);
            if starts_line && rest.starts_with('\t') && !continues {
                return Some(offset);
            }
            continued_past = continued_past.filter(|_| line.trim().is_empty());
            offset += line.len();
        }
        None
    }
}

fn unknown_escape(scalar: &str) -> Option<&'static str> {
    escapes(scalar).find_map(|(_, escape)| match escape.as_bytes() {
        [b'/', ..] => Some("kubectl can't read the escape \\/ in YAML; write / alone"),
        [
            b'u',
            b'd' | b'D',
            b'8' | b'9' | b'a' | b'A' | b'b' | b'B',
            ..,
        ] => Some("kubectl can't read a surrogate pair in YAML; write the character itself"),
        _ => None,
    })
}
