//! When to make a pass: on any change, again after a failure, and now and then regardless.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use holdfast_policy::{Loaded, PolicySet};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::reconciler::{Pass, Reconciler};
use super::triggers::Triggers;

/// Gathers a burst of changes, and paces a quarrel with another controller.
const DEBOUNCE: Duration = Duration::from_millis(200);
const FIRST_RETRY: Duration = Duration::from_millis(500);
/// Nothing tells of a replica that starts to answer or switches its certificate.
const POLL: Duration = Duration::from_secs(2);
/// Nor of a right that is granted.
const SLOW_POLL: Duration = Duration::from_secs(8);
/// Also the longest backoff. Certificates come due without any event.
const RESYNC: Duration = Duration::from_secs(60);
/// Policies that never come to rest must not put off removals and `Ready` for ever.
const LONGEST_HURRY: Duration = Duration::from_secs(15);

/// Tells when the policies are no longer those of a pass.
#[derive(Clone)]
pub struct Supersession {
    policies: watch::Receiver<Loaded>,
    set: Arc<PolicySet>,
}

impl Supersession {
    pub async fn happened(&mut self) {
        let is_over = self
            .policies
            .wait_for(|it| !Arc::ptr_eq(&it.set, &self.set))
            .await
            .is_err();
        if is_over {
            std::future::pending().await
        }
    }
}

pub struct Controller {
    reconciler: Reconciler,
    policies: watch::Receiver<Loaded>,
    triggers: Triggers,
    /// Of the last pass. `None` before the first.
    supersession: Option<Supersession>,
    pause: Duration,
    backoff: Duration,
    listed: Instant,
    /// Since when every pass has been cut short by newer policies.
    hurried: Option<Instant>,
}

impl Controller {
    pub fn new(reconciler: Reconciler, policies: watch::Receiver<Loaded>) -> Self {
        let writer = &reconciler.writer;
        let triggers = Triggers::start(&writer.api, &writer.owner, reconciler.enforce);
        Self {
            reconciler,
            policies,
            triggers,
            supersession: None,
            pause: Duration::ZERO,
            backoff: FIRST_RETRY,
            listed: Instant::now(),
            hurried: None,
        }
    }

    /// Waits until a pass is due and makes it. `None` if the cluster could not be read.
    pub async fn next_pass(&mut self) -> Option<Pass> {
        let must_list = self.until_due().await;
        let loaded = self
            .policies
            .wait_for(|it| !it.is_partial)
            .await
            .ok()?
            .clone();
        let supersession = Supersession {
            policies: self.policies.clone(),
            set: loaded.set.clone(),
        };
        self.supersession = Some(supersession.clone());
        let may_hurry = self.hurried.is_none_or(|it| it.elapsed() < LONGEST_HURRY);
        self.reconciler.writer.supersession = may_hurry.then_some(supersession);
        // Asked first, so that an exception that ends during the pass brings another.
        let exception_end = loaded.set.next_exception_end();

        let known = self.triggers.registrations().filter(|_| !must_list);
        let pass = self.reconciler.pass_over(&loaded, known).await;
        if let Err(error) = &pass {
            tracing::error!(error = format!("{error:#}"), "cannot sync");
            self.reconciler
                .writer
                .journal
                .metrics
                .sync_outcome("Cluster", "ReadFailed");
        }
        let pass = pass.ok();
        let was_hurried = pass.as_ref().is_some_and(|it| it.was_superseded);
        self.hurried = was_hurried.then(|| self.hurried.unwrap_or_else(Instant::now));
        let until_end =
            exception_end.map(|it| it.duration_since(SystemTime::now()).unwrap_or_default());
        self.pause = self
            .pause_after(pass.as_ref())
            .min(until_end.unwrap_or(RESYNC));
        pass
    }

    /// True if the cluster should be read afresh. That also finds the canaries of a killed manager.
    async fn until_due(&mut self) -> bool {
        let Some(supersession) = &mut self.supersession else {
            return true;
        };
        let is_quiet = tokio::select! {
            () = sleep(self.pause) => true,
            () = self.triggers.changed() => false,
            () = self.reconciler.surveyor.changed() => false,
            Ok(()) = self.policies.changed() => false,
        };
        timeout(DEBOUNCE, supersession.happened()).await.ok();
        let must_list = is_quiet && self.listed.elapsed() >= RESYNC;
        if must_list {
            self.listed = Instant::now();
        }
        must_list
    }

    fn pause_after(&mut self, pass: Option<&Pass>) -> Duration {
        let (is_troubled, longest) = match pass {
            // One bad policy must not slow the registration of the webhooks.
            Some(pass) if pass.waiting.is_some() => {
                (true, if pass.failures == 0 { POLL } else { POLL * 3 })
            }
            Some(pass) if pass.has_doubts || pass.was_early => (true, SLOW_POLL),
            Some(pass) => (pass.failures > 0, RESYNC),
            None => (true, RESYNC),
        };
        if !is_troubled {
            self.backoff = FIRST_RETRY;
            return RESYNC;
        }
        let pause = self.backoff.min(longest);
        self.backoff = pause * 2;
        pause
    }
}
