//! kustomize's output, as objects that know the files that they came from.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use holdfast_core::{Loose, Object as _, Problem};
use holdfast_source::File;
use holdfast_yaml as yaml;
use serde_json::Value;

use crate::root::Object;

/// The option that makes kustomize write [`ORIGIN`].
pub const ORIGINS: &str = "originAnnotations";
const ORIGIN: &str = "config.kubernetes.io/origin";

/// Holds an object's place among those that another renderer has made.
pub const EMBEDDED: &str = "holdfast.dev/rendered";

#[derive(Default)]
pub struct Built {
    pub(super) text: Arc<str>,
    pub(super) folder: PathBuf,
    pub(super) origins: HashMap<PathBuf, Arc<File>>,
    pub(super) embedded: Vec<Object>,
    pub(super) keeps_origins: bool,
}

impl Built {
    /// The text of each object.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        let ends = self.text.match_indices("\n---\n").map(|(at, _)| at + 1);
        ends.chain([self.text.len()]).map(move |end| {
            let text = self.text.get(start..end).unwrap_or_default();
            start = end + "---\n".len();
            text
        })
    }

    pub fn objects(&self, problems: &mut Vec<Problem>) -> Vec<Object> {
        self.texts()
            .flat_map(|it| self.read(it, problems))
            .collect()
    }

    /// One of [`Self::texts`].
    pub fn read(&self, text: &str, problems: &mut Vec<Problem>) -> Vec<Object> {
        self.read_rewritten(text, text, problems)
    }

    pub fn read_rewritten(
        &self,
        text: &str,
        rewritten: &str,
        problems: &mut Vec<Problem>,
    ) -> Vec<Object> {
        let parsed = yaml::read("", rewritten.as_bytes());
        if let Some(problem) = parsed.problems.first() {
            let value = yaml::parse_value(text).unwrap_or_default();
            let (kind, name) = (value.kind(), value.name());
            problems.push(Problem {
                file: (self.origin(&value)).map_or_else(String::new, |it| it.name.clone()),
                line: None,
                message: format!("{kind} {name}, once it is rendered: {}", problem.message),
            });
        }
        let values = parsed.documents.into_iter().map(|it| it.value);
        values.map(|it| self.object(it)).collect()
    }

    fn object(&self, mut value: Value) -> Object {
        let origin = self.origin(&value);
        if !self.keeps_origins {
            take_annotation(&mut value, ORIGIN);
        }
        let index = take_annotation(&mut value, EMBEDDED);
        let embedded = index.and_then(|it| self.embedded.get(it.text().parse::<usize>().ok()?));
        match embedded {
            Some(earlier) => {
                let mut object = earlier.clone();
                object.document.value = value;
                object
            }
            None => Object::new(value, origin),
        }
    }

    fn origin(&self, value: &Value) -> Option<&Arc<File>> {
        let origin = yaml::parse_value(value.annotation(ORIGIN)?).ok()?;
        let named = origin["path"].given().or(origin["configuredIn"].given())?;
        let mut path = self.folder.clone();
        for part in Path::new(named).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                part => path.push(part),
            }
        }
        self.origins.get(&path)
    }
}

fn take_annotation(object: &mut Value, key: &str) -> Option<Value> {
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.get_mut("annotations")?.as_object_mut()?;
    let taken = annotations.remove(key)?;
    if annotations.is_empty() {
        metadata.remove("annotations");
    }
    Some(taken)
}
