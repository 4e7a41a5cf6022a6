//! A root's lines by the objects that they may be about, so that a finding reads only its own.

use std::collections::HashMap;
use std::sync::Arc;

use holdfast_core::Object as _;
use holdfast_source::File;
use serde_json::Value;

use super::lines::{Line, parts_of};

/// Documents of these kinds hold settings for objects of other kinds.
const SETTINGS: [&str; 8] = [
    "",
    "Kustomization",
    "Component",
    "HelmRelease",
    "Application",
    "ApplicationSet",
    "ConfigMap",
    "Secret",
];

/// Of each list, only so many are weighed: the last, which are the likeliest.
const MAX_LINES: usize = 5000;

pub struct Entry {
    pub file: Arc<File>,
    /// The file is the root's own, and not of a root that made it.
    pub is_own: bool,
    /// The line is of the file's earlier version.
    pub is_gone: bool,
    pub line: Line,
}

#[derive(Default)]
pub struct Index {
    entries: Vec<Entry>,
    /// By their document's kind and name. A name that a renderer makes counts as empty.
    named: HashMap<String, HashMap<String, Vec<usize>>>,
    /// By their document's kind.
    settings: HashMap<String, Vec<usize>>,
}

impl FromIterator<Entry> for Index {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut index = Self::default();
        let is_open = |text: &str| text.contains(['{', '$']) || text.ends_with("Transformer");
        for (position, entry) in entries.into_iter().enumerate() {
            let (kind, name) = (&entry.line.section.kind, &entry.line.section.name);
            let name = if is_open(name) { "" } else { name };
            let names = index.named.entry(kind.clone()).or_default();
            names.entry(name.into()).or_default().push(position);
            if SETTINGS.contains(&&**kind) || is_open(kind) || kind.ends_with("Repository") {
                index
                    .settings
                    .entry(kind.clone())
                    .or_default()
                    .push(position);
            }
            index.entries.push(entry);
        }
        index
    }
}

impl Index {
    /// In the order that they were given.
    pub fn about(&self, object: &Value) -> impl Iterator<Item = &Entry> {
        let names = self.named.get(object.kind());
        let own = parts_of(object.name()).filter_map(|it| names?.get(it));
        let settings = self.settings.iter().filter(|it| it.0 != object.kind());
        let lists = own.chain(settings.map(|it| it.1));
        let mut positions: Vec<_> = lists
            .flat_map(|it| it.iter().rev().take(MAX_LINES))
            .collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|it| &self.entries[*it])
    }
}
