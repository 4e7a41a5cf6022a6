//! Keeping secret values out of a printed patch.

use holdfast_core::{FieldPath, Step};
use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, Patch, PatchOperation, ReplaceOperation};
use serde_json::Value;

/// The secret fields of one object, in order, so that a patch is searched in logarithmic steps.
pub struct Secrets(Vec<Vec<String>>);

impl Secrets {
    pub fn new(paths: impl IntoIterator<Item = FieldPath>) -> Self {
        let token = |step| match step {
            Step::Field(name) | Step::Key(name) => name,
            Step::Index(index) => index.to_string(),
        };
        let tokens = |path: FieldPath| path.0.into_iter().map(token).collect();
        let mut paths: Vec<Vec<String>> = paths.into_iter().map(tokens).collect();
        paths.sort();
        Self(paths)
    }

    /// Leaves the secret fields as they were given. A placeholder would corrupt whoever applied it.
    pub fn keep_out_of(&self, patch: &mut Patch) {
        patch.0.retain_mut(|operation| {
            let path = tokens(operation.path());
            if (0..=path.len()).any(|end| {
                self.0
                    .binary_search_by(|it| it[..].cmp(&path[..end]))
                    .is_ok()
            }) {
                return false;
            }
            if let PatchOperation::Add(AddOperation { value, .. })
            | PatchOperation::Replace(ReplaceOperation { value, .. }) = operation
            {
                let later = self.0.iter().skip(self.0.partition_point(|it| *it < path));
                for inner in later.map_while(|it| it.strip_prefix(path.as_slice())) {
                    remove(value, inner);
                }
            }
            true
        });
    }
}

fn tokens(pointer: &Pointer) -> Vec<String> {
    pointer.tokens().map(|it| it.decoded().into()).collect()
}

fn remove(value: &mut Value, path: &[String]) {
    let pointer = |tokens: &[String]| PointerBuf::from_tokens(tokens.iter().map(String::as_str));
    let Some((last, parents)) = path.split_last() else {
        return;
    };
    if let Some(Value::Object(fields)) = value.pointer_mut(pointer(parents).as_str()) {
        fields.remove(last);
    } else if let Some(item) = value.pointer_mut(pointer(path).as_str()) {
        *item = Value::Null;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn operations_at_in_and_above_a_secret_lose_it() {
        let mut patch = serde_json::from_value(json!([
            {"op": "add", "path": "/data/a", "value": "secret"},
            {"op": "remove", "path": "/data"},
            {"op": "add", "path": "/spec", "value": {"a/b": "secret", "keys": ["secret"], "size": 1}},
            {"op": "add", "path": "/type", "value": "Opaque"},
        ]))
        .unwrap();
        let path = FieldPath::of_fields;
        let paths = [
            path(&["data"]),
            path(&["spec", "a/b"]),
            path(&["spec", "keys"]).index(0),
        ];
        Secrets::new(paths).keep_out_of(&mut patch);
        assert_eq!(
            json!(patch),
            json!([
                {"op": "add", "path": "/spec", "value": {"keys": [null], "size": 1}},
                {"op": "add", "path": "/type", "value": "Opaque"},
            ])
        );
    }
}
