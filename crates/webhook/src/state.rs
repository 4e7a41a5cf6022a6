//! The policies and facts that requests see, swapped whole.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use holdfast_cluster::{FactWatch, Keeping, Watched};
use holdfast_facts::{FactSource, Facts, Packed, View};
use holdfast_policy::Loaded;
use holdfast_policy::PolicySet;
use holdfast_policy::engine::Share;
use holdfast_telemetry::Metrics;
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
    Files(Vec<Arc<Packed>>),
}

pub struct Keeper {
    from: FactsFrom,
    metrics: Arc<Metrics>,
    changed: Arc<Notify>,
}

/// A set of policies, and the watches of its facts.
struct Watching {
    set: Arc<PolicySet>,
    watches: HashMap<FactSource, Watch>,
}

#[derive(Clone)]
struct Watch {
    views: Vec<View>,
    running: Arc<FactWatch>,
}

impl Keeper {
    pub fn new(from: FactsFrom, metrics: Arc<Metrics>) -> Self {
        Self {
            from,
            metrics,
            changed: Arc::default(),
        }
    }

    /// Publishes nothing until the first set's facts have synced.
    pub async fn run(self, mut policies: watch::Receiver<Loaded>, publish: impl Fn(Snapshot)) {
        let first = policies.borrow_and_update().set.clone();
        let (mut wanted, mut in_force) = (Some(self.watch(first, &[])), None);
        let mut deadline: Option<Instant> = None;
        loop {
            let is_late = deadline.is_some_and(|deadline| deadline <= Instant::now());
            if let Some(ready) = wanted.take_if(|it| is_late || it.has_synced()) {
                (in_force, deadline) = (Some(ready), None);
            }
            if let Some(in_force) = &in_force {
                publish(self.snapshot(in_force));
            }
            tokio::select! {
                Ok(()) = policies.changed() => {
                    let loaded = policies.borrow_and_update().clone();
                    self.metrics.reload(loaded.error.is_none());
                    let running: Vec<_> = wanted.iter().chain(&in_force).collect();
                    wanted = Some(self.watch(loaded.set, &running));
                    // An earlier deadline stands, or a stream of reloads could put every one off.
                    deadline = deadline.or(in_force.is_some().then(|| Instant::now() + NEW_FACTS_TIMEOUT));
                }
                () = self.changed.notified() => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
            }
        }
    }

    fn watch(&self, set: Arc<PolicySet>, running: &[&Watching]) -> Watching {
        let mut watches = HashMap::new();
        if let FactsFrom::Cluster(client, share) = &self.from {
            let mut views = views_of(&set);
            for source in share.fact_sources(&set) {
                let views = views.remove(&source).unwrap_or_default();
                let mut earlier = running.iter().filter_map(|it| it.watches.get(&source));
                let fitting = earlier.find(|it| views.iter().all(|view| it.views.contains(view)));
                let start = || self.start(client, &source, views);
                let watch = fitting.cloned().unwrap_or_else(start);
                watches.insert(source, watch);
            }
        }
        Watching { set, watches }
    }

    fn start(&self, client: &kube::Client, source: &FactSource, views: Vec<View>) -> Watch {
        let keeping = Keeping {
            views: views.clone(),
            ..Keeping::default()
        };
        let (metrics, changed) = (self.metrics.clone(), self.changed.clone());
        let on_error = move || metrics.watch_error();
        let running = FactWatch::start(client.clone(), source.clone(), keeping, changed, on_error);
        Watch {
            views,
            running: Arc::new(running),
        }
    }

    fn snapshot(&self, watching: &Watching) -> Snapshot {
        let set = watching.set.clone();
        let facts = match &self.from {
            FactsFrom::Files(objects) => indexed(&set, objects),
            FactsFrom::Cluster(..) => watching.facts(),
        };
        Snapshot { set, facts }
    }
}

impl Watching {
    fn has_synced(&self) -> bool {
        let mut watches = self.watches.values();
        watches.all(|watch| !matches!(watch.running.state(), Watched::Pending))
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        for source in self.set.fact_sources() {
            match self.watches.get(source).map(|it| it.running.state()) {
                Some(Watched::Synced(collection)) => facts.set(source.clone(), collection),
                Some(Watched::Missing) => {}
                Some(Watched::Pending | Watched::Forbidden) | None => {
                    facts.set_unreadable(source.clone())
                }
            }
        }
        facts
    }
}

fn views_of(set: &PolicySet) -> HashMap<FactSource, Vec<View>> {
    let mut views: HashMap<_, Vec<_>> = HashMap::new();
    for fact in set.field_policies().iter().flat_map(|it| it.facts.values()) {
        let of_source = views.entry(fact.source.clone()).or_default();
        if !of_source.contains(&fact.view) {
            of_source.push(fact.view.clone());
        }
    }
    views
}

/// Builds the views now, so that no request pays for one.
fn indexed(set: &PolicySet, objects: &[Arc<Packed>]) -> Facts {
    let facts = Facts::from_packed(set.fact_sources(), objects.iter().cloned());
    for (source, views) in views_of(set) {
        for (collection, view) in facts.get(&source).into_iter().cycle().zip(&views) {
            collection.view(view);
        }
    }
    facts
}
