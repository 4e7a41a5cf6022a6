//! FieldPolicy keys that the API server, or another key, robs of their effect.

use holdfast_core::{Decision, FieldPath, Gvk, Pattern, Request};
use serde_json::{Value, json};

use crate::format::Deletion;
use crate::wording::ALLOW_DELETE;
use crate::{FieldPolicy, PolicySet, Unset};

/// `version` is one that the policy judges.
pub(super) fn flaws(
    set: &PolicySet,
    policy: &FieldPolicy,
    version: &str,
) -> Vec<(FieldPath, String)> {
    let kind = Gvk {
        version: version.into(),
        ..policy.any_kind()
    };
    let mut flaws = Vec::new();
    for entry in &policy.entries {
        let written = &policy.document.value["spec"]["fields"][entry.index];
        let at = |key| {
            FieldPath::of_fields(&["spec", "fields"])
                .index(entry.index)
                .field(key)
        };
        let is_asked = |key: &str| written.get(key).is_some_and(|it| *it != false);
        let filled = (is_asked("default") || is_asked("required"))
            .then(|| filled_in(set, &kind, &entry.path))
            .flatten();
        let filled =
            filled.filter(|it| crate::engine::normal::present(Some(it), entry.unset).is_some());
        if let Some(value) = filled
            .as_ref()
            .filter(|_| is_asked("default") && entry.when.is_none())
        {
            let cause = format!("is not used where the API server fills in {value} first");
            flaws.push((at("default"), cause));
        }
        if is_asked("required") && entry.unset == Unset::Null && filled == Some(json!({})) {
            let cause = "is met by the {} that the API server fills in; add `unset: Zero`";
            flaws.push((at("required"), cause.into()));
        }
        let release = ["metadata", "annotations", ALLOW_DELETE];
        let mut rules = policy
            .rules
            .iter()
            .filter(|it| it.entry.index == entry.index);
        if written["change"] == "Never"
            && policy.deletion_guard == Some(Deletion::Guarded)
            && policy.exempt.is_empty()
            && entry.when.is_none()
            && entry.path.item_levels() == 0
            && rules.all(|it| it.is_reached_at(&release))
        {
            let cause = format!(
                "also freezes the annotation {ALLOW_DELETE}, so nothing can be deleted; name it under `except`"
            );
            flaws.push((at("change"), cause));
        }
    }
    flaws
}

/// What the server gives the field of an object that has only the field's parents.
fn filled_in(set: &PolicySet, kind: &Gvk, path: &Pattern) -> Option<Value> {
    let (last, parents) = path.0.split_last()?;
    last.name()?;
    let mut object = (parents.iter().rev()).fold(json!({}), |inner, it| match it.name() {
        Some(name) => json!({name: inner}),
        None => json!([inner]),
    });
    let identity = json!({"apiVersion": kind.api_version(), "kind": kind.kind, "metadata": {}});
    json_patch::merge(&mut object, &identity);
    let mut request = Request {
        kind: kind.clone(),
        object: Some(object),
        ..Request::default()
    };
    let is_read = set
        .schemas()
        .prepare(&mut request, &mut Decision::default());
    let stored = request.object.filter(|_| {
        is_read
            && parents
                .first()
                .is_some_and(|it| it.name() != Some("metadata"))
    })?;
    Some(path.find(&stored).first()?.1.clone())
}
