//! Server-side apply reads the whole manifest by its schema before it merges, so it forgives
//! nothing for being unchanged.

use holdfast_core::Loose;
use serde_json::Value;

use super::layout::{Key, Layout, Style};
use super::merge::repeats;
use crate::builtin::type_in_words;
use crate::custom::Node;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

pub fn faults(layout: Layout, manifest: &Value) -> Vec<FieldError> {
    let mut faults = Vec::new();
    visit(layout, manifest, &Place::Root, &mut faults);
    faults
}

fn visit(layout: Layout, value: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    match layout {
        Layout::Unknown => return,
        // Decoding finds a built-in kind's wrong types.
        Layout::BuiltIn(..) => {}
        Layout::Custom(node) => {
            if let Some(fault) = wrong_type(node, value, place) {
                return faults.push(fault);
            }
        }
    }
    for (name, member) in value.entries() {
        visit(layout.member(name), member, &place.field(name), faults);
    }
    if let Some(key) = layout.key(Style::ServerSide) {
        let needs_key = matches!(layout, Layout::Custom(_));
        check_keys(key, needs_key, value.items(), place, faults);
    }
    for (index, item) in value.items().iter().enumerate() {
        visit(layout.item(), item, &place.index(index), faults);
    }
}

fn wrong_type(node: &Node, value: &Value, place: &Place) -> Option<FieldError> {
    let (fits, expected) = match node.type_name.as_str() {
        _ if value.is_null() || node.int_or_string => return None,
        "array" => (value.is_array(), "list"),
        "boolean" => (value.is_boolean(), "boolean"),
        "integer" | "number" => (value.is_number(), "numeric (int or float)"),
        "object" => (value.is_object(), "map"),
        "string" => (value.is_string(), "string"),
        _ => return None,
    };
    (!fits).then(|| {
        let detail = format!("expected {expected}, got {}", type_in_words(value));
        let wants_quotes = expected == "string" && (value.is_number() || value.is_boolean());
        FieldError::new(Reason::WrongType, place, detail)
            .hint(wants_quotes.then(|| "put it in quotes".into()))
    })
}

fn check_keys(
    key: Key,
    needs_key: bool,
    items: &[Value],
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    if items.len() < 2 && !needs_key {
        return;
    }
    for (index, (item, first)) in items.iter().zip(repeats(key, items)).enumerate() {
        let parts = || key.of(item);
        let detail = if needs_key && !key.fields.is_empty() && parts().iter().all(|it| it.is_null())
        {
            let names = Vec::from_iter(key.fields.iter().map(|name| format!("{name:?}"))).join(" ");
            format!("associative list with keys has an element that omits all key fields [{names}]")
        } else if first.is_some() {
            let names = key.fields.iter().map(String::as_str).chain([""]);
            let parts = names
                .zip(parts())
                .map(|(name, part)| format!("{name}={part}"));
            format!(
                "duplicate entries for key [{}]",
                Vec::from_iter(parts).join(",")
            )
        } else {
            continue;
        };
        let hint = "server-side apply needs a key of its own for each item";
        faults.push(
            FieldError::new(Reason::Malformed, &place.index(index), detail).hint(Some(hint.into())),
        );
    }
}
