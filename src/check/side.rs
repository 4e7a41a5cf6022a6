//! The objects before, or after, the change.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{FieldPath, Gvk, Object};
use holdfast_policy::{PolicySet, engine};
use holdfast_roots::{self as roots, Root};
use holdfast_source::{self as source, Source};
use holdfast_yaml::{Document, SourceFile};
use rayon::prelude::*;
use serde_json::Value;

use super::rules::{Rules, SetId, is_crd, is_field_policy};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Checked,
    /// A Kustomize patch: it can change an object, but it neither makes nor deletes one.
    Patch,
    /// Outside the checked paths. It only tells where an object came from or went.
    Elsewhere,
}

/// Objects pair, and see each other, within one of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group<'a> {
    Cluster(&'a str),
    /// A root, by its id, of which no cluster is known.
    Alone(&'a str),
    /// The manifests that are applied as they stand.
    Plain,
    /// Files in a root's folder that it does not apply.
    LeftOver,
}

#[derive(Clone)]
pub struct Item<'a> {
    pub document: Cow<'a, Document>,
    pub rendered: Option<(&'a Root, &'a roots::Object)>,
    pub group: Group<'a>,
    /// Its file or root. Equal for their earlier and current version.
    pub unit: Arc<Path>,
    pub role: Role,
    pub kind: Gvk,
    /// As written. With many objects, each look into one is a cache miss.
    name: String,
    written_namespace: String,
    /// The rules of its group, on its own side.
    pub set: SetId,
    /// Today's CRDs with the policies that are in force until the change is applied, if they differ.
    pub set_at_merge: Option<SetId>,
    /// Empty until it is placed.
    pub resource: String,
    /// Where it would land. Empty until it is placed.
    pub namespace: String,
}

impl<'a> Item<'a> {
    pub fn new(document: Cow<'a, Document>, group: Group<'a>, unit: Arc<Path>, role: Role) -> Self {
        Self {
            kind: Gvk::of(&document.value),
            name: document.value.name().into(),
            written_namespace: document.value.namespace().into(),
            document,
            rendered: None,
            group,
            unit,
            role,
            set: SetId::default(),
            set_at_merge: None,
            resource: String::new(),
            namespace: String::new(),
        }
    }

    /// `namespace` is for an object that names none, if its root has none either.
    pub fn place(&mut self, set: &PolicySet, namespace: Option<&str>) {
        (self.resource, self.namespace) = engine::place(set, &self.kind, &self.written_namespace);
        let chosen = self
            .root()
            .and_then(|it| it.namespace.as_deref())
            .or(namespace);
        if self.kind.group == "holdfast.dev" && is_field_policy(self.value()) {
            self.namespace.clear();
        } else if let Some(chosen) = chosen
            && self.written_namespace.is_empty()
            && (set.schemas().describe(&self.kind)).is_none_or(|it| it.namespaced)
        {
            self.namespace = chosen.into();
        }
    }

    pub fn value(&self) -> &Value {
        &self.document.value
    }

    /// Spares a copy where it can, so [`Self::value`] means nothing afterwards.
    pub fn take_value(&mut self) -> Value {
        match &mut self.document {
            Cow::Owned(document) => document.value.take(),
            Cow::Borrowed(document) => document.value.clone(),
        }
    }

    pub fn root(&self) -> Option<&'a Root> {
        self.rendered.map(|(root, _)| root)
    }

    /// The fields that only the cluster knows.
    pub fn unknown(&self) -> &'a [FieldPath] {
        self.rendered.map_or(&[], |(_, object)| &object.unknown)
    }

    /// Whether its group can count on it to exist. Of the files elsewhere, only changed ones are read.
    pub fn is_applied(&self) -> bool {
        self.rendered.is_some() || self.role == Role::Checked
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

    /// Its root's name, or else its file's.
    pub fn source(&self) -> &str {
        self.root().map_or(&self.document.file.name, |it| &it.name)
    }

    pub fn whereabouts(&self) -> String {
        match self.root() {
            Some(root) => format!("in {}", root.name),
            None => format!("{}:{}", self.document.file.name, self.document.line),
        }
    }
}

#[derive(Default)]
pub struct Side<'a> {
    pub items: Vec<Item<'a>>,
    pub roots: &'a [Root],
    pub broken: Broken,
}

impl<'a> Side<'a> {
    /// Takes the files' objects, and borrows the roots'.
    pub fn of(read: &'a mut roots::Side) -> Self {
        let mut side = Self::default();
        side.add(take(&mut read.loose), Group::Plain, Role::Checked);
        side.add(take(&mut read.elsewhere), Group::Plain, Role::Elsewhere);
        side.add(take(&mut read.left_over), Group::LeftOver, Role::Checked);
        side.roots = &read.roots;
        for root in side.roots {
            let group = (root.cluster.as_deref()).map_or(Group::Alone(&root.id), Group::Cluster);
            let role = if root.checked {
                Role::Checked
            } else {
                Role::Elsewhere
            };
            let unit: Arc<Path> = Path::new(&root.id).into();
            side.items
                .extend(root.objects.iter().flatten().map(|object| Item {
                    rendered: Some((root, object)),
                    ..Item::new(
                        Cow::Borrowed(&object.document),
                        group,
                        Arc::clone(&unit),
                        role,
                    )
                }));
        }
        side
    }

    fn add(&mut self, sources: Vec<Source>, group: Group<'a>, role: Role) {
        if sources.is_empty() {
            return;
        }
        let patches = source::kustomize_patches(&sources);
        let broken = sources.iter().filter(|it| !it.parsed.problems.is_empty());
        broken
            .filter(|_| group == Group::Plain)
            .for_each(|it| self.broken.add(&it.file));
        self.items
            .reserve(sources.iter().map(|it| it.parsed.documents.len()).sum());
        let items = sources.into_iter().flat_map(|source| {
            let is_patch = role == Role::Checked && patches.contains(&source.path);
            let role = if is_patch { Role::Patch } else { role };
            let unit: Arc<Path> = source.key.into();
            let documents = source.parsed.documents.into_iter();
            documents.map(move |it| Item::new(Cow::Owned(it), group, Arc::clone(&unit), role))
        });
        self.items.extend(items);
    }

    pub fn place(&mut self, rules: &Rules, namespace: Option<&str>) {
        let items = self.items.par_iter_mut().with_min_len(256);
        items.for_each(|item| item.place(&rules[item.set], namespace));
    }

    pub fn crd_names(&self) -> Vec<String> {
        let crds = self.items.iter().filter(|it| is_crd(&it.kind));
        let mut names: Vec<_> = crds.map(|it| it.name().to_owned()).collect();
        names.sort();
        names.dedup();
        names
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
