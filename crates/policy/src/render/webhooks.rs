//! The webhooks that send holdfast every request that a rule needs, and no other.

use std::collections::{BTreeMap, BTreeSet};

use holdfast_core::{
    Loose, NAME_LABEL, Object, Operation, Operator, Pattern, Requirement, Selector,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::{Calls, Filter, Write};
use super::scope::{self, Requests};
use super::syntax::{get, quote, strings};
use super::{Enforce, Target, doors, enforced, vap};
use crate::doors::{CASCADE_PATH, Door, NODE_NAME, OWNER_PATH, Scale};
use crate::engine::Share;
use crate::{Action, FieldPolicy, PolicySet, Rule, Unset};

const TIMEOUT_SECONDS: u32 = 10;
const MUTATE_PATH: &str = "/mutate";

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
    let (mut judging, mut defaulting) = (Calls::default(), Calls::default());
    for policy in enforced(set) {
        let needs = Needs {
            set,
            policy,
            target,
            share,
        };
        needs.of_rules(&mut judging);
        needs.of_stand_ins(&mut judging);
        needs.of_deletion(&mut judging);
        needs.of_defaults(&mut defaulting);
    }
    for_cascades(set, target, &mut judging);
    let mut validating = named("validate", judging.pack(), client_config);
    if share == Share::Everything {
        let mut plain = named("admission-policies", for_plain_policies(set), client_config);
        for webhook in &mut plain {
            webhook["matchConditions"] = json!([scope::sparing_condition(target)]);
        }
        validating.append(&mut plain);
    }
    Webhooks {
        validating,
        mutating: named("mutate", defaulting.pack(), client_config),
    }
}

fn named(
    job: &str,
    calls: Vec<(Filter, Vec<Value>)>,
    client_config: &dyn Fn(&str) -> Value,
) -> Vec<Value> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let webhook = |(filter, rules): (Filter, Vec<Value>)| {
        let job = match filter.path {
            CASCADE_PATH => "cascade",
            OWNER_PATH => "owner",
            _ => job,
        };
        let number = match counts
            .entry(job)
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => String::new(),
            count => format!("-{count}"),
        };
        let mut webhook = json!({
            "name": format!("{job}{number}.holdfast.dev"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": client_config(filter.path),
            "failurePolicy": if filter.is_optional { "Ignore" } else { "Fail" },
            "matchPolicy": "Equivalent",
            "namespaceSelector": filter.selector(0),
            "objectSelector": filter.selector(1),
            "rules": rules,
            "sideEffects": "None",
            "timeoutSeconds": TIMEOUT_SECONDS,
        });
        if !filter.when.is_empty() {
            scope::add_condition(
                &mut webhook,
                "is-needed",
                Vec::from_iter(filter.when).join(" ||\n"),
            );
        }
        webhook
    };
    calls.into_iter().map(webhook).collect()
}

/// How much a write depends on the webhook.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    None,
    /// For a warning, or to deny again what a rendered policy denies.
    Optional,
    /// Only the webhook can deny it, unless its user is exempt.
    ToDeny,
    ToDefault,
}

struct Needs<'a> {
    set: &'a PolicySet,
    policy: &'a FieldPolicy,
    target: &'a Target,
    share: Share,
}

impl Needs<'_> {
    fn need(&self, action: Action, is_rendered: bool) -> Need {
        match (action, is_rendered && self.share == Share::BesideVaps) {
            (Action::Deny, false) => Need::ToDeny,
            (Action::Deny, true) | (_, false) => Need::Optional,
            (_, true) => Need::None,
        }
    }

    /// `is_visible` says whether a rendered policy sees what the rule needs.
    fn need_of<'r>(
        &self,
        rules: impl Iterator<Item = &'r Rule>,
        is_visible: impl Fn(&Rule) -> bool,
    ) -> Need {
        let need = |rule: &Rule| {
            let action = rule.entry.action;
            let is_held = is_visible(rule) && !self.may_miss(rule);
            self.need(
                action,
                is_held && self.policy.renders(rule, action, self.target),
            )
        };
        rules.map(need).max().unwrap_or(Need::None)
    }

    /// Whether its rendered policy may pass over a write that must then wait for the webhook.
    fn may_miss(&self, rule: &Rule) -> bool {
        // A cluster may have to write built-in kinds, such as Nodes, before the webhook can run again.
        rule.entry.action == Action::Deny && rule.may_abstain() && !self.policy.is_built_in()
    }

    /// If only rules that may miss a write need the webhook, a test for the updates that reach those.
    fn reaches_a_missable_rule(&self) -> Option<String> {
        let is_missable = |rule: &&Rule| {
            self.share == Share::BesideVaps
                && self.may_miss(rule)
                && !rule.runs_always()
                && self.policy.renders(rule, Action::Deny, self.target)
        };
        let (missable, others): (Vec<_>, Vec<_>) = self.policy.rules.iter().partition(is_missable);
        if missable.is_empty() || self.need_of(others.into_iter(), |_| true) > Need::Optional {
            return None;
        }
        let labels = Pattern::of_names(&["metadata", "labels"]);
        let read = missable.iter().flat_map(|rule| {
            let labels = (!rule.selector.is_empty()).then_some(&labels);
            rule.watches().chain([&rule.path]).chain(labels)
        });
        let changes = read.map(|path| {
            let [old, new] =
                ["dyn(oldObject)", "dyn(object)"].map(|it| get(it, path.leading_names()));
            format!("{old} != {new}")
        });
        // The test may come to stand beside those for other operations.
        let changes = Vec::from_iter(BTreeSet::from_iter(changes)).join(" || ");
        Some(format!("oldObject == null || object == null || {changes}"))
    }

    fn need_of_deletion(&self, is_visible: bool) -> Need {
        let is_visible = is_visible && !self.policy.deletion_needs_webhook();
        let need = |action| {
            self.need(
                action,
                self.policy.renders_deletion(action, self.target) && is_visible,
            )
        };
        self.policy.deletion.map_or(Need::None, need)
    }

    fn add(&self, calls: &mut Calls, requests: &Requests, need: Need, when: Option<String>) {
        self.add_within(calls, requests, need, when, None);
    }

    fn add_within(
        &self,
        calls: &mut Calls,
        requests: &Requests,
        need: Need,
        when: Option<String>,
        within: Option<Requirement>,
    ) {
        let and = |test: String| {
            Some(
                when.as_ref()
                    .map_or_else(|| test.clone(), |when| format!("({when}) && {test}")),
            )
        };
        let parts = match (need, vap::exempt(self.policy)) {
            (Need::None, _) => vec![],
            (Need::Optional, _) => vec![(true, when.clone())],
            (Need::ToDeny, Some(exempt)) => vec![
                (false, and(format!("!({exempt})"))),
                (true, and(format!("({exempt})"))),
            ],
            (Need::ToDeny | Need::ToDefault, _) => vec![(false, when.clone())],
        };
        let [mut namespaces, objects] = requests
            .selectors(self.policy, self.target)
            .map(|it| it.requirements());
        namespaces.extend(within);
        for versions in requests.versions(self.set, self.policy, self.target) {
            for (is_optional, when) in &parts {
                let filter = Filter {
                    path: if need == Need::ToDefault {
                        MUTATE_PATH
                    } else {
                        self.share.path()
                    },
                    is_optional: *is_optional,
                    versions: versions.clone(),
                    selectors: [namespaces.clone(), objects.clone()],
                    when: when.iter().cloned().collect(),
                };
                requests
                    .writes
                    .iter()
                    .for_each(|it| calls.add(it.clone(), filter.clone()));
            }
        }
    }

    fn of_rules(&self, calls: &mut Calls) {
        let (policy, rules) = (self.policy, || self.policy.rules.iter());
        let creating = self.need_of(rules().filter(|it| it.judges_create()), |_| true);
        self.add(
            calls,
            &Requests::to(policy, &[Operation::Create], &[]),
            creating,
            None,
        );
        let updating = self.need_of(rules(), |_| true);
        let mut updates = Requests::to(policy, &[Operation::Update], &policy.subresources);
        let writes = updates
            .writes
            .extract_if(.., |it| it.resource.ends_with("/finalize"))
            .collect();
        match self.reaches_a_missable_rule() {
            Some(reaches) => {
                self.add(
                    calls,
                    &updates,
                    Need::Optional,
                    Some(format!("!({reaches})")),
                );
                self.add(calls, &updates, updating, Some(format!("({reaches})")));
            }
            None => self.add(calls, &updates, updating, None),
        }
        let (finalizing, ending) = (Requests { writes, ..updates }, doors::ends_a_namespace());
        self.add(calls, &finalizing, updating, Some(format!("!({ending})")));
        self.add(
            calls,
            &finalizing,
            updating.min(Need::Optional),
            Some(ending),
        );
    }

    fn of_stand_ins(&self, calls: &mut Calls) {
        let policy = self.policy;
        let setting = |field: &[String]| {
            let reached = policy
                .rules
                .iter()
                .filter(|it| it.is_reached_through_stand_in(field));
            self.need_of(reached, |rule| policy.can_judge_blind(rule, field))
        };
        let scaling = match self.target.survey.scale(self.set, policy) {
            Scale::Absent => Need::None,
            Scale::At(field) => setting(&field),
            Scale::Unknown => self.need_of(
                policy.rules.iter().filter(|it| it.is_reached_at(&["spec"])),
                |_| false,
            ),
        };
        self.add(
            calls,
            &Requests::through(Door::Scale, policy),
            scaling,
            None,
        );
        if policy.is_on_pods() {
            let bindings = Requests::through(Door::Binding, policy);
            self.add(calls, &bindings, setting(&NODE_NAME.map(Into::into)), None);
            let is_merged = |rule: &&Rule| {
                ["labels", "annotations"]
                    .iter()
                    .any(|map| rule.is_reached_at(&["metadata", map]))
            };
            let of_rules = self.need_of(policy.rules.iter().filter(is_merged), |_| false);
            let need = if policy.can_be_left() {
                of_rules.max(self.need_of_deletion(false))
            } else {
                of_rules
            };
            for entry in policy.binding_entries() {
                self.add(calls, &bindings, need, Some(binds(&entry)));
            }
        }
    }

    fn of_deletion(&self, calls: &mut Calls) {
        let (policy, need) = (self.policy, self.need_of_deletion(true));
        self.add(
            calls,
            &Requests::to(policy, &[Operation::Delete], &[]),
            need,
            None,
        );
        if policy.can_be_left() {
            let updates = Requests::to(
                policy,
                &[Operation::Update],
                &policy.labelling_subresources(),
            );
            self.add(
                calls,
                &updates,
                need,
                Some(doors::leaves(&policy.target.object_selector)),
            );
        }
        if !policy.is_on_pods() {
            return;
        }
        let (evictions, need) = (
            Requests::through(Door::Eviction, policy),
            self.need_of_deletion(policy.can_judge_deletion_blind()),
        );
        match self
            .target
            .survey
            .holders_of(policy)
            .filter(|_| need == Need::ToDeny)
        {
            Some(holders) if holders.is_empty() => {
                self.add(calls, &evictions, Need::Optional, None)
            }
            Some(holders) => {
                for (need, operator) in [(need, Operator::In), (Need::Optional, Operator::NotIn)] {
                    self.add_within(
                        calls,
                        &evictions,
                        need,
                        None,
                        Some(Requirement::new(NAME_LABEL, operator, holders)),
                    );
                }
            }
            None => self.add(calls, &evictions, need, None),
        }
    }

    /// A condition spares the call, and the dependence on the webhook, for writes that have nothing to fill in.
    fn of_defaults(&self, calls: &mut Calls) {
        let status: &[_] = if self.policy.defaults_status() {
            &["status"]
        } else {
            &[]
        };
        let writes = Requests::to(self.policy, &[Operation::Create, Operation::Update], status);
        for entry in self.policy.defaults.iter().map(|it| &it.entry) {
            let [new, old] =
                ["dyn(object)", "dyn(oldObject)"].map(|it| get(it, entry.path.leading_names()));
            let lacks_it = format!("{new} == null && (oldObject == null || {old} != null)");
            self.add(
                calls,
                &writes,
                Need::ToDefault,
                (entry.unset == Unset::Null).then_some(lacks_it),
            );
        }
    }
}

/// CEL for a Binding that sets the entry, or for a shorter path any entry but those of scheduling.
fn binds(entry: &[String]) -> String {
    let map = |name: &str| format!("dyn(object).metadata.?{name}.orValue({{}})");
    let labels = format!(
        r#"{}.exists(key, !key.matches("^topology[.]kubernetes[.]io/(zone|region)$"))"#,
        map("labels")
    );
    let annotations = format!("size({}) > 0", map("annotations"));
    match entry {
        [_, name, key, ..] => format!("{} in {}", quote(key), map(name)),
        [_, name] if name == "labels" => labels,
        [_, _] => annotations,
        _ => format!("{labels} || {annotations}"),
    }
}

/// Only what is known to hold a guarded object waits for the webhook. The rest is asked about too,
/// since the survey may lag.
fn for_cascades(set: &PolicySet, target: &Target, calls: &mut Calls) {
    let survey = &target.survey;
    let mut add = |(group, resource): (&str, &str), operation, filter: Filter| {
        calls.add(
            Write {
                group: group.into(),
                resource: resource.into(),
                operation,
            },
            filter,
        );
    };
    let filter = |is_optional, when: Option<String>| Filter {
        path: CASCADE_PATH,
        is_optional,
        when: when.into_iter().collect(),
        ..Filter::default()
    };
    let holders = |policy: &FieldPolicy| {
        let known = survey
            .holders_of(policy)
            .filter(|_| policy.deletion == Some(Action::Deny));
        known.into_iter().flatten()
    };

    let namespaced: Vec<_> = set
        .guards()
        .filter(|it| survey.may_be_namespaced(set, it))
        .collect();
    let selecting: Vec<_> = namespaced
        .iter()
        .copied()
        .filter(|it| !it.target.namespace_selector.is_empty())
        .collect();
    let keys: BTreeSet<_> = selecting
        .iter()
        .flat_map(|it| it.target.namespace_selector.keys())
        .collect();
    let relabels = format!(
        "{}.exists(key, dyn(oldObject).metadata.?labels[?key] != dyn(object).metadata.?labels[?key])",
        strings(keys)
    );
    let updated = ["namespaces", "namespaces/status", "namespaces/finalize"];
    for (policies, resources, operation, when) in [
        (namespaced, &updated[..1], Operation::Delete, None),
        (selecting, &updated[..], Operation::Update, Some(relabels)),
    ] {
        let held: BTreeSet<_> = policies
            .iter()
            .flat_map(|it| holders(it))
            .filter(|it| !it.is_empty())
            .collect();
        let sides = [(false, Operator::In), (true, Operator::NotIn)].into_iter();
        for (is_optional, operator) in sides
            .filter(|(is_optional, _)| !policies.is_empty() && (*is_optional || !held.is_empty()))
        {
            let mut filter = filter(is_optional, when.clone());
            filter.selectors[1].extend(
                (!held.is_empty())
                    .then(|| Requirement::new(NAME_LABEL, operator, held.iter().copied())),
            );
            resources
                .iter()
                .for_each(|it| add(("", it), operation, filter.clone()));
        }
    }

    let mut is_held: BTreeMap<String, bool> = BTreeMap::new();
    for (policy, name) in set.guards().filter_map(|it| Some((it, it.crd_name()?))) {
        *is_held.entry(name).or_default() |= holders(policy).next().is_some();
    }
    for held in [true, false] {
        let names: Vec<_> = is_held
            .iter()
            .filter(|(_, it)| **it == held)
            .map(|(name, _)| name)
            .collect();
        // The deletion of a collection leaves `request.name` empty.
        let when = format!("dyn(oldObject).metadata.name in {}", strings(&names));
        if !names.is_empty() {
            add(
                ("apiextensions.k8s.io", "customresourcedefinitions"),
                Operation::Delete,
                filter(!held, Some(when)),
            );
        }
    }

    if set.guards().any(|it| it.deletion == Some(Action::Deny)) {
        // The options decide, and without them a finalizer that the object already has.
        let in_foreground = r#"dyn(request.options).?propagationPolicy.orValue("") == "Foreground" ||
!has(dyn(request.options).propagationPolicy) && !has(dyn(request.options).orphanDependents) &&
"foregroundDeletion" in dyn(oldObject).metadata.?finalizers.orValue([])"#;
        add(
            ("*", "*"),
            Operation::Delete,
            Filter {
                path: OWNER_PATH,
                ..filter(true, Some(in_foreground.into()))
            },
        );
    }
}

/// One webhook for the bindings of each pair of selectors.
fn for_plain_policies(set: &PolicySet) -> Vec<(Filter, Vec<Value>)> {
    let documents = || {
        set.admission_policies()
            .documents()
            .iter()
            .map(|it| &it.value)
    };
    let policies = documents().filter(|it| it.kind() == "ValidatingAdmissionPolicy");
    let policies: BTreeMap<_, _> = policies.map(|it| (it.name(), &it["spec"])).collect();
    let mut webhooks: BTreeMap<Filter, Vec<Value>> = BTreeMap::new();
    for binding in documents().map(|it| &it["spec"]) {
        let Some(policy) = binding["policyName"]
            .as_str()
            .and_then(|it| policies.get(it))
        else {
            continue;
        };
        let selectors = |key: &str| {
            [&policy["matchConstraints"], &binding["matchResources"]].map(|it| {
                Selector::deserialize(&it[key])
                    .unwrap_or_default()
                    .requirements()
            })
        };
        // The old object may meet one selector and the new one the other, so they can't be joined.
        let objects = selectors("objectSelector")
            .into_iter()
            .find(|it| !it.is_empty());
        // A fault in its params denies whatever the binding's actions are.
        let can_deny = binding["validationActions"]
            .as_array()
            .is_none_or(|it| it.contains(&"Deny".into()))
            || (policy["paramKind"].is_object() && policy["failurePolicy"] != "Ignore");
        let filter = Filter {
            path: Share::Everything.path(),
            is_optional: !can_deny,
            selectors: [
                selectors("namespaceSelector")
                    .into_iter()
                    .flatten()
                    .collect(),
                objects.unwrap_or_default(),
            ],
            ..Filter::default()
        };
        let rules = webhooks.entry(filter).or_default();
        for rule in policy["matchConstraints"]["resourceRules"].items().iter() {
            let mut rule = rule.clone();
            json_patch::merge(&mut rule, &json!({"resourceNames": null}));
            rule.as_object_mut()
                .into_iter()
                .for_each(|it| it.retain(|_, value| !value.is_null()));
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
    }
    webhooks.into_iter().collect()
}
