//! Label selectors.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The API server gives every Namespace its name as this label.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// A Kubernetes label selector. An empty one matches everything.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Selector {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
}

#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: Option<&Map<String, Value>>) -> bool {
        let label = |key: &str| labels?.get(key)?.as_str();
        self.match_labels
            .iter()
            .all(|(key, value)| label(key) == Some(value))
            && self
                .match_expressions
                .iter()
                .all(|it| it.admits(label(&it.key)))
    }

    /// The labels that it looks at.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let tested = self.match_expressions.iter().map(|it| &it.key);
        self.match_labels.keys().chain(tested).map(String::as_str)
    }

    /// All of it in one spelling, so that selectors can be compared.
    pub fn requirements(&self) -> BTreeSet<Requirement> {
        let labels = self.match_labels.iter();
        let equal = labels.map(|(key, value)| Requirement::new(key, Operator::In, [value]));
        let tests = self.match_expressions.iter();
        equal
            .chain(tests.map(|it| Requirement::new(&it.key, it.operator, &it.values)))
            .collect()
    }

    /// Makes it select only what `other` selects too.
    pub fn narrow(&mut self, other: &Self) {
        self.match_expressions.extend(other.requirements());
    }

    /// `namespace` is the Namespace of that name, if it is known. `None` if the answer hangs on it.
    pub fn selects_namespace(&self, name: &str, namespace: Option<&Value>) -> Option<bool> {
        let label = |key: &str| match key {
            NAME_LABEL => Some(Some(name)),
            _ => namespace.map(|it| it["metadata"]["labels"][key].as_str()),
        };
        let labels = self.match_labels.iter();
        let equal = labels.map(|(key, value)| Some(label(key)? == Some(value)));
        let tests = self.match_expressions.iter();
        let mut selected = Some(true);
        for holds in equal.chain(tests.map(|it| Some(it.admits(label(&it.key)?)))) {
            match holds {
                Some(true) => {}
                Some(false) => return Some(false),
                None => selected = None,
            }
        }
        selected
    }

    /// Why the API server would refuse this selector, if it would.
    pub fn fault(&self) -> Option<String> {
        self.match_expressions.iter().find_map(
            |Requirement {
                 key,
                 operator,
                 values,
             }| {
                match (
                    matches!(operator, Operator::In | Operator::NotIn),
                    values.is_empty(),
                ) {
                    (true, true) => Some(format!("{operator:?} on {key:?} needs values")),
                    (false, false) => Some(format!("{operator:?} on {key:?} takes no values")),
                    _ => None,
                }
            },
        )
    }
}

impl FromIterator<Requirement> for Selector {
    fn from_iter<I: IntoIterator<Item = Requirement>>(requirements: I) -> Self {
        let mut selector = Self::default();
        for it in requirements {
            match (it.operator, it.values.as_slice()) {
                (Operator::In, [only]) if !selector.match_labels.contains_key(&it.key) => {
                    selector.match_labels.insert(it.key, only.clone());
                }
                _ => selector.match_expressions.push(it),
            }
        }
        selector
    }
}

/// As kubectl's `--selector`, without `<` and `>`.
impl FromStr for Selector {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut is_in_set = false;
        let parts = text.split(|it| {
            is_in_set = it == '(' || is_in_set && it != ')';
            it == ',' && !is_in_set
        });
        let parts = parts.map(str::trim).filter(|it| !it.is_empty());
        parts.map(|it| Requirement::parse(it).ok_or(())).collect()
    }
}

impl Requirement {
    fn parse(text: &str) -> Option<Self> {
        use Operator::{DoesNotExist, Exists, In, NotIn};
        let signs = [
            ("!=", NotIn),
            ("==", In),
            ("=", In),
            (" notin", NotIn),
            (" in", In),
        ];
        let found = signs
            .into_iter()
            .find_map(|(sign, it)| Some((text.split_once(sign)?, it)));
        let (key, operator, values) = match (found, text.strip_prefix('!')) {
            (Some(((key, values), operator)), _) => {
                let values = values.trim_matches([' ', '(', ')']).split(',');
                (key, operator, values.map(str::trim).collect())
            }
            (None, Some(key)) => (key, DoesNotExist, Vec::new()),
            (None, None) => (text, Exists, Vec::new()),
        };
        let key = key.trim();
        (!key.contains([' ', '<', '>'])).then(|| Self::new(key, operator, values))
    }

    pub fn new(
        key: &str,
        operator: Operator,
        values: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let values: BTreeSet<String> = values.into_iter().map(|it| it.as_ref().into()).collect();
        Self {
            key: key.into(),
            operator,
            values: values.into_iter().collect(),
        }
    }

    /// Whether `wider` admits every label that this one does.
    pub fn implies(&self, wider: &Self) -> bool {
        let is_within = |a: &Self, b: &Self| a.values.iter().all(|it| b.values.contains(it));
        self.key == wider.key
            && match (self.operator, wider.operator) {
                (Operator::In, _) => self.values.iter().all(|it| wider.admits(Some(it))),
                (Operator::DoesNotExist, _) => wider.admits(None),
                (Operator::NotIn, Operator::NotIn) => is_within(wider, self),
                (own, other) => own == other,
            }
    }

    fn admits(&self, label: Option<&str>) -> bool {
        let listed = label.is_some_and(|label| self.values.iter().any(|value| value == label));
        match self.operator {
            Operator::In => listed,
            Operator::NotIn => !listed,
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
        }
    }
}

/// The form that a `labelSelector` query parameter takes.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self
            .match_labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        let expressions = self.match_expressions.iter().map(
            |Requirement {
                 key,
                 operator,
                 values,
             }| match operator {
                Operator::In => format!("{key} in ({})", values.join(",")),
                Operator::NotIn => format!("{key} notin ({})", values.join(",")),
                Operator::Exists => key.clone(),
                Operator::DoesNotExist => format!("!{key}"),
            },
        );
        f.write_str(&labels.chain(expressions).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_settles_what_it_can_of_an_unknown_namespace() {
        let labels = json!({"matchLabels": {NAME_LABEL: "shop", "stage": "live"}});
        let selector = Selector::deserialize(labels).unwrap();
        let staged = |stage| json!({"metadata": {"labels": {"stage": stage}}});
        assert_eq!(selector.selects_namespace("blog", None), Some(false));
        assert_eq!(selector.selects_namespace("shop", None), None);
        for (stage, selected) in [("live", true), ("test", false)] {
            let answer = selector.selects_namespace("shop", Some(&staged(stage)));
            assert_eq!(answer, Some(selected));
        }
    }

    #[test]
    fn a_selector_is_read_as_it_is_written() {
        let text = "a=1, b!=2,c in (1, 2),d notin (3),e,!f,g==";
        let selector: Selector = text.parse().unwrap();
        assert_eq!(selector.to_string().parse(), Ok(selector.clone()));
        let selects = |labels: Value| selector.matches(labels.as_object());
        assert!(selects(
            serde_json::json!({"a": "1", "c": "2", "e": "x", "g": ""})
        ));
        assert!(!selects(
            serde_json::json!({"a": "1", "c": "2", "e": "x", "g": "", "d": "3"})
        ));
        assert_eq!("a > 1".parse::<Selector>(), Err(()));
    }
}
