//! The files of the policies' ConfigMap, one for each document.

use std::collections::BTreeMap;

use holdfast_cluster::kinds::CRD;
use holdfast_core::Object;
use holdfast_yaml as yaml;
use serde_json::Value;

use super::installation::as_authored;

/// The API server's limit on a ConfigMap.
const MAX_BYTES: usize = 1 << 20;

pub fn gather(documents: impl Iterator<Item = Value>) -> anyhow::Result<BTreeMap<String, String>> {
    let mut by_name = BTreeMap::new();
    for document in documents {
        let mut document = as_authored(&document);
        if document.kind() == CRD.name {
            drop_descriptions(&mut document);
        }
        // Of two CRDs of one name the later wins, as it does when they are loaded.
        by_name.insert(
            (document.kind().to_lowercase(), document.name().to_owned()),
            document,
        );
    }
    let mut files = BTreeMap::<String, String>::new();
    for ((kind, name), document) in by_name {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        // Names that become one in this way share a file.
        let text = files.entry(format!("{kind}-{name:.200}.yaml")).or_default();
        if !text.is_empty() {
            text.push_str("---\n");
        }
        text.push_str(&yaml::to_yaml(&[document]));
    }
    let bytes: usize = files
        .iter()
        .map(|(name, text)| name.len() + text.len())
        .sum();
    anyhow::ensure!(
        bytes <= MAX_BYTES,
        "the policies take {bytes} bytes, and a ConfigMap holds {MAX_BYTES}; install large CRDs by other means"
    );
    Ok(files)
}

/// They are most of a CRD, and no rule reads them.
fn drop_descriptions(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            // A property that is named `description` is an object, and stays.
            fields.retain(|key, value| key != "description" || !value.is_string());
            let schemas = fields
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "default" | "enum"));
            schemas.for_each(|(_, value)| drop_descriptions(value));
        }
        Value::Array(items) => items.iter_mut().for_each(drop_descriptions),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn document(kind: &str, name: &str, spec: Value) -> Value {
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
    }

    fn read_back(files: &BTreeMap<String, String>) -> Vec<Value> {
        let documents = files
            .iter()
            .flat_map(|(name, text)| yaml::read(name, text.as_bytes()).documents);
        documents.map(|it| it.value).collect()
    }

    #[test]
    fn a_crd_loses_its_prose_and_nothing_else() {
        let kept = json!({"default": {"description": "a value"}, "properties": {"description": {"type": "string"}}});
        let given =
            super::super::installation::with(kept.clone(), &json!({"description": "prose"}));
        let files = gather([document(CRD.name, "a", given)].into_iter()).unwrap();
        assert_eq!(read_back(&files), [document(CRD.name, "a", kept)]);
    }

    #[test]
    fn names_that_are_no_keys_lose_no_policy() {
        let given = ["a/b", "a:b"].map(|name| document("FieldPolicy", name, json!({})));
        let files = gather(given.clone().into_iter()).unwrap();
        assert_eq!(Vec::from_iter(files.keys()), ["fieldpolicy-a-b.yaml"]);
        assert_eq!(read_back(&files), given);
    }

    #[test]
    fn too_much_for_a_config_map_is_refused() {
        let large = document("FieldPolicy", "a", "x".repeat(MAX_BYTES).into());
        let error = gather([large].into_iter()).unwrap_err().to_string();
        assert!(error.contains("a ConfigMap holds 1048576"), "{error}");
    }
}
