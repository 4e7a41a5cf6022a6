//! What must stay in force because what may replace it is not.
//!
//! A policy can be renamed and edited at once, so nothing but the resources that they match ties a
//! VAP to its successor.

use std::collections::HashSet;

use holdfast_cluster::kinds;
use holdfast_core::{Loose, Object};
use holdfast_policy::FieldPolicy;
use holdfast_policy::engine::Share;
use serde_json::Value;

use super::plan::policy_of;

/// The VAPs, and the policies in the webhook, that may have taken over from others.
#[derive(Default)]
pub struct Successors<'a> {
    names: HashSet<&'a str>,
    resources: HashSet<(&'a str, &'a str)>,
}

impl<'a> Successors<'a> {
    pub fn of(vaps: impl Iterator<Item = &'a Value>) -> Self {
        let mut successors = Self::default();
        for vap in vaps {
            successors.names.insert(vap.name());
            successors.resources.extend(resources(vap));
        }
        successors
    }

    pub fn add(&mut self, policies: impl Iterator<Item = &'a FieldPolicy>) {
        self.resources
            .extend(policies.map(|it| (it.target.group.as_str(), it.target.resource.as_str())));
    }

    /// Takes their possible forerunners out of `surplus`, with the bindings of both. All else may
    /// go, or one bad policy would hold back every removal.
    pub fn take_forerunners<'b>(&self, surplus: &mut Vec<&'b Value>) -> Vec<&'b Value> {
        let is_vap = |it: &Value| it.kind() == kinds::POLICY.name;
        let agree = |a: &str, b: &str| a == b || a == "*" || b == "*";
        let overlaps = |vap: &Value| {
            resources(vap).any(|old| {
                self.resources
                    .iter()
                    .any(|new| agree(old.0, new.0) && agree(old.1, new.1))
            })
        };
        let forerunners: HashSet<&str> = surplus
            .iter()
            .filter(|it| is_vap(it) && overlaps(it))
            .map(|it| it.name())
            .collect();
        let is_held = |it: &mut &Value| {
            let name = if is_vap(it) { it.name() } else { policy_of(it) };
            forerunners.contains(name) || self.names.contains(name)
        };
        surplus.extract_if(.., is_held).collect()
    }
}

/// Each as its group and plural, without a subresource.
fn resources(vap: &Value) -> impl Iterator<Item = (&str, &str)> {
    let rules = vap["spec"]["matchConstraints"]["resourceRules"]
        .items()
        .iter();
    rules.flat_map(|rule| {
        let plurals = || {
            rule["resources"]
                .texts()
                .filter_map(|it| it.split('/').next())
        };
        rule["apiGroups"]
            .texts()
            .flat_map(move |group| plurals().map(move |it| (group, it)))
    })
}

/// Whether a webhook of the configuration judges everything, and so stands in for VAPs.
pub fn judges_everything(configuration: &Value) -> bool {
    let webhooks = configuration["webhooks"].items().iter();
    let mut routes = webhooks
        .map(|it| &it["clientConfig"])
        .filter_map(|it| it["service"]["path"].as_str().or(it["url"].as_str()));
    routes.any(|it| it.ends_with(Share::Everything.path()))
}
