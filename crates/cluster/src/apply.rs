//! Making a live object equal to a wanted one.
//!
//! Server-side apply would keep a selector or match condition that someone else added, so the
//! content is compared whole and replaced.

use serde_json::{Map, Value, json};

use super::{Api, Error, Owner};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Created,
    Updated,
    Unchanged,
}

impl Outcome {
    /// The server leaves the version alone when a write changes nothing.
    pub fn between(before: Option<&Value>, after: &Value) -> Self {
        let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
        match before {
            None => Self::Created,
            Some(before) if version(before) == version(after) => Self::Unchanged,
            Some(_) => Self::Updated,
        }
    }
}

/// Creates `wanted` or replaces `live` by it, on condition that `live` is still what is stored.
/// Returns the stored object too.
pub async fn ensure(
    api: &Api,
    owner: &Owner,
    wanted: &Value,
    live: Option<&Value>,
) -> Result<(Outcome, Value), Error> {
    let stored = match live {
        None => api.create(wanted).await?,
        Some(live) if holds(live, wanted) => live.clone(),
        Some(live) => {
            owner.claim(live)?;
            // Other tools' labels, annotations and finalizers stay.
            let mut replacement = json!({"metadata": live["metadata"]});
            json_patch::merge(&mut replacement, wanted);
            api.replace(&replacement).await?
        }
    };
    Ok((Outcome::between(live, &stored), stored))
}

/// Whether `live` is `wanted` but for the server's defaults and other tools' metadata.
pub fn holds(live: &Value, wanted: &Value) -> bool {
    let has_all = |part: &str| {
        let mut entries = wanted["metadata"][part].as_object().into_iter().flatten();
        entries.all(|(key, value)| live["metadata"][part][key] == *value)
    };
    has_all("labels") && has_all("annotations") && content(live) == content(wanted)
}

fn content(object: &Value) -> Map<String, Value> {
    let fields = object.as_object().into_iter().flatten();
    essentials(fields.filter(|(key, _)| !matches!(key.as_str(), "metadata" | "status")))
}

fn essentials<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> Map<String, Value> {
    fields
        .map(|(key, value)| match key.as_str() {
            // These hold the user's own keys, in which nothing is a default.
            "matchLabels" | "data" => (key.clone(), value.clone()),
            _ => (key.clone(), without_defaults(value)),
        })
        .filter(|(key, value)| !is_default(key, value))
        .collect()
}

fn without_defaults(value: &Value) -> Value {
    match value {
        Value::Object(fields) => essentials(fields.iter()).into(),
        Value::Array(items) => items.iter().map(without_defaults).collect(),
        other => other.clone(),
    }
}

/// A default that this misses costs a write that changes nothing, never a missed repair.
fn is_default(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::String(text) => matches!(
            (key, text.as_str()),
            (_, "")
                | ("failurePolicy", "Fail")
                | ("matchPolicy", "Equivalent")
                | ("reinvocationPolicy", "Never")
                | ("scope", "*")
        ),
        Value::Number(number) => matches!(
            (key, number.as_u64()),
            ("timeoutSeconds", Some(10)) | ("port", Some(443))
        ),
        Value::Bool(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wanted() -> Value {
        json!({"metadata": {"name": "a", "labels": {"ours": "yes"}},
               "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": [""]}]}}})
    }

    fn live_with(change: Value) -> Value {
        let mut live = wanted();
        json_patch::merge(&mut live, &change);
        live
    }

    #[test]
    fn defaults_status_and_other_tools_labels_are_no_drift() {
        let live = live_with(json!({
            "metadata": {"uid": "1", "labels": {"theirs": "too"}},
            "status": {"observedGeneration": 1},
            "spec": {"failurePolicy": "Fail", "matchConstraints": {
                "matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {},
                "resourceRules": [{"apiGroups": [""], "scope": "*"}]}}}));
        assert!(holds(&live, &wanted()));
    }

    #[test]
    fn anything_added_changed_or_removed_is_drift() {
        let selecting = |labels| json!({"spec": {"matchConstraints": {"objectSelector": {"matchLabels": labels}}}});
        for change in [
            json!({"spec": {"failurePolicy": "Ignore"}}),
            json!({"spec": {"matchConditions": [{"name": "never", "expression": "false"}]}}),
            json!({"spec": {"matchConstraints": {"resourceRules": [{"apiGroups": []}]}}}),
            json!({"metadata": {"labels": {"ours": null}}}),
            selecting(json!({"blank": ""})),
            selecting(json!({"failurePolicy": "Fail"})),
        ] {
            assert!(!holds(&live_with(change.clone()), &wanted()), "{change}");
        }
    }
}
