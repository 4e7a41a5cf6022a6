//! Entries that would load and guard nothing. Each is a mistake, so it is refused.

use holdfast_core::{Pattern, Segment};

use crate::entry::BadKey;
use crate::format::{Change, FieldSpec, Match};

const METADATA: [&str; 15] = [
    "name",
    "generateName",
    "namespace",
    "selfLink",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "labels",
    "annotations",
    "ownerReferences",
    "finalizers",
    "managedFields",
];

pub fn is_in_metadata(field: &str) -> bool {
    METADATA.contains(&field)
}

pub fn refuse(target: &Match, field: &FieldSpec, path: &Pattern) -> Result<(), BadKey> {
    let pairs =
        field.change.is_some() || field.transitions.is_some() || field.change_rule.is_some();
    let judges = pairs
        || field.required.is_some()
        || field.writers.is_some()
        || field.unique
        || field.rule.is_some();
    let is_secret = target.group.is_empty() && target.kind == "Secret";
    let idle = [
        (
            !field.except.is_empty() && field.change.is_none() && field.writers.is_none(),
            "except",
            "needs `change` or `writers`",
        ),
        (
            field.compare.is_some() && field.change != Some(Change::GrowOnly),
            "compare",
            "needs `change: GrowOnly`",
        ),
        (
            field.always && field.rule.is_none(),
            "always",
            "needs `rule`",
        ),
        (
            field.no_default_warning.is_some() && field.default.is_none(),
            "noDefaultWarning",
            "needs `default`",
        ),
        (
            field.unique && path.item_levels() == 0,
            "unique",
            "needs a path with several values, as in spec.zones[*] or spec.users[*].name",
        ),
        (
            pairs && path.0.contains(&Segment::AllItems),
            "path",
            "[*] can't pair an item with its earlier self; name the list's key, as in [name]",
        ),
        (
            judges && is_secret && path.leading_names().next() == Some("stringData"),
            "path",
            "can never match: the server folds stringData into data before any rule runs",
        ),
    ];
    let found = idle
        .into_iter()
        .find(|(idle, ..)| *idle)
        .map(|(_, key, cause)| (key, cause.into()));
    let found = found
        .or_else(|| Some(("writers", field.writers.as_ref()?.fault()?)))
        .or_else(|| {
            Some((
                "path",
                format!("can never match: {}", metadata_fault(path)?),
            ))
        });
    found.map_or(Ok(()), Err)
}

/// Every kind has the same `metadata`.
fn metadata_fault(path: &Pattern) -> Option<String> {
    let [first, second, below @ ..] = &path.0[..] else {
        return None;
    };
    match (first.name()?, second.name()?, below) {
        ("metadata", field, _) if !is_in_metadata(field) => {
            Some(format!("no object has metadata.{field}"))
        }
        (
            "metadata",
            map @ ("labels" | "annotations"),
            [Segment::KeyedItems(_), ..] | [_, _, ..],
        ) => Some(format!(
            r#"metadata.{map} maps keys to strings; quote the key, as in metadata.{map}["example.com/owner"]"#
        )),
        (
            "metadata",
            "finalizers",
            [
                Segment::KeyedItems(_) | Segment::Field(_) | Segment::Key(_),
                ..,
            ],
        ) => Some("metadata.finalizers is a list of strings".into()),
        _ => None,
    }
}
