//! Whether a policy applies to a request.

use holdfast_cel as cel;
use holdfast_core::Object;
use holdfast_facts::FactSource;
use serde_json::{Map, Value};

use super::context::Context;
use crate::SPARED_NAMESPACES;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

impl Context<'_> {
    /// The old object counts too, so that one write can't both opt out and change a field.
    pub(super) fn selects_object(&self) -> bool {
        let Self {
            policy, request, ..
        } = self;
        let versions = &policy.target.versions;
        let spared = SPARED_NAMESPACES.contains(&self.namespace_name())
            && policy.is_built_in()
            && !policy.check_only;
        let meets = |object: &Value| {
            policy.target.object_selector.matches(object.labels())
                && policy.condition.as_ref().is_none_or(|condition| {
                    let object = cel::Value::json(object);
                    let met = condition
                        .program
                        .eval(&[object.clone(), object], &self.budgets[0]);
                    // A condition that fails must not become a way out.
                    met.ok().and_then(|met| met.as_bool()) != Some(false)
                })
        };
        !spared
            && (versions.is_empty() || versions.contains(&request.kind.version))
            && request.object.iter().chain(&request.old_object).any(meets)
    }

    pub fn is_namespace(&self) -> bool {
        self.request.kind.group.is_empty() && self.request.resource == "namespaces"
    }

    pub(super) fn namespace_name(&self) -> &str {
        if self.is_namespace() {
            &self.request.name
        } else {
            &self.request.namespace
        }
    }

    pub(super) fn selects_namespace(&self) -> Option<bool> {
        let (selector, name) = (
            &self.policy.target.namespace_selector,
            self.namespace_name(),
        );
        if selector.is_empty() || name.is_empty() {
            return Some(true);
        }
        let written = self
            .request
            .object
            .as_ref()
            .or(self.request.old_object.as_ref())
            .filter(|_| self.is_namespace());
        let namespace =
            written.or_else(|| self.facts.get(&FactSource::namespaces())?.get("", name));
        let mut keys = selector
            .match_labels
            .keys()
            .chain(selector.match_expressions.iter().map(|it| &it.key));
        if namespace.is_none() && keys.any(|key| key != NAME_LABEL) {
            return None;
        }
        let mut labels: Map<_, _> = namespace
            .and_then(Object::labels)
            .cloned()
            .unwrap_or_default();
        labels.insert(NAME_LABEL.into(), name.into());
        Some(selector.matches(Some(&labels)))
    }
}
