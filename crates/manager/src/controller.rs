//! When to make a pass: on any change, again after a failure, and now and then regardless.

use std::time::Duration;

use holdfast_policy::Loaded;
use tokio::sync::watch;
use tokio::time::sleep;

use super::reconciler::{Pass, Reconciler};
use super::triggers::Triggers;

/// Gathers a burst of changes, and paces a quarrel with another controller.
const DEBOUNCE: Duration = Duration::from_millis(200);
const FIRST_RETRY: Duration = Duration::from_millis(500);
/// Nothing tells of a replica that starts to answer or switches its certificate.
const POLL: Duration = Duration::from_secs(2);
/// Also the longest backoff. Certificates come due without any event.
const RESYNC: Duration = Duration::from_secs(60);

pub struct Controller {
    reconciler: Reconciler,
    policies: watch::Receiver<Loaded>,
    triggers: Triggers,
    /// `None` before the first pass.
    pause: Option<Duration>,
    backoff: Duration,
}

impl Controller {
    pub fn new(reconciler: Reconciler, policies: watch::Receiver<Loaded>) -> Self {
        let writer = &reconciler.writer;
        let triggers = Triggers::start(&writer.api.client, &writer.owner, reconciler.enforce);
        Self {
            reconciler,
            policies,
            triggers,
            pause: None,
            backoff: FIRST_RETRY,
        }
    }

    /// Waits until a pass is due and makes it. `None` if the cluster could not be read.
    pub async fn next_pass(&mut self) -> Option<Pass> {
        if let Some(pause) = self.pause {
            tokio::select! {
                () = sleep(pause) => {}
                () = self.triggers.changed() => {}
                () = self.reconciler.surveyor.changed() => {}
                Ok(()) = self.policies.changed() => {}
            }
            sleep(DEBOUNCE).await;
        }
        let loaded = self
            .policies
            .wait_for(|it| !it.is_partial)
            .await
            .ok()?
            .clone();
        let pass = self.reconciler.pass(&loaded).await;
        if let Err(error) = &pass {
            tracing::error!(error = format!("{error:#}"), "cannot sync");
            self.reconciler
                .writer
                .journal
                .metrics
                .sync_outcome("Cluster", "ReadFailed");
        }
        let pass = pass.ok();
        self.pause = Some(match &pass {
            Some(Pass {
                failures: 0,
                waiting,
                ..
            }) => {
                self.backoff = FIRST_RETRY;
                if waiting.is_some() { POLL } else { RESYNC }
            }
            _ => {
                let next = RESYNC.min(self.backoff * 2);
                let pause = std::mem::replace(&mut self.backoff, next);
                // One bad policy must not slow the registration of the webhooks.
                let is_waiting = pass.as_ref().is_some_and(|it| it.waiting.is_some());
                if is_waiting {
                    pause.min(POLL * 3)
                } else {
                    pause
                }
            }
        });
        pass
    }
}
