//! The policies and facts that requests see, swapped whole.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use holdfast_cluster::{FactWatch, Keeping, Watched};
use holdfast_facts::{FactSource, Facts, Packed, View};
use holdfast_policy::engine::Share;
use holdfast_policy::{Loaded, PolicySet, stored};
use holdfast_telemetry::Metrics;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};

/// How long new policies wait for facts that no earlier ones read. After that, such rules can't be judged.
const NEW_FACTS_TIMEOUT: Duration = Duration::from_secs(10);
/// The same for a policy that is stored in the cluster, whose author must not hold up other changes.
const STORED_FACTS_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Snapshot {
    pub set: Arc<PolicySet>,
    pub facts: Facts,
    /// `None` without a cluster.
    pub client: Option<kube::Client>,
}

pub enum FactsFrom {
    Cluster(kube::Client, Share),
    Files(Vec<Arc<Packed>>),
}

pub struct Keeper {
    from: FactsFrom,
    metrics: Arc<Metrics>,
    changed: Arc<Notify>,
    in_force: Option<Watching>,
    /// It waits for its facts.
    wanted: Option<Watching>,
}

/// A set of policies, and the watches of its facts.
struct Watching {
    set: Arc<PolicySet>,
    watches: HashMap<FactSource, Arc<Watch>>,
}

struct Watch {
    running: FactWatch,
    /// Only policies that the cluster stores read it, so a failed list is not waited out.
    is_for_stored: bool,
    /// `None` waits for as long as it takes.
    awaited_until: Option<Instant>,
}

impl Keeper {
    pub fn new(from: FactsFrom, metrics: Arc<Metrics>) -> Self {
        Self {
            from,
            metrics,
            changed: Arc::default(),
            in_force: None,
            wanted: None,
        }
    }

    /// Publishes nothing until the first whole set's facts have synced.
    pub async fn run(mut self, mut policies: watch::Receiver<Loaded>, publish: impl Fn(Snapshot)) {
        let mut last = policies.borrow_and_update().clone();
        self.want(&last);
        loop {
            if let Some(ready) = self.wanted.take_if(|it| it.awaited().next().is_none()) {
                ready.index();
                self.in_force = Some(ready);
            }
            if let Some(in_force) = &self.in_force {
                publish(self.snapshot(in_force));
            }
            let awaited = self.wanted.iter().flat_map(Watching::awaited);
            let deadline = awaited.filter_map(|it| it.awaited_until).min();
            tokio::select! {
                Ok(()) = policies.changed() => {
                    let loaded = policies.borrow_and_update().clone();
                    let is_new = !Arc::ptr_eq(&loaded.set, &last.set);
                    if (is_new && !last.is_partial) || loaded.error != last.error {
                        self.metrics.reload(loaded.error.is_none());
                    }
                    if is_new || last.is_partial {
                        self.want(&loaded);
                    }
                    last = loaded;
                }
                () = self.changed.notified() => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
            }
        }
    }

    fn want(&mut self, loaded: &Loaded) {
        if loaded.is_partial {
            return;
        }
        let (set, mut watches) = (loaded.set.clone(), HashMap::new());
        if let FactsFrom::Cluster(client, share) = &self.from {
            let of_files = sources_of_files(&set);
            for source in share.fact_sources(&set) {
                let mut earlier = self.wanted.iter().chain(&self.in_force);
                let running = earlier.find_map(|it| it.watches.get(&source).cloned());
                let start = || self.start(client, &source, !of_files.contains(&source));
                let watch = running.unwrap_or_else(start);
                watches.insert(source, watch);
            }
        }
        self.wanted = Some(Watching { set, watches });
    }

    fn start(&self, client: &kube::Client, source: &FactSource, is_for_stored: bool) -> Arc<Watch> {
        let (metrics, changed) = (self.metrics.clone(), self.changed.clone());
        let on_error = move || metrics.watch_error();
        let patience = match (is_for_stored, self.in_force.is_some()) {
            (false, false) => None,
            (true, true) => Some(STORED_FACTS_TIMEOUT),
            _ => Some(NEW_FACTS_TIMEOUT),
        };
        Arc::new(Watch {
            running: FactWatch::start(
                client.clone(),
                source.clone(),
                Keeping::default(),
                changed,
                on_error,
            ),
            is_for_stored,
            awaited_until: patience.map(|it| Instant::now() + it),
        })
    }

    fn snapshot(&self, watching: &Watching) -> Snapshot {
        let set = watching.set.clone();
        let (facts, client) = match &self.from {
            FactsFrom::Files(objects) => (indexed(&set, objects), None),
            FactsFrom::Cluster(client, _) => (watching.facts(), Some(client.clone())),
        };
        Snapshot { set, facts, client }
    }
}

impl Watching {
    /// Has the watches keep the set's views from now on.
    fn index(&self) {
        let mut views = views_of(&self.set);
        for (source, watch) in &self.watches {
            watch
                .running
                .keep_views(views.remove(source).unwrap_or_default());
        }
    }

    fn awaited(&self) -> impl Iterator<Item = &Arc<Watch>> {
        self.watches.values().filter(|watch| {
            let is_unsettled = match watch.running.state() {
                Watched::Pending => true,
                Watched::Retrying => !watch.is_for_stored,
                Watched::Missing | Watched::Forbidden | Watched::Synced(_) => false,
            };
            is_unsettled && watch.awaited_until.is_none_or(|end| Instant::now() < end)
        })
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        for source in self.set.fact_sources() {
            match self.watches.get(source).map(|it| it.running.state()) {
                Some(Watched::Synced(collection)) => facts.set(source.clone(), collection),
                Some(Watched::Missing) => {}
                _ => facts.set_unreadable(source.clone()),
            }
        }
        facts
    }
}

fn sources_of_files(set: &PolicySet) -> HashSet<FactSource> {
    let of_files = set
        .field_policies()
        .iter()
        .filter(|it| !stored::is_stored(it));
    let of_plain = set.admission_policies().fact_sources(set.schemas());
    of_files
        .flat_map(|it| it.fact_sources())
        .chain(of_plain)
        .collect()
}

fn views_of(set: &PolicySet) -> HashMap<FactSource, HashSet<View>> {
    let mut views: HashMap<_, HashSet<_>> = HashMap::new();
    for fact in set.field_policies().iter().flat_map(|it| it.facts.values()) {
        views
            .entry(fact.source.clone())
            .or_default()
            .insert(fact.view.clone());
    }
    views
}

/// Builds the views now, so that no request pays for one.
fn indexed(set: &PolicySet, objects: &[Arc<Packed>]) -> Facts {
    let facts = Facts::from_packed(set.fact_sources(), objects.iter().cloned());
    for (source, views) in views_of(set) {
        if let Some(collection) = facts.get(&source) {
            collection.keep_views(&views);
        }
    }
    facts
}
