//! Leader election. Every write names the version that it read, so two candidates cannot both win.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Api, Error, Owner, kinds};

/// How long a candidate watches a Lease stand still before it takes over.
const DURATION: Duration = Duration::from_secs(15);
/// A leader that cannot renew stops after this, well before anyone may take over.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const PERIOD: Duration = Duration::from_secs(2);

pub struct Lease {
    api: Api,
    namespace: String,
    name: &'static str,
    identity: String,
    /// Another's claim and when it was first seen. Timing it here makes clock skew harmless.
    observed: Option<(Value, Instant)>,
    renewed: Instant,
}

impl Lease {
    pub fn new(api: Api, namespace: &str, name: &'static str, identity: String) -> Self {
        Self {
            api,
            namespace: namespace.into(),
            name,
            identity,
            observed: None,
            renewed: Instant::now(),
        }
    }

    /// Returns once this process leads.
    pub async fn acquire(&mut self) {
        let mut said = String::new();
        loop {
            let reason = match self.claim().await {
                Ok(None) => return,
                Ok(Some(leader)) => format!("{leader} leads"),
                Err(error) => error.to_string(),
            };
            if reason != said {
                tracing::info!(reason, "waiting to lead");
                said = reason;
            }
            sleep(PERIOD).await;
        }
    }

    /// Renews the Lease, and returns once this process can no longer be sure that it leads.
    pub async fn keep(&mut self) {
        loop {
            let deadline = self.renewed + RENEW_DEADLINE;
            let renewal = async {
                sleep(PERIOD).await;
                self.claim().await
            };
            match timeout_at(deadline, renewal).await {
                Ok(Ok(None)) => {}
                Ok(Err(error)) => tracing::warn!(%error, "cannot renew the Lease"),
                Ok(Ok(Some(_))) | Err(_) => return,
            }
        }
    }

    /// Lets the next candidate lead at once, if this process holds the Lease.
    pub async fn release(&self) -> Result<(), Error> {
        if let Some(mut live) = self.read().await?
            && holder(&live) == self.identity
        {
            json_patch::merge(&mut live, &json!({"spec": {"holderIdentity": null}}));
            self.api.replace(&live).await?;
        }
        Ok(())
    }

    /// Takes or renews the Lease, or names the leader that stands in the way.
    async fn claim(&mut self) -> Result<Option<String>, Error> {
        let started = Instant::now();
        let now = format!("{:.6}", jiff::Timestamp::now());
        let mut spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": DURATION.as_secs(),
            "renewTime": now,
        });
        match self.read().await? {
            None => {
                let owner = Owner::installed_in(&self.namespace);
                let mut lease = owner.object(&kinds::LEASE, &self.namespace, self.name);
                spec["acquireTime"] = now.into();
                lease["spec"] = spec;
                owner.create_with_namespace(&self.api, &lease).await?;
            }
            Some(mut live) => {
                if holder(&live) != self.identity {
                    if !self.is_free(&live) {
                        return Ok(Some(holder(&live).into()));
                    }
                    let transitions = live["spec"]["leaseTransitions"].as_i64().unwrap_or(0);
                    spec["leaseTransitions"] = transitions.saturating_add(1).into();
                    spec["acquireTime"] = now.into();
                }
                json_patch::merge(&mut live, &json!({"spec": spec}));
                self.api.replace(&live).await?;
            }
        }
        self.renewed = started;
        Ok(None)
    }

    fn is_free(&mut self, live: &Value) -> bool {
        let claim = &live["spec"];
        self.observed.take_if(|(seen, _)| seen != claim);
        let (_, since) = self
            .observed
            .get_or_insert_with(|| (claim.clone(), Instant::now()));
        let duration = claim["leaseDurationSeconds"]
            .as_u64()
            .map_or(DURATION, Duration::from_secs);
        holder(live).is_empty() || since.elapsed() > duration
    }

    async fn read(&self) -> Result<Option<Value>, Error> {
        self.api
            .get(&kinds::LEASE, &self.namespace, self.name)
            .await
    }
}

fn holder(lease: &Value) -> &str {
    lease["spec"]["holderIdentity"].as_str().unwrap_or_default()
}
