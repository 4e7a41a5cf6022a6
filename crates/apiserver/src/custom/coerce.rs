//! Pruning and defaulting.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::node::{Additional, Node};
use crate::builtin::decode_metadata;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

/// Knows no field, so everything under it is pruned.
static UNDESCRIBED: LazyLock<Node> = LazyLock::new(Node::default);

/// What becomes of nulls that are neither allowed nor about to be defaulted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    Go,
    /// Under server-side apply, so that validation refuses those that break a type.
    Stay,
}

/// Drops and reports unknown fields.
pub fn prune(
    node: &Node,
    nulls: Nulls,
    value: &mut Value,
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    prune_value(node, nulls, false, value, place, faults);
}

fn prune_value(
    node: &Node,
    nulls: Nulls,
    preserved: bool,
    value: &mut Value,
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    let preserved = preserved || node.preserves_unknown;
    match value {
        Value::Object(members) => prune_members(node, nulls, preserved, members, place, faults),
        Value::Array(items) => {
            // A list that preserves unknown fields does so for its items.
            let node = node.items.as_deref().unwrap_or(&UNDESCRIBED);
            for (index, item) in items.iter_mut().enumerate() {
                prune_value(node, nulls, preserved, item, &place.index(index), faults);
            }
        }
        _ => {}
    }
}

fn prune_members(
    node: &Node,
    nulls: Nulls,
    preserved: bool,
    members: &mut Map<String, Value>,
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    members.retain(|name, value| {
        let place = place.field(name);
        let member = node.member(name);
        let goes = |node: &Node| {
            let is_typed = !node.type_name.is_empty() || node.int_or_string;
            !node.nullable && node.default.is_none() && (nulls == Nulls::Go || !is_typed)
        };
        if value.is_null() && member.is_some_and(goes) {
            return false;
        }
        match (name.as_str(), member) {
            ("metadata", _) if node.is_resource => decode_metadata(value, &place, faults),
            ("apiVersion" | "kind", _) if node.is_resource => {
                if !value.is_string() {
                    faults.push(FieldError::new(
                        Reason::WrongType,
                        &place,
                        "must be a string",
                    ));
                }
            }
            (_, Some(member)) => prune_value(member, nulls, false, value, &place, faults),
            _ if matches!(node.additional, Additional::Allowed(_)) => {
                prune_value(&UNDESCRIBED, nulls, false, value, &place, faults);
            }
            _ if preserved => {}
            _ => {
                let known = node.properties.keys().map(String::as_str);
                faults.push(FieldError::unknown_field(place.path(), known));
                return false;
            }
        }
        true
    });
}

/// How many bytes of defaults one object may gain. Defaults inside defaults multiply.
pub const DEFAULT_BYTES: usize = 1 << 20;

/// Fills in defaults. `None` if they are more than [`DEFAULT_BYTES`].
pub fn default(root: &Node, object: &mut Value) -> Option<()> {
    let mut room = DEFAULT_BYTES;
    default_within(root, object, &mut room)
}

fn default_within(node: &Node, value: &mut Value, room: &mut usize) -> Option<()> {
    if value.is_null()
        && !node.nullable
        && let Some(default) = &node.default
    {
        *room = room.checked_sub(node.default_bytes)?;
        value.clone_from(default);
    }
    match value {
        Value::Object(members) => {
            for (name, property) in &node.properties {
                if let Some(default) = &property.default
                    && !members.contains_key(name)
                {
                    *room = room.checked_sub(name.len() + property.default_bytes)?;
                    members.insert(name.clone(), default.clone());
                }
            }
            for (name, member) in members {
                if let Some(node) = node.member(name) {
                    default_within(node, member, room)?;
                }
            }
        }
        Value::Array(items) => {
            if let Some(node) = &node.items {
                items
                    .iter_mut()
                    .try_for_each(|item| default_within(node, item, room))?;
            }
        }
        _ => {}
    }
    Some(())
}
