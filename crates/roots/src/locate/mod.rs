//! From a field of a rendered object back to the line that a person would edit.
//!
//! No renderer records which input set a field. But the values that changed in the object stand in
//! the lines that changed in its inputs, so the line that shares the most with them is taken.

mod clues;
mod index;
mod lines;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use holdfast_core::{FieldPath, Identity, Object as _};
use holdfast_source::{File, Tree};
use holdfast_yaml::{Document, Position, SourceFile};
use serde_json::Value;

use super::inputs::Inputs;
use super::root::Object;
use super::tools::Memo;
use clues::{BY_KEY, Clues, TELLING};
use index::{Entry, Index};
use lines::{Line, Lines};

/// Where a person would make a fix.
#[derive(Clone, Debug)]
pub struct Fix {
    pub file: Arc<SourceFile>,
    pub position: Position,
}

/// All that a root was made from.
pub struct Trail {
    /// The file that makes it a root.
    pub entry: Arc<File>,
    /// The name of the object in that file which does.
    name: String,
    pub inputs: Arc<Inputs>,
    /// The inputs of the roots that made its declaration, its variables or its values.
    pub ancestry: Vec<Arc<Inputs>>,
    /// Only for a root that has changed.
    pub earlier: Option<Earlier>,
    lines: Memo<PathBuf, Arc<Lines>>,
    edited: OnceLock<Index>,
    own: OnceLock<Index>,
}

pub struct Earlier {
    pub tree: Arc<Tree>,
    /// Turns a path of the current tree into one of that.
    pub anchors: [PathBuf; 2],
    pub objects: HashMap<Identity, Value>,
}

impl Trail {
    pub fn new(entry: &Arc<File>, name: &str, ancestry: Vec<Arc<Inputs>>) -> Self {
        Self {
            entry: Arc::clone(entry),
            name: name.into(),
            inputs: Arc::default(),
            ancestry,
            earlier: None,
            lines: Memo::default(),
            edited: OnceLock::new(),
            own: OnceLock::new(),
        }
    }

    pub fn entry_line(&self) -> usize {
        self.lines(&self.entry).start_of("", &self.name)
    }

    fn lines(&self, file: &File) -> Arc<Lines> {
        self.lines
            .get(file.key.clone(), || Arc::new(Lines::of(file)))
    }

    pub fn locate(&self, object: &Object, field: Option<&FieldPath>) -> Fix {
        let Some(field) = field else {
            return self.start(object);
        };
        let (value, origin) = (object.value(), object.origin.as_ref());
        let earlier = self
            .earlier
            .as_ref()
            .and_then(|it| it.objects.get(&Identity::of(value)));
        let written = Some(&object.document).filter(|it| it.has_text());
        let written = written.or_else(|| self.written(origin?, value));
        let in_origin = |path: &FieldPath| {
            let (file, position) = (Arc::clone(&written?.file), written?.locate(path));
            Some(Fix { file, position })
        };
        let found = match earlier.and_then(|it| Clues::of_change(it, value, field)) {
            Some(clues) => self.among_edits(value, &clues),
            None if written.is_some_and(|it| field.get(&it.value) == field.get(value)) => None,
            None => self.among_all(value, &Clues::of_value(value, field), origin),
        };
        match found {
            // The manifest's own outline is more exact than a line.
            Some((file, line)) => in_origin(field)
                .filter(|it| it.file.name == file.name && it.position.line == line)
                .unwrap_or_else(|| self.lines(&file).fix(line)),
            None => in_origin(field).unwrap_or_else(|| self.start(object)),
        }
    }

    fn start(&self, object: &Object) -> Fix {
        if object.document.has_text() {
            let (file, start) = (Arc::clone(&object.document.file), FieldPath::default());
            let position = object.document.locate(&start);
            return Fix { file, position };
        }
        let Some(file) = &object.origin else {
            return self.lines(&self.entry).fix(self.entry_line());
        };
        let lines = self.lines(file);
        lines.fix(lines.start_of(object.value().kind(), object.value().name()))
    }

    /// The object as it stands in a file that is a plain manifest.
    fn written<'a>(&self, file: &'a File, object: &Value) -> Option<&'a Document> {
        let start = self.lines(file).start_of(object.kind(), object.name());
        let documents = &file.documents().documents;
        let next = documents.partition_point(|it| it.line < start);
        let may_be_item = documents[..next]
            .last()
            .is_some_and(|it| it.value["items"].is_array());
        documents
            .get(next)
            .filter(|it| it.value.kind() == object.kind() && (it.line == start || !may_be_item))
    }

    /// Its own files last, as the likeliest.
    fn files(&self) -> impl Iterator<Item = (&Arc<File>, bool)> {
        let inherited = self
            .ancestry
            .iter()
            .flat_map(|it| &it.files)
            .map(|it| (it, false));
        inherited.chain(
            self.inputs
                .files
                .iter()
                .chain([&self.entry])
                .map(|it| (it, true)),
        )
    }

    /// Of equals, the later file and its first line.
    fn among_edits(&self, object: &Value, clues: &Clues) -> Option<(Arc<File>, usize)> {
        let edited = self.edited.get_or_init(|| self.edited_lines());
        let best = edited.about(object).max_by_key(|it| {
            let weight = clues.weigh(&it.line, it.is_gone);
            // Another root's edit is likelier about something else, unless it holds the value.
            (it.is_own || weight >= TELLING, weight, !it.is_gone)
        });
        best.map(|it| (Arc::clone(&it.file), it.line.number))
    }

    fn among_all(
        &self,
        object: &Value,
        clues: &Clues,
        origin: Option<&Arc<File>>,
    ) -> Option<(Arc<File>, usize)> {
        let own = self.own.get_or_init(|| self.own_lines());
        let entries: Vec<_> = own.about(object).collect();
        let files = entries.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file));
        let likely = files.filter(|it| clues.may_be_in(&it[0].file)).flatten();
        let candidates = likely.filter_map(|entry| {
            let is_origin = origin.is_some_and(|it| it.key == entry.file.key);
            let least = if is_origin { BY_KEY } else { TELLING + 1 };
            let weight = clues.weigh(&entry.line, false);
            let is_namesake = entry.line.section.name == object.name();
            (weight >= least).then_some(((weight, is_namesake), entry))
        });
        let best = candidates.max_by_key(|it| it.0);
        best.map(|(_, it)| (Arc::clone(&it.file), it.line.number))
    }

    fn own_lines(&self) -> Index {
        let is_text = |file: &File| file.content().is_ok_and(|it| !it.text().contains('\0'));
        let own = self
            .files()
            .filter(|(file, is_own)| *is_own && is_text(file));
        own.flat_map(|(file, _)| entries(file, true, false, self.lines(file).all().into()))
            .collect()
    }

    /// Those that are new, and those of the files' earlier versions that are gone.
    fn edited_lines(&self) -> Index {
        let edited = |(file, is_own): (&Arc<File>, bool)| {
            let Earlier { tree, anchors, .. } = self.earlier.as_ref()?;
            let key = file
                .key
                .strip_prefix(&anchors[0])
                .map(|it| anchors[1].join(it));
            let before = tree.file(key.as_ref().unwrap_or(&file.key));
            let digest = |file: &File| file.content().ok().map(|it| it.digest);
            if before.is_some_and(|it| digest(it) == digest(file)) {
                return None;
            }
            let (added, removed) = self
                .lines(file)
                .since(before.map(|it| Lines::of(it)).as_ref());
            Some(entries(file, is_own, true, removed).chain(entries(file, is_own, false, added)))
        };
        self.files().filter_map(edited).flatten().collect()
    }
}

/// From the last line to the first.
fn entries(
    file: &Arc<File>,
    is_own: bool,
    is_gone: bool,
    lines: Vec<Line>,
) -> impl Iterator<Item = Entry> + use<> {
    let file = Arc::clone(file);
    lines.into_iter().rev().map(move |line| Entry {
        file: Arc::clone(&file),
        is_own,
        is_gone,
        line,
    })
}
