//! The policies and facts that requests see, swapped whole.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use holdfast_cluster::{FactWatch, Watched};
use holdfast_facts::{FactSource, Facts};
use holdfast_policy::Loaded;
use holdfast_policy::PolicySet;
use holdfast_policy::engine::Share;
use holdfast_telemetry::Metrics;
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};

/// How long reloaded policies wait for facts that only they read. After that, such rules can't be judged.
const NEW_FACTS_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Snapshot {
    pub set: Arc<PolicySet>,
    pub facts: Facts,
}

pub enum FactsFrom {
    Cluster(kube::Client, Share),
    Files(Vec<Value>),
}

pub struct Keeper {
    from: FactsFrom,
    metrics: Arc<Metrics>,
    watches: HashMap<FactSource, FactWatch>,
    changed: Arc<Notify>,
}

impl Keeper {
    pub fn new(from: FactsFrom, metrics: Arc<Metrics>) -> Self {
        Self {
            from,
            metrics,
            watches: HashMap::new(),
            changed: Arc::default(),
        }
    }

    /// Publishes nothing until the first set's facts have synced.
    pub async fn run(mut self, mut policies: watch::Receiver<Loaded>, publish: impl Fn(Snapshot)) {
        let mut wanted = policies.borrow_and_update().set.clone();
        let (mut in_force, mut deadline): (Option<Arc<PolicySet>>, Option<Instant>) = (None, None);
        loop {
            self.watch_only(in_force.iter().chain([&wanted]));
            if self.has_synced(&wanted)
                || deadline.is_some_and(|deadline| deadline <= Instant::now())
            {
                (in_force, deadline) = (Some(wanted.clone()), None);
                self.watch_only([&wanted].into_iter());
            }
            if let Some(set) = &in_force {
                publish(self.snapshot(set.clone()));
            }
            tokio::select! {
                Ok(()) = policies.changed() => {
                    let loaded = policies.borrow_and_update().clone();
                    self.metrics.reload(loaded.error.is_none());
                    wanted = loaded.set;
                    deadline = in_force.is_some().then(|| Instant::now() + NEW_FACTS_TIMEOUT);
                }
                () = self.changed.notified() => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
            }
        }
    }

    fn watch_only<'a>(&mut self, sets: impl Iterator<Item = &'a Arc<PolicySet>>) {
        let FactsFrom::Cluster(client, share) = &self.from else {
            return;
        };
        let mut running = std::mem::take(&mut self.watches);
        for source in sets.flat_map(|set| share.fact_sources(set)) {
            self.watches.entry(source.clone()).or_insert_with(|| {
                running.remove(&source).unwrap_or_else(|| {
                    let metrics = self.metrics.clone();
                    FactWatch::start(
                        client.clone(),
                        source.clone(),
                        self.changed.clone(),
                        move || metrics.watch_error(),
                    )
                })
            });
        }
    }

    fn has_synced(&self, set: &PolicySet) -> bool {
        let mut watches = set
            .fact_sources()
            .iter()
            .filter_map(|source| self.watches.get(source));
        watches.all(|watch| !matches!(watch.state(), Watched::Pending))
    }

    fn watched(&self, sources: &[FactSource]) -> Facts {
        let mut facts = Facts::default();
        for source in sources {
            match self.watches.get(source).map(FactWatch::state) {
                Some(Watched::Synced(collection)) => facts.set(source.clone(), collection),
                Some(Watched::Missing) => {}
                Some(Watched::Pending | Watched::Forbidden) | None => {
                    facts.set_unreadable(source.clone())
                }
            }
        }
        facts
    }

    fn snapshot(&self, set: Arc<PolicySet>) -> Snapshot {
        let facts = match &self.from {
            FactsFrom::Files(objects) => {
                Facts::from_objects(set.fact_sources(), objects.iter().cloned())
            }
            FactsFrom::Cluster(..) => self.watched(set.fact_sources()),
        };
        // Built here, so that no request pays for an index.
        for fact in set
            .field_policies()
            .iter()
            .flat_map(|policy| policy.facts.values())
        {
            if let Some(collection) = facts.get(&fact.source) {
                collection.view(&fact.view);
            }
        }
        Snapshot { set, facts }
    }
}
