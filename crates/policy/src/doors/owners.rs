//! Whether the garbage collector would have to delete an object before its owner's deletion can end.

use std::collections::HashMap;

use holdfast_core::{Gvk, Loose, Object};
use serde_json::Value;

/// Far beyond Deployment, ReplicaSet and Pod. It also ends a circle of owners.
const DEEPEST: usize = 8;

/// An owner that lies between a guarded object and the one that is being deleted, or may.
pub struct Owner {
    pub uid: String,
    pub kind: Gvk,
    /// That of its dependent, which a cluster-scoped owner does not share.
    pub namespace: String,
    pub name: String,
}

/// The owners that have been looked up, by uid.
pub struct Owners {
    deleted: String,
    /// Each one's own `ownerReferences`. `None` if it is gone.
    known: HashMap<String, Option<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// Its owners are gone already.
    Gone,
    /// It goes, and nothing waits for that.
    Goes,
    /// The deletion in the foreground waits until it has gone.
    Blocks,
    Stays,
}

impl Owners {
    pub fn of(deleted: &Value) -> Self {
        Self {
            deleted: deleted["metadata"]["uid"]
                .as_str()
                .unwrap_or_default()
                .into(),
            known: HashMap::new(),
        }
    }

    /// The error names the owner to look up and [`Self::learn`] before asking again.
    pub fn wait_for(&self, object: &Value) -> Result<bool, Box<Owner>> {
        let references = &object["metadata"]["ownerReferences"];
        let blocks = |it: &Value| it["blockOwnerDeletion"] == true;
        Ok(references.items().iter().any(blocks)
            && self.fate(references, object.namespace(), DEEPEST)? == Fate::Blocks)
    }

    /// `found` is null for an owner that could not be read, which is then taken to stay.
    pub fn learn(&mut self, owner: Owner, found: Option<&Value>) {
        let is_the_one = |it: &&Value| it.is_null() || it["metadata"]["uid"] == *owner.uid;
        let references = found
            .filter(is_the_one)
            .map(|it| it["metadata"]["ownerReferences"].clone());
        self.known.insert(owner.uid, references);
    }

    /// An object stays as long as one of its owners does.
    fn fate(&self, references: &Value, namespace: &str, depth: usize) -> Result<Fate, Box<Owner>> {
        let references = references
            .as_array()
            .filter(|it| depth > 0 && !it.is_empty());
        let Some(references) = references else {
            return Ok(Fate::Stays);
        };
        let mut fate = Fate::Gone;
        for reference in references {
            let text = |key| reference[key].as_str().unwrap_or_default();
            let of_owner = match self.known.get(text("uid")) {
                _ if text("uid") == self.deleted => Fate::Blocks,
                Some(Some(above)) => self.fate(above, namespace, depth - 1)?,
                Some(None) => Fate::Gone,
                None => {
                    return Err(Box::new(Owner {
                        uid: text("uid").into(),
                        kind: Gvk::of(reference),
                        namespace: namespace.into(),
                        name: text("name").into(),
                    }));
                }
            };
            fate = fate.max(match of_owner {
                Fate::Stays => return Ok(Fate::Stays),
                Fate::Blocks if reference["blockOwnerDeletion"] != true => Fate::Goes,
                other => other,
            });
        }
        Ok(fate)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// An owner in capitals is not blocked.
    fn object(uid: &str, owners: &[&str]) -> Value {
        let reference = |it: &&str| json!({"uid": it.to_lowercase(), "blockOwnerDeletion": **it == it.to_lowercase()});
        json!({"metadata": {"uid": uid, "ownerReferences": Vec::from_iter(owners.iter().map(reference))}})
    }

    #[test]
    fn only_an_unbroken_chain_of_blocked_owners_waits() {
        let cluster = [
            object("middle", &["top"]),
            object("loose", &["TOP"]),
            object("other", &[]),
            object("circle", &["circle"]),
        ];
        for (owners, waits) in [
            (&["top"][..], true),
            (&["middle"], true),
            (&["top", "gone"], true),
            (&["top", "loose"], true),
            (&[], false),
            (&["TOP"], false),
            (&["loose"], false),
            (&["top", "other"], false),
            (&["circle"], false),
        ] {
            let mut known = Owners::of(&object("top", &[]));
            let answer = loop {
                match known.wait_for(&object("guarded", owners)) {
                    Ok(answer) => break answer,
                    Err(owner) => {
                        let found = cluster
                            .iter()
                            .find(|it| it["metadata"]["uid"] == *owner.uid);
                        known.learn(*owner, found);
                    }
                }
            };
            assert_eq!(answer, waits, "{owners:?}");
        }
    }
}
