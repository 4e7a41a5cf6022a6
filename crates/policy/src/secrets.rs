//! Which values may never be shown.

use std::collections::HashMap;

use holdfast_apiserver::LAST_APPLIED;
use holdfast_core::{Pattern, Segment};
use holdfast_facts::View;

use super::field_policy::Fact;
use super::{Expression, FieldPolicy};

/// What is secret in a resource, by its nature or by any of its policies.
pub fn patterns<'a>(
    group: &str,
    resource: &str,
    policies: impl Iterator<Item = &'a FieldPolicy>,
) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for policy in policies {
        let marked = policy.entries.iter().filter(|entry| entry.sensitive);
        patterns.extend(
            marked
                .map(|entry| &entry.path)
                .chain(&policy.derived_secrets)
                .cloned(),
        );
    }
    if (group, resource) == ("", "secrets") {
        patterns.extend([
            Pattern::of_names(&["data"]),
            Pattern::of_names(&["stringData"]),
        ]);
    }
    if !patterns.is_empty() {
        // kubectl keeps a copy of the whole manifest there.
        let mut copy = Pattern::of_names(&["metadata", "annotations"]);
        copy.0.push(Segment::Key(LAST_APPLIED.into()));
        patterns.push(copy);
    }
    patterns
}

/// The secrets of each kind that has a policy, by group and resource.
struct Known(HashMap<(String, String), Vec<Pattern>>);

impl Known {
    fn new(policies: &[FieldPolicy]) -> Self {
        let mut by_resource: HashMap<_, Vec<_>> = HashMap::new();
        for policy in policies {
            by_resource.entry(key(policy)).or_default().push(policy);
        }
        let of_resource = |(key, own): ((String, String), Vec<&FieldPolicy>)| {
            let found = patterns(&key.0, &key.1, own.iter().copied());
            (key, found)
        };
        Self(by_resource.into_iter().map(of_resource).collect())
    }

    fn own(&self, policy: &FieldPolicy) -> &[Pattern] {
        self.0.get(&key(policy)).map_or(&[], Vec::as_slice)
    }

    fn is_in_fact(&self, fact: &Fact) -> bool {
        let kind = &fact.source.kind;
        let by_nature = patterns(&kind.group, &fact.source.resource, [].into_iter());
        let secrets = self
            .0
            .get(&(kind.group.clone(), fact.source.resource.clone()))
            .unwrap_or(&by_nature);
        match &fact.view {
            View::List {
                select: Some(select),
            } => overlap(secrets, select),
            View::Keyed {
                key,
                select: Some(select),
            } => overlap(secrets, key) || overlap(secrets, select),
            _ => !secrets.is_empty(),
        }
    }

    /// Whatever an expression makes of a secret may give it away.
    fn is_read(
        &self,
        policy: &FieldPolicy,
        expression: Option<&Expression>,
        field: &Pattern,
    ) -> bool {
        expression.is_some_and(|it| {
            let own = self.own(policy);
            !own.is_empty() && it.reads(field).iter().any(|path| overlap(own, path))
                || policy
                    .facts
                    .iter()
                    .any(|(name, fact)| it.reads_fact(name) && self.is_in_fact(fact))
        })
    }
}

fn key(policy: &FieldPolicy) -> (String, String) {
    (policy.target.group.clone(), policy.target.resource.clone())
}

fn overlap(secrets: &[Pattern], path: &Pattern) -> bool {
    secrets.iter().any(|secret| secret.overlaps(path))
}

/// Tells each rule what it must keep to itself, which any policy for its kind or its facts may decide.
pub fn mark(policies: &mut [FieldPolicy]) {
    let known = derive(policies);
    for policy in policies {
        let is_read =
            |text: &Option<Expression>, field| known.is_read(policy, text.as_ref(), field);
        let rules = policy.rules.iter().map(|it| &*it.entry);
        let entries = rules.chain(policy.delete_rules.iter().map(|it| &it.entry));
        let messages = entries.map(|entry| is_read(&entry.message_expression, &entry.path));
        let warnings = policy
            .defaults
            .iter()
            .map(|it| is_read(&it.warning, &it.entry.path));
        let found: Vec<_> = messages.chain(warnings).collect();

        let own = known.own(policy);
        policy.has_secrets = !own.is_empty();
        for rule in &mut policy.rules {
            rule.hides_values = overlap(own, &rule.entry.path);
        }
        let flags = (policy.rules.iter_mut().map(|it| &mut it.hides_message))
            .chain(
                policy
                    .delete_rules
                    .iter_mut()
                    .map(|it| &mut it.hides_message),
            )
            .chain(policy.defaults.iter_mut().map(|it| &mut it.hides_warning));
        flags.zip(found).for_each(|(flag, is_read)| *flag = is_read);
    }
}

/// A default that is made from a secret is one too, and so is a default that is made from that.
fn derive(policies: &mut [FieldPolicy]) -> Known {
    loop {
        let known = Known::new(policies);
        let mut is_settled = true;
        for policy in policies.iter_mut() {
            let derived = policy
                .defaults
                .iter()
                .filter(|it| known.is_read(policy, Some(&it.value), &it.entry.path));
            let derived: Vec<_> = derived.map(|it| it.entry.path.clone()).collect();
            is_settled &= derived == policy.derived_secrets;
            policy.derived_secrets = derived;
        }
        if is_settled {
            return known;
        }
    }
}
