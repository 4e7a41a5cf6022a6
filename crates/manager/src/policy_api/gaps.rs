//! What keeps a policy that is in force from holding everywhere.

use std::collections::HashMap;
use std::time::Duration;

use holdfast_cluster::{Api, Owner};
use holdfast_policy::stored::{self, describe};
use holdfast_policy::{FieldPolicy, PolicySet, Right, Rights};
use serde_json::json;
use tokio::time::Instant;

use super::readiness::Cause;
use crate::install::Component;
use crate::names::READER_LABEL;
use crate::plan::Plan;

/// How long the cluster's good and bad answers are trusted.
const GOOD_FOR: Duration = Duration::from_secs(60);
const BAD_FOR: Duration = Duration::from_secs(2);

/// The versions of each group and resource.
type Served = HashMap<(String, String), Vec<String>>;

#[derive(Default)]
pub struct Gaps {
    served: Option<(Instant, Served)>,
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
            let versions = match policy.target.versions.join(" or ") {
                any if any.is_empty() => any,
                listed => format!(" in {listed}"),
            };
            gaps.entry(policy.name.clone()).or_insert(Cause(
                "KindNotServed",
                format!("the cluster does not serve {resource}{versions}"),
            ));
        }
        // `dev` has its user's rights.
        if let Owner::Installation { namespace } = owner {
            self.granted.retain(|_, (when, is_granted)| {
                when.elapsed() < if *is_granted { GOOD_FOR } else { BAD_FOR }
            });
            for policy in &policies {
                if let Some(cause) = self
                    .missing_right(api, namespace, plan.rights(policy))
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

    async fn missing_right(&mut self, api: &Api, home: &str, rights: Rights) -> Option<Cause> {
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

    /// A misspelt group, resource or version guards nothing. But a CRD may also come after its policy.
    async fn unserved<'a>(
        &mut self,
        api: &Api,
        policies: &[&'a FieldPolicy],
    ) -> Vec<&'a FieldPolicy> {
        let missing = |served: &Served| {
            Vec::from_iter(policies.iter().copied().filter(|policy| {
                let key = (policy.target.group.clone(), policy.target.resource.clone());
                !served
                    .get(&key)
                    .into_iter()
                    .flatten()
                    .any(|it| policy.lists_version(it))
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
            && !policies.is_empty()
            && let Ok(discovery) = api.discover().await
        {
            let mut served = Served::new();
            for it in discovery.resources {
                served
                    .entry((it.kind.group, it.plural))
                    .or_default()
                    .push(it.kind.version);
            }
            self.served = Some((Instant::now(), served));
        }
        self.served
            .as_ref()
            .map_or(Vec::new(), |(_, served)| missing(served))
    }
}
