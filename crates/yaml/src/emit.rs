//! Objects to YAML.

use holdfast_core::same;
use serde_json::Value;

use super::chunk::Chunk;
use super::{json, yaml};

/// The objects as `---`-separated documents that kubectl reads back unchanged.
pub fn to_yaml(objects: &[Value]) -> String {
    let documents: Vec<String> = objects.iter().map(document).collect();
    documents.join("---\n")
}

fn document(object: &Value) -> String {
    // Folding long lines would make CEL hard to read and to search.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    match serde_saphyr::to_string_with_options(object, options) {
        Ok(text) if reads_back(&text, object) => text,
        // go-yaml misreads or refuses a few texts that are fine in YAML 1.2. JSON quotes them all.
        _ => {
            let json = json::as_yaml(format!("{object:#}").into());
            format!("# Written as JSON, because plain YAML would alter a value.\n{json}\n")
        }
    }
}

fn reads_back(text: &str, object: &Value) -> bool {
    yaml::parse(text, &Chunk::whole(text), 0)
        .is_ok_and(|read| read.objection.is_none() && same(&read.value, object))
}
