//! The tags and commits of this repository that its own roots are pinned to.
//!
//! A root is read from its side's files, which is where its next tag will be cut. Only when a change
//! moves its pin do the two sides read what their pins name.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use holdfast_core::Problem;
use holdfast_source::{Checkout, Tree};

use super::declared::Declared;
use super::tools::{Revision, exact, highest};

const TAGS: &str = "refs/tags/";

/// Each root that reads this repository, by its id, with the revisions that it names.
type Readers = BTreeMap<String, (Declared, BTreeSet<Revision>)>;

/// Those of one side.
#[derive(Default)]
pub struct Pins {
    readers: Mutex<Readers>,
    pub moved: Moved,
}

impl Pins {
    /// The revision's files, if the change has moved this root to it or from it.
    pub fn tree(&self, revision: &Revision, reader: &Declared) -> Option<&Arc<Tree>> {
        let id = reader.id();
        let tree = (self.moved.trees.get(revision)).filter(|_| self.moved.roots.contains(&id));
        let mut all = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, revisions) = (all.entry(id)).or_insert_with(|| (reader.clone(), BTreeSet::new()));
        revisions.insert(revision.clone());
        tree?.as_ref()
    }

    fn take_readers(&self) -> Readers {
        std::mem::take(&mut self.readers.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The roots that name other revisions on one side than on the other.
#[derive(Clone, Default)]
pub struct Moved {
    roots: HashSet<String>,
    /// `None` for a branch, and for what this clone lacks.
    trees: HashMap<Revision, Option<Arc<Tree>>>,
    pub notes: Vec<Problem>,
}

impl Moved {
    /// Takes in what the sides have read since the last call, and tells whether they must read again.
    /// `working` is the checkout's tree.
    pub fn learn(
        &mut self,
        sides: [&Pins; 2],
        checkout: &Checkout,
        working: &Tree,
    ) -> anyhow::Result<bool> {
        let [now, then] = sides.map(Pins::take_readers);
        let (known, mut has_news) = (self.roots.clone(), false);
        let tags = LazyCell::new(|| checkout.tags());
        for (side, other, stand_in) in [(&now, &then, "this change"), (&then, &now, "the base")] {
            for (id, (declared, revisions)) in side.iter().filter(|it| !known.contains(it.0)) {
                let has_moved = match other.get(id) {
                    Some((_, others)) => revisions != others,
                    // It came or went with the pin of the root that declares it.
                    None => (declared.parent.as_ref()).is_some_and(|it| known.contains(it)),
                };
                for revision in revisions.iter().filter(|_| has_moved) {
                    self.roots.insert(id.clone());
                    if !self.trees.contains_key(revision) {
                        let commit = name_of(revision, &tags).and_then(|it| checkout.commit(&it));
                        let tree = commit
                            .map(|it| checkout.earlier(&it, working))
                            .transpose()?;
                        self.trees
                            .insert(revision.clone(), tree.map(|it| Arc::new(it.0)));
                    }
                    match (&self.trees[revision], as_pin(revision)) {
                        (Some(_), _) => has_news = true,
                        (None, Some(pin)) => self.notes.push(declared.note(&format!(
                            "is pinned to {pin}, which this clone lacks, so {stand_in} stands for \
                             it; if it exists, run `git fetch --tags`"
                        ))),
                        (None, None) => {}
                    }
                }
            }
        }
        Ok(has_news)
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
