//! Objects to YAML.

use serde_json::Value;

use super::{json, parse_value};
use crate::object::same;

/// The objects as `---`-separated documents that kubectl reads back unchanged.
pub fn to_yaml(objects: &[Value]) -> String {
    let documents: Vec<String> = objects.iter().map(document).collect();
    documents.join("---\n")
}

fn document(object: &Value) -> String {
    // Folding long lines would make CEL hard to read and to search.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    match serde_saphyr::to_string_with_options(object, options) {
        Ok(yaml) if parse_value(&yaml).is_ok_and(|read| same(&read, object)) => yaml,
        // go-yaml takes some texts for numbers that no other parser does. JSON quotes them all.
        _ => {
            let json = json::as_yaml(format!("{object:#}").into());
            format!("# Written as JSON, because plain YAML would alter a value.\n{json}\n")
        }
    }
}
