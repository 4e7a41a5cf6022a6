//! The webhooks that send holdfast every request that a rule needs, and no other.

use std::collections::BTreeMap;

use holdfast_core::{Operation, Selector};
use serde_json::{Value, json};

use super::syntax::{get, quote};
use super::{Enforce, Target, enforced, scope};
use crate::engine::Share;
use crate::{Action, FieldPolicy, PolicySet, Rule, Unset};

const TIMEOUT_SECONDS: u32 = 10;

/// The `webhooks` of the two configurations.
#[derive(Default)]
pub struct Webhooks {
    pub validating: Vec<Value>,
    pub mutating: Vec<Value>,
}

/// `client_config` takes the URL path to call.
pub fn webhooks(
    set: &PolicySet,
    target: &Target,
    client_config: &dyn Fn(&str) -> Value,
) -> Webhooks {
    let share = match target.enforce {
        Enforce::Vap => return Webhooks::default(),
        Enforce::Webhook => Share::Everything,
        Enforce::Both => Share::BesideVaps,
    };
    let judging = enforced(set).map(|policy| {
        let rules = policy
            .rules
            .iter()
            .filter(move |rule| share.takes_rule(rule));
        let operations = policy.operations(
            rules,
            policy.deletion.is_some_and(|action| share.takes(action)),
        );
        (
            policy,
            scope::resource_rules(policy, &operations, policy.judges_status),
        )
    });
    let mut validating: Vec<_> = group(judging, target, &|policy| {
        share == Share::BesideVaps && is_dispensable(policy)
    })
    .iter()
    .enumerate()
    .map(|(n, it)| it.webhook("validate", n, client_config(share.path())))
    .collect();
    if share == Share::Everything {
        validating.extend(for_plain_policies(set, target, client_config(share.path())));
    }

    let defaulting = enforced(set)
        .filter(|policy| !policy.defaults.is_empty())
        .map(|policy| {
            (
                policy,
                scope::resource_rules(
                    policy,
                    &[Operation::Create, Operation::Update],
                    policy.defaults_status(),
                ),
            )
        });
    let mutating = group(defaulting, target, &|_| false)
        .into_iter()
        .enumerate()
        .map(|(n, calls)| {
            let mut webhook = calls.webhook("mutate", n, client_config("/mutate"));
            if let Some(expression) = lacks_a_default(&calls.policies) {
                webhook["matchConditions"] =
                    json!([{"name": "lacks-a-default", "expression": expression}]);
            }
            webhook
        });
    Webhooks {
        validating,
        mutating: mutating.collect(),
    }
}

/// The cluster may need to write built-in kinds, such as Nodes, before the webhook can run again. Where
/// a rendered policy holds every denial, such a write need not wait for it.
fn is_dispensable(policy: &FieldPolicy) -> bool {
    let needs_webhook = |rule: &Rule| rule.entry.action == Action::Deny && rule.reads_facts();
    policy.is_built_in() && !policy.rules.iter().any(needs_webhook)
}

/// The requests that one webhook takes.
#[derive(Default)]
struct Calls<'a> {
    selectors: (Selector, Selector),
    is_optional: bool,
    policies: Vec<&'a FieldPolicy>,
    rules: Vec<Value>,
}

/// A resource has one webhook, so that a write costs one call. It keeps the selectors that all its policies share.
fn group<'a>(
    needs: impl Iterator<Item = (&'a FieldPolicy, Vec<Value>)>,
    target: &Target,
    is_optional: &dyn Fn(&FieldPolicy) -> bool,
) -> Vec<Calls<'a>> {
    let mut by_resource: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (policy, rules) in needs.filter(|(_, rules)| !rules.is_empty()) {
        by_resource
            .entry((&policy.target.group, &policy.target.resource))
            .or_default()
            .push((policy, rules));
    }
    let mut by_selectors: BTreeMap<_, Calls<'_>> = BTreeMap::new();
    for needs in by_resource.into_values() {
        let (policies, rules): (Vec<&FieldPolicy>, Vec<_>) = needs.into_iter().unzip();
        let shared = |of: fn(&FieldPolicy) -> &Selector| {
            let all_agree = policies.iter().all(|policy| of(policy) == of(policies[0]));
            if all_agree {
                of(policies[0]).clone()
            } else {
                Selector::default()
            }
        };
        let namespaces = scope::sparing(
            shared(|policy| &policy.target.namespace_selector),
            policies[0],
            target,
        );
        let selectors = (namespaces, shared(|policy| &policy.target.object_selector));
        let is_optional = policies.iter().all(|policy| is_optional(policy));
        let calls = by_selectors
            .entry((is_optional, selectors.clone()))
            .or_insert_with(|| Calls {
                selectors,
                is_optional,
                ..Calls::default()
            });
        let mut rules = rules.concat();
        rules.sort_by_cached_key(Value::to_string);
        rules.dedup();
        calls.rules.extend(rules);
        calls.policies.extend(policies);
    }
    by_selectors.into_values().collect()
}

impl Calls<'_> {
    fn webhook(&self, job: &str, position: usize, client_config: Value) -> Value {
        let number = if position == 0 {
            String::new()
        } else {
            format!("-{}", position + 1)
        };
        json!({
            "name": format!("{job}{number}.holdfast.dev"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": client_config,
            "failurePolicy": if self.is_optional { "Ignore" } else { "Fail" },
            "matchPolicy": "Exact",
            "namespaceSelector": self.selectors.0,
            "objectSelector": self.selectors.1,
            "rules": self.rules,
            "sideEffects": "None",
            "timeoutSeconds": TIMEOUT_SECONDS,
        })
    }
}

fn for_plain_policies(set: &PolicySet, target: &Target, client_config: Value) -> Option<Value> {
    let calls = Calls {
        rules: set.admission_policies().resource_rules(),
        ..Calls::default()
    };

    let mut webhook = calls.webhook("admission-policies", 0, client_config);
    webhook["matchPolicy"] = "Equivalent".into();
    webhook["matchConditions"] = json!([scope::sparing_condition(target)]);
    (!calls.rules.is_empty()).then_some(webhook)
}

/// Spares the call, and the dependence on the webhook, for writes that have nothing to fill in.
fn lacks_a_default(policies: &[&FieldPolicy]) -> Option<String> {
    // Well below the server's limit on the size of an expression.
    const MOST_DEFAULTS: usize = 50;
    let defaults = policies.iter().flat_map(|policy| {
        policy
            .defaults
            .iter()
            .map(move |default| (policy, &default.entry))
    });
    let tests = defaults.map(|(policy, entry)| {
        let [new, old] = ["dyn(object)", "dyn(oldObject)"].map(|object| get(object, entry.path.leading_names()));
        let resource = quote(&policy.target.resource);
        let test = format!("request.resource.resource == {resource} && {new} == null && (oldObject == null || {old} != null)");
        (entry.unset == Unset::Null).then_some(test)
    });
    let tests: Vec<String> = tests.collect::<Option<_>>()?;
    (tests.len() <= MOST_DEFAULTS).then(|| tests.join(" ||\n"))
}
