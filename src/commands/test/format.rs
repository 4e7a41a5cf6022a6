//! The PolicyTest file format.

use holdfast_core::{FieldPath, Object, Problem};
use holdfast_yaml::Document;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

const API_VERSION: &str = "holdfast.dev/v1alpha1";

type Fields = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    #[serde(rename = "metadata")]
    _metadata: IgnoredAny,
    spec: Suite,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// What each case's `old` and `new` are merge patches on.
    #[serde(default)]
    pub base: Fields,
    #[serde(default)]
    pub facts: Vec<Value>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub old: Option<Fields>,
    pub new: Option<Fields>,
    pub subresource: Option<Subresource>,
    #[serde(default)]
    pub user: User,
    #[serde(default, rename = "dryRun")]
    pub dry_run: bool,
    #[serde(default)]
    pub facts: Vec<Value>,
    pub verdict: Verdict,
    pub message: Option<String>,
    pub field: Option<String>,
    pub warnings: Option<Vec<String>>,
    pub admitted: Option<Fields>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subresource {
    Status,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct User {
    pub username: String,
    pub groups: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Verdict {
    Allowed,
    Denied,
    /// No policy applies, as for an object that a selector leaves out.
    Unmatched,
}

impl Suite {
    pub fn parse(document: &Document) -> Result<Self, Problem> {
        if document.value.api_version() != API_VERSION {
            let message = format!("a PolicyTest's apiVersion must be {API_VERSION}");
            return Err(document.problem(&FieldPath::of_fields(&["apiVersion"]), message));
        }
        let suite = document.parse::<File>()?.spec;
        for (index, case) in suite.cases.iter().enumerate() {
            if let Some(fault) = suite.fault_of(case) {
                return Err(
                    document.problem(&path_of_case(index), format!("{}: {fault}", case.name))
                );
            }
        }
        Ok(suite)
    }

    /// The case's old and new object.
    pub fn objects(&self, case: &Case) -> [Option<Value>; 2] {
        let on_base = |patch: &Fields| {
            let mut object = Value::from(self.base.clone());
            json_patch::merge(&mut object, &patch.clone().into());
            object
        };
        [&case.old, &case.new].map(|patch| patch.as_ref().map(on_base))
    }

    fn fault_of(&self, case: &Case) -> Option<&'static str> {
        let objects = self.objects(case);
        let mut given = objects.iter().flatten();
        let has_message = case.message.as_ref().is_some_and(|it| !it.is_empty());
        if given.clone().count() == 0 {
            Some("a case needs `old`, `new` or both; write {} for the base itself")
        } else if given.any(|it| it.api_version().is_empty() || it.kind().is_empty()) {
            Some("the object needs an apiVersion and a kind, in the case or in spec.base")
        } else if case.subresource.is_some() && objects.iter().any(Option::is_none) {
            Some("a write to a subresource needs both `old` and `new`")
        } else if case.verdict == Verdict::Denied && !has_message {
            Some("Denied needs a `message`, or the case could pass for the wrong reason")
        } else if case.verdict != Verdict::Denied && (has_message || case.field.is_some()) {
            Some("`message` and `field` are for Denied; expect a warning with `warnings`")
        } else {
            None
        }
    }
}

pub fn path_of_case(index: usize) -> FieldPath {
    FieldPath::of_fields(&["spec", "cases"]).index(index)
}
