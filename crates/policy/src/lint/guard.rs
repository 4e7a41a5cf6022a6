//! Tries a write to a made-up object on the loaded policies.

use holdfast_core::{Decision, Gvk, Loose, Operation, Request, Violation};
use holdfast_facts::Facts;
use serde_json::{Value, json};

use crate::PolicySet;
use crate::engine::{self, Share};

pub(super) struct Guard<'a> {
    pub set: &'a PolicySet,
    /// The CRD's `spec`.
    pub crd: &'a Value,
    pub version: &'a str,
    pub through_status: bool,
}

impl Guard<'_> {
    /// Whether the policies have a complaint that they lack if nothing changes.
    pub fn forbids(&self, old: &Value, new: &Value) -> bool {
        let anyway = self.violations(old, old);
        self.violations(old, new)
            .iter()
            .any(|it| !anyway.contains(it))
    }

    fn violations(&self, old: &Value, new: &Value) -> Vec<Violation> {
        let kind = self.crd["names"]["kind"].text();
        let api_version = format!("{}/{}", self.crd["group"].text(), self.version);
        let identity =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "sample"}});
        let named = |content: &Value| {
            let mut object = content.clone();
            json_patch::merge(&mut object, &identity);
            Some(object)
        };
        let request = Request {
            operation: Operation::Update,
            kind: Gvk::new(&api_version, kind),
            resource: self.crd["names"]["plural"].text().into(),
            subresource: if self.through_status { "status" } else { "" }.into(),
            namespace: if self.crd["scope"] == "Namespaced" {
                "default"
            } else {
                ""
            }
            .into(),
            name: "sample".into(),
            object: named(new),
            old_object: named(old),
            ..Request::default()
        };
        let mut decision = Decision::default();
        engine::validate(
            self.set,
            &Facts::default(),
            &request,
            Share::Everything,
            &mut decision,
        );
        decision.violations
    }
}
