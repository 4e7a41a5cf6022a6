//! What keeps a policy that is in force from holding everywhere.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use holdfast_cluster::{Api, Owner};
use holdfast_policy::render::Enforce;
use holdfast_policy::stored::{self, describe};
use holdfast_policy::{FieldPolicy, PolicySet, Right};
use serde_json::json;
use tokio::time::Instant;

use super::readiness::Cause;
use crate::install::Component;
use crate::names::READER_LABEL;
use crate::plan::Plan;

/// How long the cluster's good and bad answers are trusted.
const GOOD_FOR: Duration = Duration::from_secs(60);
const BAD_FOR: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Gaps {
    served: Option<(Instant, HashSet<(String, String)>)>,
    /// By the review that was sent.
    granted: HashMap<String, (Instant, bool)>,
}

impl Gaps {
    /// By policy, the first gap.
    pub async fn find(
        &mut self,
        api: &Api,
        owner: &Owner,
        set: &PolicySet,
        plan: &Plan<'_>,
    ) -> HashMap<String, Cause> {
        let policies: Vec<_> = set
            .field_policies()
            .iter()
            .filter(|it| stored::is_stored(it) && !it.check_only)
            .collect();
        let mut gaps = HashMap::new();
        for policy in self.unserved(api, &policies).await {
            let resource = describe(&policy.target.group, &policy.target.resource, None);
            gaps.entry(policy.name.clone()).or_insert(Cause(
                "KindNotServed",
                format!("the cluster does not serve {resource}"),
            ));
        }
        // `dev` has its user's rights.
        if let Owner::Installation { namespace } = owner {
            self.granted.retain(|_, (when, is_granted)| {
                when.elapsed() < if *is_granted { GOOD_FOR } else { BAD_FOR }
            });
            for policy in &policies {
                if let Some(cause) = self
                    .missing_right(api, namespace, policy, plan.enforce())
                    .await
                {
                    gaps.entry(policy.name.clone()).or_insert(cause);
                }
            }
        }
        if !policies.is_empty() {
            for sentence in plan.unenforced() {
                if let Some((name, what)) = sentence.split_once(": ") {
                    gaps.entry(name.into()).or_insert(Cause(
                        "NeedsWebhook",
                        format!("not enforced, because --enforce vap runs no webhook: {what}"),
                    ));
                }
            }
        }
        gaps
    }

    async fn missing_right(
        &mut self,
        api: &Api,
        home: &str,
        policy: &FieldPolicy,
        enforce: Enforce,
    ) -> Option<Cause> {
        let rights = policy.rights(enforce);
        for (component, rights) in [
            (Component::Serve, rights.serve),
            (Component::Manager, rights.manager),
        ] {
            for right in &rights {
                for verb in right.verbs {
                    if !self.is_granted(api, home, component, right, verb).await {
                        let what =
                            describe(&right.group, &right.resource, right.namespace.as_deref());
                        let remedy = format!(
                            "grant it, as by a ClusterRole with the label {READER_LABEL}=true"
                        );
                        return Some(Cause(
                            "RightsMissing",
                            format!(
                                "{} may not {verb} {what}, and refuses what it can't judge without; {remedy}",
                                component.name()
                            ),
                        ));
                    }
                }
            }
        }
        None
    }

    /// A question that can't be asked reports no gap.
    async fn is_granted(
        &mut self,
        api: &Api,
        home: &str,
        component: Component,
        right: &Right,
        verb: &str,
    ) -> bool {
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {
            "user": format!("system:serviceaccount:{home}:{}", component.name()),
            "groups": ["system:authenticated", "system:serviceaccounts", format!("system:serviceaccounts:{home}")],
            "resourceAttributes": {"verb": verb, "group": right.group, "resource": right.resource, "namespace": right.namespace}}});
        let key = review.to_string();
        if let Some((_, is_granted)) = self.granted.get(&key) {
            return *is_granted;
        }
        let is_granted = !api
            .create(&review)
            .await
            .is_ok_and(|it| it["status"]["allowed"] != true);
        self.granted.insert(key, (Instant::now(), is_granted));
        is_granted
    }

    /// A misspelt group or resource guards nothing. But a CRD may also come after its policy.
    async fn unserved<'a>(
        &mut self,
        api: &Api,
        policies: &[&'a FieldPolicy],
    ) -> Vec<&'a FieldPolicy> {
        let custom = || policies.iter().copied().filter(|it| !it.is_built_in());
        let missing = |served: &HashSet<_>| {
            Vec::from_iter(custom().filter(|it| {
                !served.contains(&(it.target.group.clone(), it.target.resource.clone()))
            }))
        };
        let is_fresh = self.served.as_ref().is_some_and(|(when, served)| {
            when.elapsed()
                < if missing(served).is_empty() {
                    GOOD_FOR
                } else {
                    BAD_FOR
                }
        });
        if !is_fresh
            && custom().next().is_some()
            && let Ok(discovery) = api.discover().await
        {
            let served = discovery
                .resources
                .into_iter()
                .map(|it| (it.kind.group, it.plural));
            self.served = Some((Instant::now(), served.collect()));
        }
        self.served
            .as_ref()
            .map_or(Vec::new(), |(_, served)| missing(served))
    }
}
