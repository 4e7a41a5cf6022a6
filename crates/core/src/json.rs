//! Reading Kubernetes objects that are kept as plain JSON, so that no unknown field is lost.

use serde_json::{Map, Number, Value};

/// Reads as Go does: what is absent or of another type is empty.
pub trait Loose {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// The text, unless it is empty.
    fn given(&self) -> Option<&str> {
        Some(self.text()).filter(|it| !it.is_empty())
    }
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Value::as_str)
    }
}

impl Loose for Value {
    #[inline]
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    #[inline]
    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}

/// The fields that every Kubernetes object has. A missing text reads as empty, as in Go.
pub trait Object {
    fn api_version(&self) -> &str;
    fn kind(&self) -> &str;
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn labels(&self) -> Option<&Map<String, Value>>;
    fn annotation(&self, key: &str) -> Option<&str>;
}

impl Object for Value {
    fn api_version(&self) -> &str {
        member(self, "apiVersion").map_or("", Loose::text)
    }

    fn kind(&self) -> &str {
        member(self, "kind").map_or("", Loose::text)
    }

    fn name(&self) -> &str {
        in_metadata(self, "name").map_or("", Loose::text)
    }

    fn namespace(&self) -> &str {
        in_metadata(self, "namespace").map_or("", Loose::text)
    }

    fn labels(&self) -> Option<&Map<String, Value>> {
        in_metadata(self, "labels")?.as_object()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        member(in_metadata(self, "annotations")?, key)?.as_str()
    }
}

fn in_metadata<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    member(member(object, "metadata")?, name)
}

/// As `get`. Most maps are small, and there a key's length rules it out without a look at its text.
pub fn member<'a>(parent: &'a Value, name: &str) -> Option<&'a Value> {
    match parent.as_object()? {
        map if map.len() <= 8 => map.iter().find(|(key, _)| *key == name).map(|it| it.1),
        map => map.get(name),
    }
}

/// Equality as CEL has it: `1` equals `1.0`, key order is nothing and list order counts.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => same_number(a, b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(k, a)| b.get(k).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

fn same_number(a: &Number, b: &Number) -> bool {
    match (a.as_i64(), b.as_i64()) {
        (Some(a), Some(b)) => a == b,
        _ => a.as_f64() == b.as_f64(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn numbers_compare_by_value() {
        assert!(same(&json!({"a": [1]}), &json!({"a": [1.0]})));
        assert!(!same(&json!(i64::MAX), &json!(i64::MAX - 1)));
        assert!(!same(&json!(1), &json!("1")));
    }
}
