//! One pass over everything. Whatever guards a write is in force before what it replaces is removed.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Context;
use holdfast_cluster::{Owner, kinds};
use holdfast_core::Object;
use holdfast_policy::Loaded;
use holdfast_policy::PolicySet;
use holdfast_policy::render::{self, Enforce};
use serde_json::Value;

use super::handover::Shortfall;
use super::journal::Action;
use super::names;
use super::plan::{Plan, policy_of};
use super::registrations::{Registrations, is_webhook};
use super::webhooks::{Backend, Progress};
use super::writer::Writer;

pub struct Reconciler {
    pub writer: Writer,
    pub enforce: Enforce,
    pub spares_control_plane: bool,
    backend: Backend,
    pub surveyor: holdfast_cluster::Surveyor,
    /// The last pass, so that what has not changed is not said again.
    last: Option<Pass>,
    loaded: Option<Loaded>,
}

#[derive(Clone)]
pub struct Pass {
    pub set: Arc<PolicySet>,
    /// As asked, unless the cluster has no VAPs.
    pub enforce: Enforce,
    pub failures: usize,
    pub waiting: Option<String>,
}

impl Reconciler {
    pub fn new(writer: Writer, enforce: Enforce, backend: Backend) -> Self {
        Self {
            surveyor: holdfast_cluster::Surveyor::new(writer.api.client.clone()),
            writer,
            enforce,
            spares_control_plane: false,
            backend,
            last: None,
            loaded: None,
        }
    }

    pub async fn pass(&mut self, loaded: &Loaded) -> anyhow::Result<Pass> {
        self.report_reload(loaded).await;
        let live = Registrations::read(&self.writer.api)
            .await
            .context("cannot list admission objects")?;
        let enforce = if live.has_policy_api {
            self.enforce
        } else {
            Enforce::Webhook
        };
        self.announce(&loaded.set, enforce);

        let owner = self.writer.owner.clone();
        let survey = self.surveyor.survey(&loaded.set, enforce).await;
        let mut plan = Plan::new(&loaded.set, &owner, enforce, survey);
        if owner == Owner::Dev {
            plan.step_aside(&live.names_not_of(&owner));
        }
        if self.spares_control_plane {
            plan.spare_control_plane();
        }
        let shortfall = self.sync_policies(&plan, &live).await;
        if enforce == Enforce::Both && shortfall.rests_on_webhook(&live.of(&owner)) {
            plan.leave_all_to_the_webhook();
        }
        let policy_failures = self.writer.take_failures();
        let mut progress = self.sync_webhooks(&plan, enforce).await;

        // With a broken set, nobody knows what the author meant to keep.
        if loaded.error.is_none() {
            let wanted = plan
                .policies
                .iter()
                .chain(&plan.bindings)
                .chain(progress.in_place.iter().flatten());
            let mut surplus = live.surplus(&owner, wanted);
            // When the mode changes, the old way of enforcing stays until the new one works.
            surplus.retain(|it| match (is_webhook(it), enforce) {
                (true, Enforce::Vap) => policy_failures == 0,
                (true, _) | (false, Enforce::Webhook) => progress.in_place.is_some(),
                (false, _) => true,
            });
            shortfall.spare_forerunners(&mut surplus);
            self.prune(&surplus).await;
        }

        let pass = Pass {
            set: loaded.set.clone(),
            enforce,
            failures: policy_failures + self.writer.take_failures(),
            waiting: progress.waiting.take(),
        };
        let before = self.last.replace(pass.clone());
        if before.is_none_or(|it| (it.failures, &it.waiting) != (pass.failures, &pass.waiting)) {
            match &pass.waiting {
                Some(reason) => tracing::warn!(reason, "waiting"),
                None if pass.failures == 0 => {
                    tracing::info!("the cluster is in step with the policies")
                }
                None => {}
            }
        }
        Ok(pass)
    }

    async fn sync_policies(&mut self, plan: &Plan<'_>, live: &Registrations) -> Shortfall {
        for object in &plan.clashes {
            let error = "a FieldPolicy renders to this name: rename one of the two";
            self.writer.fail(Action::Create, object, error).await;
        }
        let with_live = |wanted| (wanted, live.get(wanted));
        let failed = self
            .writer
            .ensure(plan.policies.iter().map(with_live))
            .await;
        let existed = |policy: &Value| {
            live.get(policy)
                .is_some_and(|it| self.writer.owner.owns(it))
        };
        let absent: HashSet<_> = failed
            .iter()
            .filter(|it| !existed(it))
            .map(|it| it.name())
            .collect();
        // Their bindings would bind nothing, or someone else's policy of that name.
        let bindings = plan
            .bindings
            .iter()
            .filter(|it| !absent.contains(policy_of(it)));
        let unbound = self.writer.ensure(bindings.map(with_live)).await;
        let failed = failed.into_iter().map(Object::name);
        let names: HashSet<_> = failed.chain(unbound.into_iter().map(policy_of)).collect();
        Shortfall::of(plan.policies.iter().filter(|it| names.contains(it.name())))
    }

    async fn sync_webhooks(&mut self, plan: &Plan<'_>, enforce: Enforce) -> Progress {
        if enforce == Enforce::Vap {
            return Progress::default();
        }
        match self.backend.sync(&mut self.writer, plan).await {
            Ok(progress) => progress,
            Err(error) => {
                let owner = &self.writer.owner;
                let subject = owner.object(&kinds::VALIDATING, "", names::webhooks(owner));
                self.writer
                    .fail(Action::Update, &subject, &format!("{error:#}"))
                    .await;
                Progress::default()
            }
        }
    }

    async fn prune(&mut self, surplus: &[&Value]) {
        if surplus.is_empty() || !self.writer.settle().await {
            return;
        }
        let mut still_bound = HashSet::new();
        for object in surplus {
            let is_bound =
                object.kind() == kinds::POLICY.name && still_bound.contains(object.name());
            if !is_bound && !self.writer.delete(object).await {
                still_bound.insert(policy_of(object));
            }
        }
    }

    fn announce(&self, set: &Arc<PolicySet>, enforce: Enforce) {
        if self
            .last
            .as_ref()
            .is_some_and(|it| it.enforce == enforce && Arc::ptr_eq(&it.set, set))
        {
            return;
        }
        if enforce != self.enforce {
            tracing::warn!(
                "this cluster has no ValidatingAdmissionPolicy API, so the webhook enforces alone"
            );
        }
        if enforce == Enforce::Vap {
            for rule in render::webhook_only(set) {
                tracing::warn!(rule, "not enforced, because --enforce vap runs no webhook");
            }
        }
    }

    /// Under `dev`, the webhook in the same process reports a reload.
    async fn report_reload(&mut self, loaded: &Loaded) {
        let before = self.loaded.replace(loaded.clone());
        let changed = before.map_or(loaded.error.is_some(), |it| {
            it.error != loaded.error || !Arc::ptr_eq(&it.set, &loaded.set)
        });
        let Writer { owner, journal, .. } = &self.writer;
        if changed && let Owner::Installation { namespace } = owner {
            let source = owner.object(&kinds::CONFIG_MAP, namespace, names::POLICIES);
            journal.metrics.reload(loaded.error.is_none());
            match &loaded.error {
                Some(error) => journal.failed(Action::Reload, &source, error).await,
                None => journal.done(Action::Reload, &source).await,
            }
        }
    }
}
