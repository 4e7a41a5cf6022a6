//! Writing the status of the cluster's FieldPolicies.

use std::collections::HashMap;
use std::sync::Arc;

use futures::StreamExt;
use holdfast_cluster::{Api, Error, Filter, Owner, kinds};

use holdfast_policy::render::Enforce;
use holdfast_policy::stored::Stored;
use holdfast_policy::{FieldPolicy, PolicySet};
use serde_json::{Value, json};

use super::gaps::Gaps;
use super::readiness::{Cause, Observed, Readiness, refusal};
use crate::journal::Action;
use crate::plan::{Plan, needs_webhook};
use crate::writer::Writer;

const CONCURRENT_WRITES: usize = 8;
const READY: &str = "Ready";

/// Lives for one pass, in which it may report twice.
pub struct Reporter<'a> {
    /// Each with the object as it was last read or written.
    stored: Vec<(&'a Stored, Arc<Value>)>,
    compiled: HashMap<&'a str, Vec<&'a FieldPolicy>>,
    /// For each policy that has VAPs, whether one of them denies.
    rendered: HashMap<&'a str, bool>,
    gaps: HashMap<String, Cause>,
}

#[derive(Default)]
pub struct Tally {
    pub not_ready: usize,
    /// Those of them that wait for nothing but time.
    pub pending: usize,
    /// Those whose state may change without any event.
    pub doubtful: usize,
}

impl<'a> Reporter<'a> {
    pub async fn new(
        stored: &'a [Stored],
        set: &'a PolicySet,
        plan: &'a Plan<'_>,
        gaps: &mut Gaps,
        writer: &Writer,
    ) -> Self {
        let mut compiled = HashMap::<_, Vec<_>>::new();
        for policy in set.field_policies() {
            compiled
                .entry(policy.name.as_str())
                .or_default()
                .push(policy);
        }
        let mut rendered = HashMap::new();
        for binding in &plan.bindings {
            if let Some(name) = crate::plan::field_policy_of(binding) {
                *rendered.entry(name).or_default() |= crate::plan::denies(binding);
            }
        }
        // An installed holdfast and `dev` would otherwise overwrite each other for ever.
        let is_ours = |it: &&Stored| {
            writer.owner != Owner::Dev
                || controller(&it.object).is_none_or(|it| it == Owner::Dev.label())
        };
        Self {
            stored: stored
                .iter()
                .filter(is_ours)
                .map(|it| (it, it.object.clone()))
                .collect(),
            gaps: gaps.find(&writer.api, &writer.owner, set, plan).await,
            compiled,
            rendered,
        }
    }

    pub async fn report(&mut self, writer: &mut Writer, observed: &Observed) -> Tally {
        let mut tally = Tally::default();
        let mut changed = Vec::new();
        for (position, (stored, live)) in self.stored.iter().enumerate() {
            let status = self.status(stored, live, observed, writer.owner.label(), &mut tally);
            if status != live["status"] {
                let mut object = Value::clone(live);
                object["status"] = status;
                changed.push((position, object));
            }
        }
        let api = writer.api.clone();
        let writes = changed
            .iter()
            .map(async |(position, object)| (*position, api.replace_status(object).await));
        let mut writes = futures::stream::iter(writes).buffer_unordered(CONCURRENT_WRITES);
        while let Some((position, result)) = writes.next().await {
            let live = &mut self.stored[position].1;
            match result {
                Ok(object) => *live = Arc::new(object),
                // The watch is about to tell of what came between.
                Err(error) if error.is_conflict() || error.is_not_found() => {}
                Err(error) => writer.fail(Action::Update, live, &error.to_string()).await,
            }
        }
        tally
    }

    fn status(
        &self,
        stored: &Stored,
        live: &Value,
        observed: &Observed,
        controller: &str,
        tally: &mut Tally,
    ) -> Value {
        let generation = &live["metadata"]["generation"];
        let mut status = json!({"observedGeneration": generation, "controller": controller});
        let policies = stored
            .form
            .as_ref()
            .and_then(|it| self.compiled.get(it.name()));
        let policies = policies.map_or(&[][..], Vec::as_slice);
        let refusal = refusal(stored);
        if let Some(form) = &stored.form {
            let spec = &form.document.value["spec"];
            status["accepted"] = json!({"generation": form.generation, "spec": spec});
            status["kinds"] = Vec::from_iter(policies.iter().map(|it| it.target.kind.as_str()))
                .join(",")
                .into();
            status["action"] = spec["action"].as_str().unwrap_or("Deny").into();
            status["enforcedBy"] = self.means(form.name(), policies, observed.enforce).into();
        } else if let Some(accepted) = live["status"].get("accepted") {
            // Another release may compile it again.
            status["accepted"] = accepted.clone();
        }
        let was_ready = find(live, READY)
            .is_some_and(|it| it["status"] == "True" && it["observedGeneration"] == *generation);
        let readiness = match (&refusal, &stored.form) {
            (Some(cause), _) => Readiness::Not(cause.clone()),
            (None, Some(form)) => observed.readiness(form, policies, was_ready),
            (None, None) => Readiness::Pending,
        };
        let gap = stored.form.as_ref().and_then(|it| self.gaps.get(it.name()));
        tally.not_ready += usize::from(!matches!(readiness, Readiness::Ready(_)));
        tally.pending += usize::from(matches!(readiness, Readiness::Pending));
        tally.doubtful += usize::from(
            refusal.is_none() && (gap.is_some() || matches!(readiness, Readiness::Not(_))),
        );
        let (is_ready, cause) = match readiness {
            // A gap is told where `kubectl get` shows it.
            Readiness::Ready(cause) => (true, gap.cloned().unwrap_or(cause)),
            Readiness::Pending => (
                false,
                Cause(
                    "Pending",
                    "the API server and the webhook are taking the policy on".into(),
                ),
            ),
            Readiness::Not(cause) => (false, cause),
        };
        let compiled = Cause("Compiled", "the spec compiles".into());
        let whole = Cause("NoGaps", "every way to make a write is judged".into());
        status["conditions"] = json!([
            condition(
                live,
                "Accepted",
                refusal.is_none(),
                refusal.as_ref().unwrap_or(&compiled)
            ),
            condition(live, READY, is_ready, &cause),
            condition(
                live,
                "FullyEnforced",
                is_ready && gap.is_none(),
                gap.unwrap_or(if is_ready { &whole } else { &cause })
            ),
        ]);
        status
    }

    fn means(&self, name: &str, policies: &[&FieldPolicy], enforce: Enforce) -> &'static str {
        match (self.rendered.get(name), enforce) {
            _ if policies.iter().any(|it| it.check_only) => "check",
            (None, Enforce::Vap) => "none",
            (None, _) => "webhook",
            (Some(denies), Enforce::Both)
                if *denies || policies.iter().any(|it| needs_webhook(it)) =>
            {
                "both"
            }
            (Some(_), _) => "vap",
        }
    }
}

/// Says of the owner's policies that nothing enforces them any more.
pub async fn stand_down(api: &Api, owner: &Owner) -> Result<(), Error> {
    let objects = api
        .list(&kinds::FIELD_POLICY, "", Filter::ALL)
        .await?
        .into_iter()
        .flatten();
    let cause = Cause("NotRunning", "holdfast was stopped or uninstalled".into());
    let writes = objects.filter(|it| controller(it) == Some(owner.label())).map(async |mut object| {
        let stopped = [READY, "FullyEnforced"].map(|it| condition(&object, it, false, &cause));
        let conditions = Vec::from_iter(find(&object, "Accepted").into_iter().chain(&stopped));
        let change = json!({"status": {"controller": null, "enforcedBy": "none", "conditions": conditions}});
        json_patch::merge(&mut object, &change);
        api.replace_status(&object).await.err().filter(|it| !it.is_conflict() && !it.is_not_found())
    });
    let errors: Vec<_> = futures::stream::iter(writes)
        .buffer_unordered(CONCURRENT_WRITES)
        .collect()
        .await;
    errors.into_iter().flatten().next().map_or(Ok(()), Err)
}

fn controller(object: &Value) -> Option<&str> {
    object["status"]["controller"].as_str()
}

fn find<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    object["status"]["conditions"]
        .as_array()?
        .iter()
        .find(|it| it["type"] == name)
}

fn condition(live: &Value, name: &str, holds: bool, Cause(reason, message): &Cause) -> Value {
    let status = if holds { "True" } else { "False" };
    let since = match find(live, name).filter(|it| it["status"] == status) {
        Some(before) => before["lastTransitionTime"].clone(),
        None => format!("{:.0}", jiff::Timestamp::now()).into(),
    };
    json!({"type": name, "status": status, "reason": reason, "message": message,
           "observedGeneration": live["metadata"]["generation"], "lastTransitionTime": since})
}
