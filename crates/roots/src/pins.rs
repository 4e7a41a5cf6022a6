//! The tags and commits of this repository that its own roots are pinned to.
//!
//! A root is read from its side's files, which is where its next tag will be cut. Only when a change
//! moves a pin do the two sides read what their pins name.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use holdfast_core::Problem;
use holdfast_source::{Checkout, Tree};

use super::declared::Declared;
use super::tools::{Revision, exact, highest};

const TAGS: &str = "refs/tags/";

/// The roots that name each revision, by their ids.
type Readers = BTreeMap<Revision, BTreeMap<String, Declared>>;

/// Those of one side.
#[derive(Default)]
pub struct Pins {
    readers: Mutex<Readers>,
    trees: HashMap<Revision, Arc<Tree>>,
}

impl Pins {
    /// The revision's files, if the change has moved a root to it or from it.
    pub fn tree(&self, revision: &Revision, reader: &Declared) -> Option<&Arc<Tree>> {
        let mut all = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let readers = all.entry(revision.clone()).or_default();
        readers.entry(reader.id()).or_insert_with(|| reader.clone());
        self.trees.get(revision)
    }

    fn take_readers(&self) -> Readers {
        std::mem::take(&mut self.readers.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn follow(&mut self, moved: &Moved) {
        self.trees.extend(moved.trees.clone());
    }
}

/// The revisions that other roots name on one side than on the other.
#[derive(Default)]
pub struct Moved {
    /// Those that are not followed yet.
    trees: HashMap<Revision, Arc<Tree>>,
    /// One for each root whose new pin this clone lacks.
    pub notes: Vec<Problem>,
}

impl Moved {
    /// Since the last call. `working` is the checkout's tree.
    pub fn between(sides: [&Pins; 2], checkout: &Checkout, working: &Tree) -> anyhow::Result<Self> {
        let ([now, then], mut moved) = (sides.map(Pins::take_readers), Self::default());
        let ids = |side: &'_ Readers, revision| -> Vec<String> {
            let readers = side.get(revision).into_iter().flat_map(BTreeMap::keys);
            readers.cloned().collect()
        };
        let all = now
            .keys()
            .chain(then.keys().filter(|it| !now.contains_key(it)));
        let mut tags = None;
        for revision in all.filter(|it| ids(&now, it) != ids(&then, it)) {
            if sides[0].trees.contains_key(revision) {
                continue;
            }
            let tags = tags.get_or_insert_with(|| checkout.tags());
            let commit = name_of(revision, tags).and_then(|it| checkout.commit(&it));
            if let Some(commit) = commit {
                let (tree, _) = checkout.earlier(&commit, working)?;
                moved.trees.insert(revision.clone(), Arc::new(tree));
            } else if let Some(pin) = as_pin(revision) {
                let message = format!(
                    "is now pinned to {pin}, which this clone lacks, so it is judged as if that \
                     were this change; if it exists, run `git fetch --tags`"
                );
                let was_reader = |id| then.get(revision).is_some_and(|it| it.contains_key(id));
                let readers = now.get(revision).into_iter().flatten();
                let new = readers.filter(|(id, _)| !was_reader(*id));
                moved.notes.extend(new.map(|(_, it)| it.note(&message)));
            }
        }
        Ok(moved)
    }

    pub fn is_settled(&self) -> bool {
        self.trees.is_empty()
    }
}

/// What Git calls the tag or commit. `tags` has one full name on each line.
fn name_of(revision: &Revision, tags: &str) -> Option<String> {
    match revision {
        Revision::Range(range) => highest(tags, range),
        Revision::Named(name) => {
            let is_it = |tag: &&str| tag == name || tag.strip_prefix(TAGS) == Some(name);
            let tag = tags.lines().find(is_it);
            tag.or(is_commit(name).then_some(name)).map(Into::into)
        }
    }
}

/// How to call it, unless it may be a branch.
fn as_pin(revision: &Revision) -> Option<&str> {
    match revision {
        Revision::Range(range) => Some(range),
        Revision::Named(name) if is_commit(name) || exact(name).is_some() => Some(name),
        Revision::Named(name) => name.strip_prefix(TAGS),
    }
}

fn is_commit(name: &str) -> bool {
    name.len() >= 7 && name.bytes().all(|it| it.is_ascii_hexdigit())
}
