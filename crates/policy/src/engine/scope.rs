//! Whether a policy applies to a request.

use holdfast_cel as cel;
use holdfast_core::Object;
use holdfast_facts::{FactSource, Facts};
use serde_json::Value;

use super::context::Context;
use crate::{FieldPolicy, SPARED_NAMESPACES};

impl FieldPolicy {
    pub(crate) fn is_on_namespaces(&self) -> bool {
        self.target.group.is_empty() && self.target.resource == "namespaces"
    }

    /// To a server, a `namespaceSelector` on a Namespace reads only the new labels, so one write
    /// could opt out and change a field. As an `objectSelector` it reads the old ones too.
    pub(crate) fn settle_selectors(&mut self) {
        if self.is_on_namespaces() {
            let moved = std::mem::take(&mut self.target.namespace_selector);
            self.target.object_selector.narrow(&moved);
        }
    }

    pub(crate) fn selects_labels(&self, object: &Value) -> bool {
        let selector = &self.target.object_selector;
        match self.is_on_namespaces() {
            true => selector.selects_namespace(object.name(), Some(object)) == Some(true),
            false => selector.matches(object.labels()),
        }
    }

    /// `None` if that hangs on a Namespace that is not known.
    pub(crate) fn selects_namespace(&self, name: &str, facts: &Facts) -> Option<bool> {
        let selector = &self.target.namespace_selector;
        if SPARED_NAMESPACES.contains(&name) && self.is_built_in() && !self.check_only {
            return Some(false);
        }
        if selector.is_empty() || name.is_empty() {
            return Some(true);
        }
        let known = facts.get(&FactSource::namespaces());
        selector.selects_namespace(name, known.and_then(|it| it.get("", name)))
    }
}

impl Context<'_> {
    /// The old object counts too, so that one write can't both opt out and change a field.
    pub(super) fn selects_object(&self) -> bool {
        let Self {
            policy, request, ..
        } = self;
        policy.lists_version(&request.kind.version)
            && (request.object.iter().chain(&request.old_object)).any(|it| self.selects(it))
    }

    pub(super) fn selects(&self, object: &Value) -> bool {
        self.policy.selects_labels(object)
            && self.policy.condition.as_ref().is_none_or(|condition| {
                let object = cel::Value::json(object);
                let met = condition
                    .program
                    .eval(&[object.clone(), object], &self.budgets[0]);
                // A condition that fails must not become a way out.
                met.ok().and_then(|met| met.as_bool()) != Some(false)
            })
    }

    pub fn is_namespace(&self) -> bool {
        self.policy.is_on_namespaces()
    }

    pub(super) fn namespace_name(&self) -> &str {
        if self.is_namespace() {
            &self.request.name
        } else {
            &self.request.namespace
        }
    }

    pub(super) fn selects_namespace(&self) -> Option<bool> {
        self.policy
            .selects_namespace(self.namespace_name(), self.facts)
    }
}
