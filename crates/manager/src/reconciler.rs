//! One pass over everything. Whatever guards a write is in force before what it replaces is removed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Context;
use futures::future::LocalBoxFuture;
use holdfast_cluster::{Owner, Surveyor, kinds};
use holdfast_core::Object;
use holdfast_policy::render::Enforce;
use holdfast_policy::{Loaded, PolicySet, stored};
use holdfast_yaml::SourceFile;
use serde_json::Value;

use super::handover::{Successors, judges_everything};
use super::journal::Action;
use super::plan::{Plan, field_policy_of, policy_of};
use super::policy_api::{Gaps, Observed, Reporter};
use super::registrations::Registrations;
use super::surplus::Surplus;
use super::webhooks::{Backend, Progress};
use super::writer::Writer;
use super::{names, params};

pub struct Reconciler {
    pub writer: Writer,
    pub enforce: Enforce,
    pub spares_control_plane: bool,
    pub(super) surveyor: Surveyor,
    backend: Backend,
    gaps: Gaps,
    /// The last pass, so that what has not changed is not said again.
    last: Option<Pass>,
    unenforced: BTreeSet<String>,
    files: Option<(Files, Option<String>)>,
}

#[derive(Clone)]
pub struct Pass {
    pub set: Arc<PolicySet>,
    /// As asked, unless the cluster has no VAPs.
    pub enforce: Enforce,
    pub failures: usize,
    pub waiting: Option<String>,
    /// A FieldPolicy's status may change without any event.
    pub has_doubts: bool,
    /// It went on without CRDs or guarded objects that were still being listed.
    pub was_early: bool,
    /// Newer policies came while it waited, and it left the rest to the next pass.
    pub was_superseded: bool,
}

/// One reading of the policy files. It stays equal while only the cluster's policies change.
pub struct Files(Vec<Arc<SourceFile>>);

impl Files {
    pub fn of(set: &PolicySet) -> Self {
        Self(stored::given(set).map(|it| it.file.clone()).collect())
    }
}

impl PartialEq for Files {
    fn eq(&self, other: &Self) -> bool {
        self.0
            .iter()
            .map(Arc::as_ptr)
            .eq(other.0.iter().map(Arc::as_ptr))
    }
}

impl Reconciler {
    pub fn new(writer: Writer, enforce: Enforce, backend: Backend) -> Self {
        Self {
            surveyor: Surveyor::new(writer.api.client.clone()),
            writer,
            enforce,
            spares_control_plane: false,
            backend,
            gaps: Gaps::default(),
            last: None,
            unenforced: BTreeSet::new(),
            files: None,
        }
    }

    pub async fn pass(&mut self, loaded: &Loaded) -> anyhow::Result<Pass> {
        self.pass_over(loaded, None).await
    }

    /// Reads the registrations, unless they are `known`. Boxed, so that it is compiled only once.
    pub(super) fn pass_over<'a>(
        &'a mut self,
        loaded: &'a Loaded,
        known: Option<Registrations>,
    ) -> LocalBoxFuture<'a, anyhow::Result<Pass>> {
        Box::pin(self.reconcile(loaded, known))
    }

    async fn reconcile(
        &mut self,
        loaded: &Loaded,
        known: Option<Registrations>,
    ) -> anyhow::Result<Pass> {
        self.report_reload(loaded).await;
        let live = match known {
            Some(live) => live,
            None => Registrations::read(&self.writer.api)
                .await
                .context("cannot list admission objects")?,
        };
        let enforce = if live.has_policy_api {
            self.enforce
        } else {
            Enforce::Webhook
        };

        let owner = self.writer.owner.clone();
        let survey = self.surveyor.survey(&loaded.set, enforce).await;
        let was_early = self.surveyor.is_loading();
        let mut plan = Plan::new(loaded, &owner, enforce, survey);
        self.announce(&plan);
        if owner == Owner::Dev {
            plan.step_aside(&live.names_not_of(&owner));
        }
        if self.spares_control_plane {
            plan.spare_control_plane();
        }
        let origins = plan
            .policies
            .iter()
            .map(|it| (it.name(), field_policy_of(it).unwrap_or(it.name())));
        self.writer.journal.metrics.admission_policies(origins);
        let mut observed = Observed {
            enforce,
            ..Observed::default()
        };
        let unsynced = self
            .sync_policies(&plan, &live, &mut observed.failures)
            .await;
        if enforce == Enforce::Both
            && !unsynced.is_empty()
            && live.of(&owner).into_iter().any(judges_everything)
        {
            plan.leave_all_to_the_webhook();
        }
        let policy_failures = self.writer.take_failures();
        let progress = self.sync_webhooks(&plan, enforce).await;

        let shortfall = Successors::of(
            plan.policies
                .iter()
                .filter(|it| unsynced.contains(it.name())),
        );
        let mut surplus = Surplus::find(
            &live,
            &plan,
            &self.writer,
            &progress,
            shortfall,
            policy_failures,
        );
        if loaded.error.is_some() {
            surplus.keep_those_of_files(loaded);
        }
        surplus.remove_unreplaced(&mut self.writer).await;

        let stored = loaded.stored.as_deref().unwrap_or_default();
        let mut reporter =
            Reporter::new(stored, &loaded.set, &plan, &mut self.gaps, &self.writer).await;
        observed.webhook_fault.clone_from(&progress.fault);
        if !stored.is_empty() {
            observed.answers = progress.ask_replicas().await;
        }
        let mut tally = reporter.report(&mut self.writer, &observed).await;
        if (tally.pending > 0 || surplus.remains()) && self.writer.settle().await {
            surplus.remove_rest(&mut self.writer).await;
            if tally.pending > 0 {
                (observed.is_settled, observed.answers) = (true, progress.ask_replicas().await);
                tally = reporter.report(&mut self.writer, &observed).await;
            }
        }
        self.writer
            .journal
            .metrics
            .policies_not_ready(tally.not_ready);

        let pass = Pass {
            set: loaded.set.clone(),
            enforce,
            failures: policy_failures + self.writer.take_failures(),
            waiting: progress.waiting,
            has_doubts: tally.pending + tally.doubtful > 0,
            was_early,
            was_superseded: self.writer.take_superseded(),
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

    /// Returns the names of the VAPs that the cluster does not hold, or not with all their bindings.
    async fn sync_policies(
        &mut self,
        plan: &Plan<'_>,
        live: &Registrations,
        failures: &mut HashMap<String, String>,
    ) -> HashSet<String> {
        const CLASH: &str = "another policy renders to this name: rename one of the two";
        for object in &plan.clashes {
            self.writer.fail(Action::Create, object, CLASH).await;
        }
        let keepers = params::keepers(plan.policies.iter());
        if let (Err(error), Some(keeper)) = (
            params::keep(&self.writer.api, &keepers).await,
            keepers.first(),
        ) {
            self.writer
                .fail(Action::Create, keeper, &error.to_string())
                .await;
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
            .filter(|it| !existed(it.0))
            .map(|it| it.0.name())
            .collect();
        // Their bindings would bind nothing, or someone else's policy of that name.
        let bindings = plan
            .bindings
            .iter()
            .filter(|it| !absent.contains(policy_of(it)));
        let unbound = self.writer.ensure(bindings.map(with_live)).await;

        let errors = failed
            .iter()
            .chain(&unbound)
            .map(|(object, error)| (*object, error.as_str()));
        for (object, error) in errors.chain(plan.clashes.iter().map(|it| (it, CLASH))) {
            let cause = format!("cannot write {} {}: {error}", object.kind(), object.name());
            failures.extend(field_policy_of(object).map(|it| (it.into(), cause)));
        }
        let failed = failed.iter().map(|it| it.0.name());
        failed
            .chain(unbound.iter().map(|it| policy_of(it.0)))
            .map(Into::into)
            .collect()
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
                let error = format!("{error:#}");
                self.writer.fail(Action::Update, &subject, &error).await;
                Progress {
                    fault: Some(error),
                    ..Progress::default()
                }
            }
        }
    }

    fn announce(&mut self, plan: &Plan<'_>) {
        let enforce = plan.enforce();
        if enforce != self.enforce && self.last.as_ref().is_none_or(|it| it.enforce != enforce) {
            tracing::warn!(
                "this cluster has no ValidatingAdmissionPolicy API, so the webhook enforces alone"
            );
        }
        let unenforced = BTreeSet::from_iter(plan.unenforced());
        for rule in unenforced.difference(&self.unenforced) {
            tracing::warn!(rule, "not enforced, because --enforce vap runs no webhook");
        }
        self.unenforced = unenforced;
    }

    /// Under `dev`, the webhook in the same process reports a reload.
    async fn report_reload(&mut self, loaded: &Loaded) {
        let now = (Files::of(&loaded.set), loaded.error.clone());
        let changed = self
            .files
            .as_ref()
            .map_or(loaded.error.is_some(), |it| *it != now);
        self.files = Some(now);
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
