//! How large the server takes a value to be at most: by the schema's limit, or by what fits in a request.

use holdfast_cel::{is_identifier, unescape};
use holdfast_core::{KubeVersion, Loose};

use crate::custom::node::Node;
use crate::custom::rules::implies_identity;
use crate::release::Release;

const REQUEST_BYTES: u64 = 3 * 1024 * 1024;
/// Between a pair of quotes or brackets.
const CONTENT_BYTES: u64 = REQUEST_BYTES - 2;
const BYTES_OF_A_CHARACTER: u64 = 4;

/// Of a rule's `self`, and what lies below it.
pub struct Sizes<'a> {
    root: &'a Node,
    release: &'a Release,
}

impl<'a> Sizes<'a> {
    pub fn new(root: &'a Node, release: &'a Release) -> Self {
        Self { root, release }
    }

    /// How many such values fit in a request, with a comma after each.
    pub fn most_values(&self) -> u64 {
        REQUEST_BYTES / (least_bytes(self.root).unwrap_or(0) + 1)
    }

    pub fn at(&self, mut steps: &[&str]) -> Option<u64> {
        let mut node = self.root;
        loop {
            node = match steps {
                [] => return self.most(node),
                // The server gives a map's keys no length at all.
                ["@keys"] => return node.values().map(|_| 0),
                ["@items" | "@values", ..] => node.items.as_deref().or(node.values())?,
                ["metadata"] if implies_identity(node) => return Some(0),
                ["apiVersion" | "kind"] | ["metadata", "name" | "generateName"]
                    if implies_identity(node) =>
                {
                    return Some(CONTENT_BYTES);
                }
                // A reserved word selects its field, but finds no size.
                [name, ..] => node
                    .properties
                    .get(&*unescape(name))
                    .filter(|_| is_identifier(name))?,
            };
            steps = &steps[1..];
        }
    }

    fn most(&self, node: &Node) -> Option<u64> {
        let by_length = node
            .length
            .max
            .map(|it| it.saturating_mul(BYTES_OF_A_CHARACTER));
        Some(match (node.type_name.as_str(), format(node)) {
            _ if node.int_or_string => by_length
                .filter(|_| self.release.is_at_least(KubeVersion::V1_34))
                .unwrap_or(CONTENT_BYTES),
            ("string", "byte") => node.length.max.unwrap_or(CONTENT_BYTES),
            ("string", "date") => 12,
            ("string", "date-time" | "duration") => 32,
            ("string", _) => {
                let by_enum = node.allowed.iter().map(|it| it.text().len() as u64).max();
                by_length.or(by_enum).unwrap_or(CONTENT_BYTES)
            }
            ("array", _) => {
                let fitting = CONTENT_BYTES / (least_bytes(node.items.as_ref()?)? + 1);
                node.item_count.max.unwrap_or(fitting)
            }
            ("object", _) if let Some(values) = node.values() => {
                let fitting = CONTENT_BYTES / (least_bytes(values)? + r#""k":,"#.len() as u64 + 1);
                node.property_count.max.unwrap_or(fitting)
            }
            ("", _) => return None,
            _ => 0,
        })
    }
}

fn format(node: &Node) -> &str {
    node.format.as_ref().map_or("", |it| &it.name)
}

/// Of the value's shortest JSON. `None` for a value that rules can't see.
fn least_bytes(node: &Node) -> Option<u64> {
    Some(match (node.type_name.as_str(), format(node)) {
        _ if node.int_or_string => 1,
        ("boolean", _) => 4,
        ("integer" | "number", _) => 1,
        ("string", "date") => 12,
        ("string", "date-time") => 21,
        ("string", "duration") => 3,
        ("string", _) => 2,
        ("array", _) => least_bytes(node.items.as_ref()?).map(|_| 2)?,
        ("object", _) if let Some(values) = node.values() => least_bytes(values).map(|_| 2)?,
        ("object", _) => {
            let required = node
                .properties
                .iter()
                .filter(|(name, it)| it.default.is_none() && node.required.contains(name));
            let member = |(name, it): (&String, _)| {
                Some(name.len() as u64 + least_bytes(it)? + r#""":,"#.len() as u64)
            };
            2 + required.filter_map(member).sum::<u64>()
        }
        _ => return None,
    })
}
