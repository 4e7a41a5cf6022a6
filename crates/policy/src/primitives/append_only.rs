//! `change: AppendOnly`.

use std::collections::HashSet;

use holdfast_core::Loose;
use serde_json::Value;

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::render::normal::{canonical, holds_unset};
use crate::render::rule::FieldInCel;
use crate::render::syntax::{bind, bind_sides, text_of};
use crate::render::variables::Variables;

/// What the server charges for an item, in the three searches together.
const ITEM_COST: u64 = 170;

/// Up to this length, comparing every two items is quick.
const SHORT: usize = 300;

pub struct AppendOnly;

impl Primitive for AppendOnly {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field
            .update()
            .is_some_and(|(old, new)| match (&*old, &*new) {
                (Value::Null, _) => false,
                (Value::Object(old), new) => old.iter().any(|(key, it)| new.get(key) != Some(it)),
                (Value::Array(old), new) => {
                    let kept: HashSet<&Value> = new.items().iter().collect();
                    old.iter().any(|item| !kept.contains(item))
                }
                _ => true,
            }))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        let (allowance, most) = (field.allowance, field.allowance / ITEM_COST);
        let of_list = format!(
            "size(was) > {SHORT} && ({} || {} || {}) || was.all(i, x, i < size(now) && now[i] == x || x in now)",
            extended(allowance),
            shifted(),
            indexed()
        );
        let kept = format!(
            "size(was) > {most} || (type(was) == map ? was.all(k, x, k in now && now[k] == x) : {of_list})\n|| {}",
            kept_but_for_unset_fields(field)
        );
        format!(
            "was != null && was != now && !((type(was) == map || type(was) == list) && (size(was) == 0 || type(was) == type(now) && ({kept})))"
        )
    }

    fn message(&self, name: &str) -> String {
        format!("{name} must keep every earlier item")
    }

    fn forbids_removal(&self) -> bool {
        true
    }

    fn walks_value(&self) -> bool {
        true
    }
}

/// Items were added at one end. Comparing texts needs no loop, each step of which the server takes
/// longer over than the last. The text of a fraction is rounded, so it proves nothing.
fn extended(allowance: u64) -> String {
    let test = format!(
        r#"size(b) < {} && (b.startsWith(a.substring(0, size(a) - 1) + ", ") || b.endsWith(", " + a.substring(1))) && !a.matches("[.][0-9]{{6}}")"#,
        allowance / 4
    );
    bind_sides(
        ["a", "b"],
        &format!("[{}, {}]", text_of("was"), text_of("now")),
        &test,
    )
}

/// Items were added in one place.
fn shifted() -> String {
    let test = "added >= 0 && was.all(i, x, now[i] == x || now[i + added] == x)";
    bind("added", "size(now) - size(was)", test)
}

/// Any order. It fails if two items are equal, and `||` then goes on to the plain search.
fn indexed() -> String {
    let text = text_of("[x]");
    let test = format!("was.all(x, now[index[?{text}].orValue(0)] == x)");
    let found = bind(
        "index",
        &format!("now.transformMapEntry(i, x, {{{text}: i}})"),
        &test,
    );
    format!("size(now) > 0 && size(now) <= 2 * size(was) && {found}")
}

/// The normal forms may still hold fields that count as absent.
fn kept_but_for_unset_fields(field: &FieldInCel<'_>) -> String {
    let unset = field.rule.entry.unset;
    let forms = format!(
        r#"[was, now].map(v, v.transformMap(k, x, {}.join("\n")))"#,
        canonical("x", unset)
    );
    let kept = "type(was) == map ? a.all(k, x, b[?k] == optional.of(x)) : [dyn(b.transformList(k, x, x))].all(kept, a.all(k, x, x in kept))";
    let test = format!(
        "{} && (size(text) > {} || {})",
        holds_unset("text", unset, field.allowance),
        field.allowance / 60,
        bind_sides(["a", "b"], &forms, kept)
    );
    bind("text", &text_of("[was, now]"), &test)
}
