//! Catching a misspelled kind, which would otherwise pass as one that no rule covers.

use foldhash::{HashMap, HashMapExt};
use holdfast_apiserver::built_in_kinds;
use holdfast_core::{BUILT_IN_GROUPS, FieldPath, Gvk, Violation};
use holdfast_policy::PolicySet;

use crate::report::Finding;

/// The kinds that policies and CRDs name, by group and by their letters alone.
pub struct KnownKinds<'a>(HashMap<&'a str, HashMap<String, &'a str>>);

impl<'a> KnownKinds<'a> {
    pub fn of(set: &'a PolicySet) -> Self {
        let targets = set.field_policies().iter().map(|it| &it.target);
        let targets = targets.map(|it| (it.group.as_str(), it.kind.as_str()));
        let crds = set.crds().iter().map(|it| &it.value["spec"]);
        let crds = crds.filter_map(|it| it["group"].as_str().zip(it["names"]["kind"].as_str()));
        let mut groups: HashMap<_, HashMap<_, _>> = HashMap::new();
        for (group, kind) in targets.chain(crds) {
            groups.entry(group).or_default().insert(letters(kind), kind);
        }
        Self(groups)
    }

    pub fn misspelling(&self, given: &Gvk) -> Option<Violation> {
        let known = self
            .0
            .get(given.group.as_str())?
            .get(&letters(&given.kind))?;
        (*known != given.kind).then(|| {
            let message = format!("no policy or CRD has this kind; did you mean {known}?");
            Finding::own(Some(FieldPath::of_fields(&["kind"])), message)
        })
    }
}

/// Why no cluster can serve the kind, if that is so.
pub fn impossible(given: &Gvk) -> Option<Violation> {
    odd_character(given).or_else(|| misspelled_group(given))
}

/// A CRD's group has a dot, so `app/v1` can only be meant as a built-in group.
fn misspelled_group(given: &Gvk) -> Option<Violation> {
    if given.group.contains('.') || BUILT_IN_GROUPS.contains(&&*given.group) {
        return None;
    }
    let (meant, _) = built_in_kinds().find(|(it, _)| it.kind == given.kind)?;
    let message = format!(
        "no cluster serves this group; did you mean {}?",
        meant.api_version()
    );
    Some(Finding::own(
        Some(FieldPath::of_fields(&["apiVersion"])),
        message,
    ))
}

/// A full-width letter or a no-break space looks right.
fn odd_character(given: &Gvk) -> Option<Violation> {
    let texts = [
        ("apiVersion", &given.group),
        ("apiVersion", &given.version),
        ("kind", &given.kind),
    ];
    texts.into_iter().find_map(|(field, text)| {
        let odd = text.chars().find(|it| !it.is_ascii_graphic())?;
        let message = format!(
            "no cluster can serve this: it holds the character U+{:04X}",
            u32::from(odd)
        );
        Some(Finding::own(Some(FieldPath::of_fields(&[field])), message))
    })
}

fn letters(kind: &str) -> String {
    let letters = kind.chars().filter(char::is_ascii_alphanumeric);
    letters.map(|it| it.to_ascii_lowercase()).collect()
}
