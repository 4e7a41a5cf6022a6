//! One object, and where it came from.

use std::sync::{Arc, OnceLock};

use holdfast_core::{FieldPath, Problem, Step};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::chunk::Chunk;
use super::outline::{Outline, Position};
use super::remark::{GIVEN_TWICE, NO_SEPARATOR, Remark};

#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub file: Arc<SourceFile>,
    pub line: usize,
    pub value: Value,
    pub remarks: Vec<Remark>,
    /// `None` for an object that was never text.
    pub(super) origin: Option<Arc<Origin>>,
    /// Its place among the `items` of a List.
    pub(super) item: Option<usize>,
}

/// A List's items share one, so that its text is outlined at most once.
#[derive(Debug)]
pub(super) struct Origin {
    pub chunk: Chunk,
    pub outline: OnceLock<Option<Box<Outline>>>,
}

/// A document for an object that no file holds, such as one from a cluster.
pub fn from_value(name: &str, value: Value) -> Document {
    Document {
        file: Arc::new(SourceFile {
            name: name.into(),
            text: String::new(),
        }),
        line: 1,
        value,
        remarks: Vec::new(),
        origin: None,
        item: None,
    }
}

impl Document {
    pub(super) fn of_chunk(file: Arc<SourceFile>, chunk: Chunk, line: usize, value: Value) -> Self {
        Self {
            file,
            line,
            value,
            remarks: Vec::new(),
            origin: Some(Arc::new(Origin {
                chunk,
                outline: OnceLock::new(),
            })),
            item: None,
        }
    }

    /// Whether it is several objects for want of a `---`, so that its fields may be a Secret's.
    pub fn lacks_a_separator(&self) -> bool {
        self.remarks.iter().any(|it| it.message == NO_SEPARATOR)
    }

    pub fn repeated_keys(&self) -> impl Iterator<Item = &FieldPath> {
        let is_repeat = |it: &&Remark| [GIVEN_TWICE, NO_SEPARATOR].contains(&&*it.message);
        self.remarks.iter().filter(is_repeat).map(|it| &it.field)
    }

    /// Whether a file holds it, so that its positions mean something.
    pub fn has_text(&self) -> bool {
        self.origin.is_some()
    }

    /// Where the field stands, or its nearest ancestor if it is absent.
    pub fn locate(&self, path: &FieldPath) -> Position {
        match self.outline() {
            Some(outline) => outline.find(&path.0),
            None => Position {
                line: self.line,
                column: 1,
                ..Position::default()
            },
        }
    }

    fn outline(&self) -> Option<&Outline> {
        let Origin { chunk, outline } = self.origin.as_deref()?;
        let outline = outline.get_or_init(|| Outline::of(&self.file.text, chunk).map(Box::new));
        let root = outline.as_deref()?;
        match self.item {
            Some(index) => root
                .child(&Step::Field("items".into()))?
                .child(&Step::Index(index)),
            None => Some(root),
        }
    }

    pub fn problem(&self, path: &FieldPath, message: impl Into<String>) -> Problem {
        Problem {
            file: self.file.name.clone(),
            line: self.has_text().then(|| self.locate(path).line),
            message: message.into(),
        }
    }

    /// The problem names the field at fault and stands on its line.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        serde_path_to_error::deserialize(&self.value).map_err(|error| {
            let steps = error.path().iter().map_while(|segment| match segment {
                Segment::Seq { index } => Some(Step::Index(*index)),
                Segment::Map { key } | Segment::Enum { variant: key } => {
                    Some(Step::Field(key.clone()))
                }
                Segment::Unknown => None,
            });
            let path = FieldPath(steps.collect());
            if path.0.is_empty() {
                self.problem(&path, error.inner().to_string())
            } else {
                self.problem(&path, format!("{path}: {}", error.inner()))
            }
        })
    }
}
