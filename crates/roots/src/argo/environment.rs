//! The variables that Argo CD expands in a source's settings.

use std::sync::LazyLock;

use holdfast_core::Loose;
use holdfast_core::Object as _;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::unknown::{Unknowns, pattern};

pub struct Environment(Vec<(&'static str, String)>);

impl Environment {
    pub fn of(application: &Value, source: &Value, unknowns: &mut Unknowns) -> Self {
        let spec = &application["spec"];
        let known = [
            ("ARGOCD_APP_NAME", application.name()),
            (
                "ARGOCD_APP_NAMESPACE",
                spec["destination"]["namespace"].text(),
            ),
            ("ARGOCD_APP_PROJECT_NAME", spec["project"].text()),
            ("ARGOCD_APP_SOURCE_REPO_URL", source["repoURL"].text()),
            ("ARGOCD_APP_SOURCE_PATH", source["path"].text()),
            (
                "ARGOCD_APP_SOURCE_TARGET_REVISION",
                source["targetRevision"].text(),
            ),
        ];
        let unknown = [
            "ARGOCD_APP_REVISION",
            "ARGOCD_APP_REVISION_SHORT",
            "ARGOCD_APP_REVISION_SHORT_8",
        ];
        let unknown = unknown.map(|name| (name, unknowns.stand_in(&format!("${{{name}}}"))));
        Self(
            known
                .map(|(name, it)| (name, it.into()))
                .into_iter()
                .chain(unknown)
                .collect(),
        )
    }

    /// Any other variable is empty, and `$$` is `$`.
    pub fn expand(&self, text: &str) -> String {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\$(\$|[A-Za-z0-9_]+|\{[^}]*\})"));
        let value = |found: &Captures| match found[1].trim_matches(['{', '}']) {
            "$" => "$",
            name => (self.0.iter().find(|it| it.0 == name)).map_or("", |it| &it.1),
        };
        VARIABLE.replace_all(text, value).into()
    }
}
