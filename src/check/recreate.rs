//! Objects that a GitOps tool would delete and create again, rather than update.

use holdfast_core::{FieldPath, Object, Step, Violation};
use serde_json::Value;

use crate::report::Finding;

const OURS: &str = "holdfast.dev/recreate";
const FLUX: &str = "kustomize.toolkit.fluxcd.io/force";
const ARGO: &str = "argocd.argoproj.io/sync-options";

pub struct Mark {
    key: &'static str,
    /// `labels` or `annotations`.
    map: &'static str,
}

impl Mark {
    pub fn on(object: &Value) -> Option<Self> {
        let find = |map, key, is_set: fn(&str) -> bool| {
            let value = object["metadata"][map][key].as_str()?;
            is_set(value).then_some(Self { key, map })
        };
        let replaces_by_force = |options: &str| {
            let has = |option| options.split(',').any(|it| it.trim() == option);
            has("Replace=true") && has("Force=true")
        };
        let is_enabled = |value: &str| value.eq_ignore_ascii_case("enabled");
        find("annotations", OURS, |value| value == "true")
            .or_else(|| find("annotations", ARGO, replaces_by_force))
            .or_else(|| find("annotations", FLUX, is_enabled))
            .or_else(|| find("labels", FLUX, is_enabled))
    }

    /// Flux tries the update first, and recreates only if that is refused.
    pub fn is_last_resort(&self) -> bool {
        self.key == FLUX
    }

    pub fn warning(&self, object: &Value, is_certain: bool) -> Violation {
        let field = FieldPath::of_fields(&["metadata", self.map]).with(Step::Key(self.key.into()));
        let condition = if is_certain {
            ""
        } else {
            " if the cluster refuses the update"
        };
        let message = format!(
            "this {} will be destroyed and recreated{condition}, so it is judged as a DELETE and a CREATE",
            object.kind()
        );
        Finding::own(Some(field), message)
    }
}
