//! Telling what is left of a policy from the other YAML that a folder holds, such as a chart's values.

use holdfast_yaml as yaml;
use serde_json::Value;

const GROUPS: [&str; 3] = [
    "holdfast.dev/",
    "admissionregistration.k8s.io/",
    "apiextensions.k8s.io/",
];
const KINDS: [&str; 4] = [
    "FieldPolicy",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "CustomResourceDefinition",
];

/// For text in which no document is an object. Only sound YAML with no trace of a policy is none.
pub fn may_be_a_policy(text: &str) -> bool {
    // An indented first line ends the document there, and hides the rest from the parser.
    text.contains("\nspec:")
        || text
            .split("\n---")
            .any(|document| match yaml::parse_value(document) {
                Ok(Value::Null) => false,
                Ok(Value::Object(fields))
                    if fields.contains_key("spec") || fields.keys().all(|it| is_of_a_head(it)) =>
                {
                    true
                }
                Ok(value @ (Value::Object(_) | Value::Array(_))) => names_a_policy(&value),
                Ok(_) | Err(_) => true,
            })
}

fn is_of_a_head(key: &str) -> bool {
    ["apiVersion", "kind", "metadata"]
        .iter()
        .any(|it| key.eq_ignore_ascii_case(it))
}

/// At any depth, since a slip of indentation moves keys.
fn names_a_policy(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(key, value)| match value.as_str() {
            Some(text) => {
                is_of_a_head(key)
                    && (KINDS.contains(&text) || GROUPS.iter().any(|it| text.starts_with(it)))
            }
            None => names_a_policy(value),
        }),
        Value::Array(items) => items.iter().any(names_a_policy),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::load::Sources;

    const POLICY: &str = "# Engines stay.\napiVersion: holdfast.dev/v1alpha1\nkind: FieldPolicy\nmetadata:\n  name: engines\nspec:\n  match: {group: example.com, kind: Database, resource: databases}\n  fields: [{path: spec.engine, change: Never}]";

    /// The number of policies in a folder with this file, or the problems.
    fn load(text: &str) -> Result<usize, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("file.yaml"), text).unwrap();
        let sources = Sources {
            policies: vec![folder.path().into()],
            ..Sources::default()
        };
        let set = sources.load(&[], Vec::new());
        set.map(|it| it.field_policies().len())
            .map_err(|it| it[0].to_string())
    }

    #[test]
    fn a_policy_that_lost_its_head_or_its_tail_is_an_error() {
        assert_eq!(load(POLICY), Ok(1));
        let (head, spec) = (POLICY.find("kind").unwrap(), POLICY.find("spec").unwrap());
        let cut = (0..=spec).map(|end| &POLICY[..end]);
        let beheaded = (head..=spec).map(|start| &POLICY[start..]);
        for text in cut
            .chain(beheaded)
            .chain(["\u{feff}\r\n", "---\n", "\0\0\0"])
        {
            assert!(
                load(text).is_err_and(|it| it.contains("file.yaml")),
                "{text:?}"
            );
        }
    }

    #[test]
    fn other_yaml_is_passed_over() {
        for text in [
            "replicas: 2\nlabels: {holdfast.dev/owner: shop}\n",
            "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
            "a: 1\n---\nb: 2\n",
            "- {op: remove, path: /spec}\n",
            "apiVersion: v1\nkind: List\nitems: []\n",
            "apiVersion: holdfast.dev/v1alpha1\nkind: Config\n",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
        ] {
            assert_eq!(load(text), Ok(0), "{text:?}");
        }
    }
}
