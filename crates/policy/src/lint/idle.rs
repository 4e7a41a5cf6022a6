//! FieldPolicy rules that can't fail, whatever the kind's schema.

use holdfast_core::{FieldPath, Pattern, Segment};

use super::kinds::{items, text};
use crate::FieldPolicy;

pub(super) fn flaws(policy: &FieldPolicy) -> impl Iterator<Item = (FieldPath, String)> {
    let is_secret = policy.target.group.is_empty() && policy.target.kind == "Secret";
    let fields = items(&policy.document.value["spec"]["fields"]);
    fields.iter().enumerate().filter_map(move |(index, field)| {
        let path: Pattern = text(&field["path"]).parse().ok()?;
        let cause = match path.0.split_last()? {
            _ if is_secret && path.leading_names().next() == Some("stringData") => {
                "can never match: the server folds stringData into data before any rule runs".into()
            }
            (Segment::KeyedItems(_), list) if field["change"] == "NoRemoval" => format!(
                "can never fail: only items on both sides are judged; to keep every item, use AppendOnly or a changeRule on {}",
                Pattern(list.into())
            ),
            _ => return None,
        };
        Some((FieldPath::of_fields(&["spec", "fields"]).index(index).field("path"), cause))
    })
}
