//! The manager's writes, each of them reported.

use std::time::Duration;

use futures::StreamExt;
use holdfast_cluster::{self as cluster, Api, CONFLICT_RETRIES, Error, Outcome, Owner};
use serde_json::Value;
use tokio::time::Instant;

use super::controller::Supersession;
use super::journal::{Action, Journal, shortened};
use super::probe::{self, Canary};
use super::registrations::is_webhook;

/// How long API servers take to act on a change of admission objects. They reload VAPs once a second.
pub const SETTLING: Duration = Duration::from_secs(2);
/// The API server takes long to compile a VAP, on one core.
const CONCURRENT_WRITES: usize = 4;

pub struct Writer {
    pub api: Api,
    pub owner: Owner,
    pub journal: Journal,
    /// If set, newer policies end a wait.
    pub(super) supersession: Option<Supersession>,
    was_superseded: bool,
    last_write: Instant,
    last_vap_write: Instant,
    /// The last VAP or binding written, until it is known to be in force.
    unconfirmed: Option<Value>,
    failures: usize,
}

impl Writer {
    pub fn new(api: Api, owner: Owner, journal: Journal) -> Self {
        // A predecessor may have written a moment ago.
        Self {
            api,
            owner,
            journal,
            supersession: None,
            was_superseded: false,
            last_write: Instant::now(),
            last_vap_write: Instant::now(),
            unconfirmed: None,
            failures: 0,
        }
    }

    /// Whether every VAP and binding that was written is known to be in force.
    pub fn are_vaps_in_force(&self) -> bool {
        self.unconfirmed.is_none() && self.last_vap_write.elapsed() >= SETTLING
    }

    /// Gives every API server the time to hear of what was written so far.
    pub async fn pause(&self) {
        tokio::time::sleep_until(self.last_write + SETTLING).await;
    }

    /// Waits until all that was written is in force, so that what it replaces may go. False if it is not.
    pub async fn settle(&mut self) -> bool {
        let Some(mut supersession) = self.supersession.clone() else {
            return self.await_force().await;
        };
        tokio::select! {
            biased;
            is_settled = self.await_force() => is_settled,
            () = supersession.happened() => {
                self.was_superseded = true;
                false
            }
        }
    }

    /// It may be cut short. The canary that it then leaves is taken over by the next.
    async fn await_force(&mut self) -> bool {
        // A busy API server can take longer than any fixed pause to compile a VAP.
        if let Some(policy) = self.unconfirmed.clone() {
            match Canary::policy(&self.owner).confirm(&self.api).await {
                Ok(()) | Err(probe::Error::Obscured(_)) => self.unconfirmed = None,
                Err(error) => {
                    self.fail(Action::Update, &policy, &error.to_string()).await;
                    return false;
                }
            }
        }
        self.pause().await;
        true
    }

    /// Takes wanted objects, each with the live one if that was listed. Returns those that the cluster does not hold, and why.
    pub async fn ensure<'a>(
        &mut self,
        objects: impl Iterator<Item = (&'a Value, Option<&'a Value>)>,
    ) -> Vec<(&'a Value, String)> {
        let (api, owner) = (self.api.clone(), self.owner.clone());
        let stale =
            objects.filter(|(wanted, listed)| listed.is_none_or(|it| !cluster::holds(it, wanted)));
        let attempts = stale.map(|(wanted, listed)| Attempt::make(&api, &owner, wanted, listed));
        let mut attempts = futures::stream::iter(attempts).buffered(CONCURRENT_WRITES);
        let mut failed = Vec::new();
        while let Some(attempt) = attempts.next().await {
            let wanted = attempt.wanted;
            if let Err(error) = self.report(attempt).await {
                failed.push((wanted, error));
            }
        }
        failed
    }

    async fn report(
        &mut self,
        Attempt {
            wanted,
            live,
            result,
        }: Attempt<'_>,
    ) -> Result<(), String> {
        let action = if live.is_some() {
            Action::Update
        } else {
            Action::Create
        };
        match result {
            Ok((Outcome::Unchanged, _)) => Ok(()),
            Ok((_, stored)) => {
                self.last_write = Instant::now();
                self.journal.done(action, &stored).await;
                if !is_webhook(&stored) {
                    self.last_vap_write = self.last_write;
                    self.unconfirmed = Some(stored);
                }
                Ok(())
            }
            Err(error) => {
                // Ours does not exist yet where someone else's stands in its place.
                let action = if matches!(error, Error::Foreign(_)) {
                    Action::Create
                } else {
                    action
                };
                let error = error.to_string();
                self.fail(action, live.as_ref().unwrap_or(wanted), &error)
                    .await;
                Err(shortened(&error))
            }
        }
    }

    /// Whether the object is now gone.
    pub async fn delete(&mut self, live: &Value) -> bool {
        match self.api.delete(live).await {
            Ok(true) => self.journal.done(Action::Delete, live).await,
            Ok(false) => {}
            Err(error) => {
                self.fail(Action::Delete, live, &error.to_string()).await;
                return false;
            }
        }
        true
    }

    pub async fn fail(&mut self, action: Action, object: &Value, error: &str) {
        self.failures += 1;
        self.journal.failed(action, object, error).await;
    }

    /// Whether newer policies ended a wait since the last call.
    pub fn take_superseded(&mut self) -> bool {
        std::mem::take(&mut self.was_superseded)
    }

    /// How many writes failed since the last call.
    pub fn take_failures(&mut self) -> usize {
        std::mem::take(&mut self.failures)
    }
}

struct Attempt<'a> {
    wanted: &'a Value,
    live: Option<Value>,
    result: Result<(Outcome, Value), Error>,
}

impl<'a> Attempt<'a> {
    async fn make(api: &Api, owner: &Owner, wanted: &'a Value, listed: Option<&Value>) -> Self {
        let mut live = listed.cloned();
        let mut write = async |read: bool| {
            if read {
                live = api.live(wanted).await?;
            }
            cluster::ensure(api, owner, wanted, live.as_ref()).await
        };
        let mut result = write(listed.is_none()).await;
        for _ in 0..CONFLICT_RETRIES {
            // Someone else wrote or deleted it first.
            if result
                .as_ref()
                .is_err_and(|it| it.is_conflict() || it.is_not_found())
            {
                result = write(true).await;
            }
        }
        Self {
            wanted,
            live,
            result,
        }
    }
}
