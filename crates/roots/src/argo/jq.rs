//! The fields that one of `jqPathExpressions` names.

use std::sync::LazyLock;

use holdfast_core::{FieldPath, Loose};
use regex::Regex;
use serde_json::Value;

use crate::unknown::pattern;
use crate::values::step_to;

static STEP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^[\s|?]*(?:\.(?<name>\w+)|\.?\[?"(?<key>[^"\\]*)"\]?|\.?\[(?<index>\d*)\]"#,
        r#"|select\((?<test>(?:[^()]|\([^()]*\))*)\))"#
    ))
});

/// Follows names, indexes, `[]` and `select`. At anything else it stops, which names too much rather than too little.
pub fn paths(query: &str, root: &Value) -> Vec<FieldPath> {
    let (mut paths, mut rest) = (vec![FieldPath::default()], query);
    while let Some(step) = STEP.captures(rest) {
        rest = &rest[step[0].len()..];
        let text = |name| step.name(name).map(|it| it.as_str());
        let next = |path: FieldPath| {
            let value = path.get(root).unwrap_or(&Value::Null);
            let below = |key: &str| path.clone().with(step_to(&path, key));
            match (text("name").or(text("key")), text("index").map(str::parse)) {
                (Some(key), _) => vec![below(key)],
                (_, Some(Ok(index))) => vec![path.index(index)],
                (_, Some(Err(_))) => {
                    let items = (0..value.items().len()).map(|it| path.clone().index(it));
                    items
                        .chain(value.entries().map(|(key, _)| below(key)))
                        .collect()
                }
                _ => Vec::from_iter(
                    may_pass(text("test").unwrap_or_default(), value).then_some(path),
                ),
            }
        };
        paths = paths.into_iter().flat_map(next).collect();
    }
    paths.retain(|it| !it.0.is_empty());
    paths
}

/// Knows only the usual test, of one field against a text.
fn may_pass(test: &str, value: &Value) -> bool {
    static EQUALS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^\s*\.(\w+)\s*==\s*"([^"\\]*)"\s*$"#));
    (EQUALS.captures(test)).is_none_or(|found| value[&found[1]] == found[2])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_query_names_no_more_than_it_must() {
        let object = json!({"spec": {"list": [{"name": "a"}, {"name": "b"}]}});
        for (query, expected) in [
            (".spec.replicas", "spec.replicas"),
            (".spec.list[]?.kind", "spec.list[0].kind spec.list[1].kind"),
            (
                r#".spec.list[] | select(.name == "b") | .image"#,
                "spec.list[1].image",
            ),
            (
                r#".spec.list[] | select(.name | test("b")).image"#,
                "spec.list[0].image spec.list[1].image",
            ),
            (r#".metadata.labels["a/b"]"#, "metadata.labels[a/b]"),
            (r#".spec.list[1]."a.b""#, "spec.list[1][a.b]"),
            (".spec.list | first", "spec.list"),
            ("..", ""),
        ] {
            let found =
                Vec::from_iter(super::paths(query, &object).iter().map(ToString::to_string));
            assert_eq!(found.join(" "), expected, "{query}");
        }
    }
}
