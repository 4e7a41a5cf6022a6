//! A file as lines, which serves templates and patches inside strings as well as plain YAML.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use holdfast_source::File;
use holdfast_yaml::{Position, SourceFile};

use super::Fix;

pub struct Lines {
    file: Arc<SourceFile>,
    /// Where each line starts.
    offsets: Vec<usize>,
    sections: Vec<Arc<Section>>,
    by_name: HashMap<String, Vec<usize>>,
    all: OnceLock<Vec<Line>>,
}

/// One document, or one item of a List.
#[derive(Default)]
pub struct Section {
    /// Its first line that is neither blank nor a comment, or 0.
    start: usize,
    /// Empty if it has none.
    pub kind: String,
    pub name: String,
}

#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub text: String,
    /// The keys that it is indented under.
    pub under: Vec<String>,
    pub section: Arc<Section>,
}

impl Lines {
    pub fn of(file: &File) -> Self {
        let text = file
            .content()
            .map(|it| it.text().into_owned())
            .unwrap_or_default();
        let (mut offsets, mut sections) = (vec![0], vec![Section::default()]);
        let (mut metadata_indent, mut list) = (None, List::Outside);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            offsets.push(offsets[number - 1] + line.len());
            let (line, starts_item) = list.enter(line);
            if starts_item || line.starts_with("---") {
                sections.push(Section::default());
            }
            if line.starts_with("---") {
                continue;
            } else if let Some(section) = sections.last_mut().filter(|_| !is_blank(line)) {
                section.start = if section.start == 0 {
                    number
                } else {
                    section.start
                };
                let indent = line.len() - line.trim_start().len();
                let is_flow = line.starts_with('{') && !line.starts_with("{{");
                if section.kind.is_empty() && (line.starts_with("kind:") || is_flow) {
                    section.kind = value_after(line, "kind:");
                }
                let has_name = match metadata_indent {
                    _ if line.starts_with("metadata:") || is_flow => {
                        metadata_indent = Some(0);
                        true
                    }
                    Some(_) if indent == 0 && !line.starts_with("{{") => {
                        metadata_indent.take().is_none()
                    }
                    Some(0) => metadata_indent.replace(indent).is_some(),
                    known => known == Some(indent),
                };
                if has_name && section.name.is_empty() {
                    section.name = value_after(line, "name:");
                }
            }
        }
        sections.retain(|it| it.start > 0);
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, section) in sections.iter().enumerate() {
            by_name.entry(section.name.clone()).or_default().push(index);
        }
        let name = file.name.clone();
        Self {
            file: Arc::new(SourceFile { name, text }),
            offsets,
            sections: sections.into_iter().map(Arc::new).collect(),
            by_name,
            all: OnceLock::new(),
        }
    }

    /// The first line of the document that an object came from, whose name may have grown since.
    pub fn start_of(&self, kind: &str, name: &str) -> usize {
        let is_of_kind = |it: &&Arc<Section>| it.kind == kind || kind.is_empty();
        let named = |name: &str| {
            let namesakes = self.by_name.get(name)?.iter();
            namesakes.map(|&it| &self.sections[it]).find(is_of_kind)
        };
        let found = parts_of(name).find_map(named);
        let found = found.or_else(|| self.sections.iter().find(is_of_kind));
        found.or(self.sections.first()).map_or(1, |it| it.start)
    }

    fn text(&self, number: usize) -> &str {
        let bounds = self
            .offsets
            .get(number.saturating_sub(1))
            .zip(self.offsets.get(number));
        bounds.map_or("", |(&start, &end)| &self.file.text[start..end])
    }

    pub fn fix(&self, number: usize) -> Fix {
        let number = number.min(self.offsets.len() - 1).max(1);
        let line = self.text(number).trim_end();
        let indent = line.len() - line.trim_start_matches([' ', '-']).len();
        let start = self.offsets[number - 1];
        let key = line[indent..].find(": ").unwrap_or(line.len() - indent);
        let position = Position {
            line: number,
            column: indent + 1,
            key: start + indent..start + indent + key,
            value_end: Some(start + line.len()),
            steps: 0,
        };
        let file = Arc::clone(&self.file);
        Fix { file, position }
    }

    pub fn all(&self) -> &[Line] {
        self.all.get_or_init(|| {
            let (mut lines, mut above) = (Vec::new(), Vec::<(usize, String)>::new());
            for number in 1..self.offsets.len() {
                let text = self.text(number).trim_end();
                let after = self.sections.partition_point(|it| it.start <= number);
                let Some(section) = self.sections[..after].last().filter(|_| !is_blank(text))
                else {
                    continue;
                };
                let content = text.trim_start_matches([' ', '-']);
                let indent = text.len() - content.len();
                let is_action = content.starts_with("{{");
                above.retain(|it| is_action || it.0 < indent);
                lines.push(Line {
                    number,
                    text: text.trim_start().into(),
                    under: above
                        .iter()
                        .rev()
                        .take(MAX_KEYS)
                        .map(|it| it.1.clone())
                        .collect(),
                    section: Arc::clone(section),
                });
                if let Some((key, _)) = content.split_once(':').filter(|_| !is_action) {
                    above.push((indent, key.chars().take(64).collect()));
                }
            }
            lines
        })
    }

    /// The lines that are new, and those that are gone, numbered by where they would stand now.
    pub fn since(&self, earlier: Option<&Self>) -> (Vec<Line>, Vec<Line>) {
        fn key(line: &Line) -> (&str, &str, &[String], &str) {
            (
                &line.section.kind,
                &line.section.name,
                &line.under,
                &line.text,
            )
        }
        let earlier = earlier.map_or(&[][..], Self::all);
        let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
        for line in self.all().iter().rev() {
            unmatched.entry(key(line)).or_default().push(line);
        }
        let (mut removed, mut number) = (Vec::new(), 1);
        for line in earlier {
            match unmatched.get_mut(&key(line)).and_then(Vec::pop) {
                Some(kept) => number = kept.number,
                None => removed.push(Line {
                    number,
                    ..line.clone()
                }),
            }
        }
        let mut added: Vec<_> = unmatched.into_values().flatten().cloned().collect();
        added.sort_by_key(|it| it.number);
        (added, removed)
    }
}

/// Where a line stands among a List's `items`.
#[derive(Clone, Copy)]
enum List {
    Outside,
    Begun,
    /// With the column of the items' dashes.
    Within(usize),
}

impl List {
    /// The line as it would be if its item were a document, and whether it starts one.
    fn enter<'a>(&mut self, line: &'a str) -> (&'a str, bool) {
        let indent = line.len() - line.trim_start_matches(' ').len();
        let has_dash = line[indent..].starts_with("- ");
        match *self {
            _ if is_blank(line) && !line.starts_with("---") => (line, false),
            _ if indent == 0 && !has_dash => {
                let begins = line.trim_end() == "items:";
                *self = if begins { Self::Begun } else { Self::Outside };
                (line, false)
            }
            Self::Begun if has_dash => {
                *self = Self::Within(indent);
                (&line[indent + 2..], true)
            }
            Self::Within(dash) => (
                line.get(dash + 2..).unwrap_or(line),
                has_dash && indent == dash,
            ),
            Self::Begun | Self::Outside => (line, false),
        }
    }
}

/// What a name may have been before a prefix and a suffix, from the longest to the empty one.
pub fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    let longest = name.len().min(MAX_NAME);
    let of_length =
        move |length| (0..=longest - length).filter_map(move |it| name.get(it..it + length));
    (1..=longest).rev().flat_map(of_length).chain([""])
}

const MAX_NAME: usize = 253;
const MAX_KEYS: usize = 8;

fn is_blank(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with('#') || line == "---"
}

fn value_after(line: &str, key: &str) -> String {
    let mut places = line.match_indices(key).map(|(at, _)| line.split_at(at));
    let found = places.find(|(before, _)| before.is_empty() || before.ends_with([' ', '{', ',']));
    let rest = found.map_or("", |(_, rest)| rest[key.len()..].trim());
    let end = rest
        .find([',', '}', '#'])
        .filter(|_| !rest.contains("{{") && !rest.contains("${"));
    rest[..end.unwrap_or(rest.len())]
        .trim()
        .trim_matches(['"', '\''])
        .into()
}
