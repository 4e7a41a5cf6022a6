//! Which values of an object, and of the objects around it, no report may show.

use holdfast_core::{FieldPath, Gvk, Object, Secrets};
use holdfast_policy::PolicySet;
use holdfast_roots::Root;
use serde_json::Value;

use super::side::Item;

const PUBLIC: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// How much of an object is secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    Nothing,
    /// What a policy marks.
    Fields,
    /// A Secret with a misplaced key or a misspelled kind still holds a secret. So may a document
    /// that lacks its `---`, since it takes the kind of the object that follows.
    Content,
}

impl Secrecy {
    pub fn of(set: &PolicySet, item: &Item, earlier: Option<&Item>) -> Self {
        let is_mixed = |item: &Item| item.document.lacks_a_separator();
        if is_secret(&item.kind.kind) || is_mixed(item) || earlier.is_some_and(is_mixed) {
            Self::Content
        } else if set.has_secrets(&item.kind.group, &item.resource) {
            Self::Fields
        } else {
            Self::Nothing
        }
    }

    /// Takes in one version of the object.
    pub fn collect(self, set: &PolicySet, object: &Value, secrets: &mut Secrets) {
        secrets.add(object, set.sensitive_paths(&Gvk::of(object), object));
        if self == Self::Content {
            secrets.add(object, content(object));
        }
    }
}

fn is_secret(kind: &str) -> bool {
    kind.eq_ignore_ascii_case("Secret") || kind.eq_ignore_ascii_case("Secrets")
}

fn content(object: &Value) -> impl Iterator<Item = FieldPath> {
    let keys = object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key.as_str());
    keys.filter(|key| !PUBLIC.contains(key))
        .map(|key| FieldPath::of_fields(&[key]))
}

/// For an object that a cluster holds, and so is well formed.
pub fn of_stored(set: &PolicySet, object: &Value) -> Secrets {
    let mut secrets = Secrets::default();
    Secrecy::Fields.collect(set, object, &mut secrets);
    secrets
}

/// Flux copies a Secret's data into other objects, as variables and as a chart's values.
pub fn of_roots(sides: [&[Root]; 2]) -> Secrets {
    let mut secrets = Secrets::default();
    let given = sides.into_iter().flatten().flat_map(|root| &root.secrets);
    given.for_each(|it| secrets.add_value(it));
    let objects = sides
        .into_iter()
        .flatten()
        .flat_map(|root| root.objects.iter().flatten());
    for object in objects
        .map(|it| &it.document.value)
        .filter(|it| is_secret(it.kind()))
    {
        secrets.add_value(&object["data"]);
        secrets.add_value(&object["stringData"]);
    }
    secrets
}
