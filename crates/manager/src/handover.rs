//! What must stay in force because the VAP that would replace it could not be synced.

use std::collections::HashSet;

use holdfast_cluster::{holds, kinds};
use holdfast_core::Object;
use holdfast_policy::engine::Share;
use serde_json::{Value, json};

use super::plan::policy_of;

/// The wanted VAPs that the cluster does not hold, or not with all their bindings.
pub struct Shortfall(Vec<Value>);

impl Shortfall {
    pub fn of<'a>(policies: impl Iterator<Item = &'a Value>) -> Self {
        Self(policies.cloned().collect())
    }

    /// Whether the `registered` webhooks still judge everything, and so stand in for those VAPs.
    pub fn rests_on_webhook(&self, registered: &[&Value]) -> bool {
        let webhooks = registered.iter().filter_map(|it| it["webhooks"].as_array());
        let mut routes = webhooks.flatten().filter_map(|it| {
            let config = &it["clientConfig"];
            config["service"]["path"]
                .as_str()
                .or(config["url"].as_str())
        });
        !self.0.is_empty() && routes.any(|it| it.ends_with(Share::Everything.path()))
    }

    /// Takes out of `surplus` their earlier bindings, and the same rules under an earlier name.
    /// All else may go, or one bad policy would hold back every removal.
    pub fn spare_forerunners(&self, surplus: &mut Vec<&Value>) {
        let is_renamed = |live: &&Value| {
            live.kind() == kinds::POLICY.name
                && self
                    .0
                    .iter()
                    .any(|it| holds(&rules_of(live), &rules_of(it)))
        };
        let kept = surplus.iter().copied().filter(is_renamed).chain(&self.0);
        let kept: HashSet<_> = kept.map(Object::name).collect();
        surplus.retain(|it| match it.kind() {
            kind if kind == kinds::POLICY.name => !kept.contains(it.name()),
            _ => !kept.contains(policy_of(it)),
        });
    }
}

/// Without the messages, which may name the policy.
fn rules_of(policy: &Value) -> Value {
    let spec = &policy["spec"];
    let validations = spec["validations"].as_array().into_iter().flatten();
    let expressions: Vec<_> = validations.map(|it| &it["expression"]).collect();
    json!({"match": spec["matchConstraints"], "variables": spec["variables"], "validations": expressions})
}
