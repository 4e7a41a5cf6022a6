//! The manager's writes, each of them reported.

use std::time::Duration;

use futures::StreamExt;
use holdfast_cluster::{self as cluster, Api, CONFLICT_RETRIES, Error, Outcome, Owner};
use serde_json::Value;
use tokio::time::Instant;

use super::journal::{Action, Journal};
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
    last_write: Instant,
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
            last_write: Instant::now(),
            unconfirmed: None,
            failures: 0,
        }
    }

    /// Gives every API server the time to hear of what was written so far.
    pub async fn pause(&self) {
        tokio::time::sleep_until(self.last_write + SETTLING).await;
    }

    /// Waits until all that was written is in force, so that what it replaces may go. False if it is not.
    pub async fn settle(&mut self) -> bool {
        // A busy API server can take longer than any fixed pause to compile a VAP.
        if let Some(policy) = self.unconfirmed.take() {
            match Canary::policy(&self.owner).confirm(&self.api).await {
                Ok(()) | Err(probe::Error::Obscured(_)) => {}
                Err(error) => {
                    self.fail(Action::Update, &policy, &error.to_string()).await;
                    self.unconfirmed = Some(policy);
                    return false;
                }
            }
        }
        self.pause().await;
        true
    }

    /// Takes wanted objects, each with the live one if that was listed. Returns those that the cluster does not hold.
    pub async fn ensure<'a>(
        &mut self,
        objects: impl Iterator<Item = (&'a Value, Option<&'a Value>)>,
    ) -> Vec<&'a Value> {
        let (api, owner) = (self.api.clone(), self.owner.clone());
        let attempts = objects.map(|(wanted, listed)| Attempt::make(&api, &owner, wanted, listed));
        let mut attempts = futures::stream::iter(attempts).buffered(CONCURRENT_WRITES);
        let mut failed = Vec::new();
        while let Some(attempt) = attempts.next().await {
            let wanted = attempt.wanted;
            if !self.report(attempt).await {
                failed.push(wanted);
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
    ) -> bool {
        let action = if live.is_some() {
            Action::Update
        } else {
            Action::Create
        };
        match result {
            Ok((Outcome::Unchanged, _)) => true,
            Ok((_, stored)) => {
                self.last_write = Instant::now();
                self.journal.done(action, &stored).await;
                if !is_webhook(&stored) {
                    self.unconfirmed = Some(stored);
                }
                true
            }
            Err(error) => {
                // Ours does not exist yet where someone else's stands in its place.
                let action = if matches!(error, Error::Foreign(_)) {
                    Action::Create
                } else {
                    action
                };
                self.fail(action, live.as_ref().unwrap_or(wanted), &error.to_string())
                    .await;
                false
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
            if result.as_ref().is_err_and(Error::is_conflict) {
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
