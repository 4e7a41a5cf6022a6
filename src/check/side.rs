//! The objects before, or after, the change.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{Gvk, Object};
use holdfast_policy::PolicySet;
use holdfast_policy::engine;
use holdfast_source::{self as source, Source};
use holdfast_yaml::{Document, SourceFile};
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Checked,
    /// A Kustomize patch: it can change an object, but it neither makes nor deletes one.
    Patch,
    /// Outside the checked paths. It only tells where an object came from or went.
    Elsewhere,
}

#[derive(Clone)]
pub struct Item {
    pub document: Document,
    /// Equal for one file's earlier and current version.
    pub file_key: Arc<Path>,
    pub role: Role,
    pub kind: Gvk,
    pub resource: String,
    name: String,
    /// Where it would land.
    pub namespace: String,
}

impl Item {
    pub fn new(document: Document, file_key: Arc<Path>, role: Role, place: Place) -> Self {
        let kind = Gvk::of(&document.value);
        let (resource, mut namespace) = engine::describe(place.set, &document.value);
        if let Some(chosen) = place.namespace
            && document.value.namespace().is_empty()
            && place
                .set
                .schemas()
                .describe(&kind)
                .is_none_or(|it| it.namespaced)
        {
            namespace = chosen.into();
        }
        Self {
            name: document.value.name().into(),
            document,
            file_key,
            role,
            kind,
            resource,
            namespace,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Group, kind, namespace and name. A kind of unknown scope has no namespace filled in, so
    /// `default` and none count as one.
    pub fn identity(&self) -> [&str; 4] {
        let namespace = if self.namespace == "default" {
            ""
        } else {
            &self.namespace
        };
        [&self.kind.group, &self.kind.kind, namespace, self.name()]
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.document.file.name, self.document.line)
    }
}

/// What decides an object's resource and namespace.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub set: &'a PolicySet,
    /// For objects that name none.
    pub namespace: Option<&'a str>,
}

#[derive(Default)]
pub struct Side {
    pub items: Vec<Item>,
    pub broken: Broken,
}

impl Side {
    pub fn add(&mut self, sources: Vec<Source>, role: Role, place: Place) {
        let patches = source::kustomize_patches(&sources);
        for source in sources.iter().filter(|it| !it.parsed.problems.is_empty()) {
            self.broken.add(&source.file);
        }
        let items = sources.into_par_iter().flat_map(|source| {
            let is_patch = role == Role::Checked && patches.contains(&source.path);
            let role = if is_patch { Role::Patch } else { role };
            let key: Arc<Path> = source.key.into();
            let documents = source.parsed.documents.into_par_iter().with_min_len(256);
            documents.map(move |document| Item::new(document, Arc::clone(&key), role, place))
        });
        self.items.par_extend(items);
    }
}

/// The files with parts that could not be read, and so may hide an object.
#[derive(Default)]
pub struct Broken {
    /// One of which nothing is known.
    unread: Option<String>,
    /// A file for each word in the others.
    words: HashMap<String, Arc<SourceFile>>,
}

impl Broken {
    fn add(&mut self, file: &Arc<SourceFile>) {
        if file.text.is_empty() {
            self.unread.get_or_insert_with(|| file.name.clone());
        }
        for word in words(&file.text) {
            self.words
                .entry(word.into())
                .or_insert_with(|| Arc::clone(file));
        }
    }

    /// A file that may hold the object: it has its name somewhere, or nothing is known of it.
    pub fn hiding(&self, item: &Item) -> Option<&str> {
        let files: Option<Vec<_>> = words(item.name())
            .map(|word| self.words.get(word))
            .collect();
        let naming = files.and_then(|files| files.last().copied());
        naming
            .map(|file| file.name.as_str())
            .or(self.unread.as_deref())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || c == '-' || c == '.'));
    words.filter(|word| !word.is_empty())
}
