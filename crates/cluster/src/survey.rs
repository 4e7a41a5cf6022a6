//! Follows what registration depends on: the CRDs of the policies' kinds, and where guarded objects are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use holdfast_core::Gvk;
use holdfast_facts::{Collection, FactSource, Facts};
use holdfast_policy::doors::{Definition, Survey, holders};
use holdfast_policy::render::Enforce;
use holdfast_policy::{PolicySet, Projection};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{FactWatch, Keeping, Watched};

/// How long a survey waits for a new watch's first list.
const PATIENCE: Duration = Duration::from_secs(3);
/// A survey judges every guarded object, so a busy kind must not have one made for each event.
const BETWEEN_SURVEYS: Duration = Duration::from_millis(250);

pub struct Surveyor {
    client: kube::Client,
    changed: Arc<Notify>,
    watches: HashMap<FactSource, Watch>,
    last: Option<Last>,
    /// When to look at a change that was heard of.
    due: Option<Instant>,
}

struct Watch {
    kept: Projection,
    running: FactWatch,
}

struct Last {
    set: Arc<PolicySet>,
    enforce: Enforce,
    survey: Arc<Survey>,
}

fn crds() -> FactSource {
    FactSource {
        kind: Gvk::new("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
        resource: "customresourcedefinitions".into(),
        ..FactSource::default()
    }
}

/// What the watch of CRDs keeps beside the projection, which matters only if CRDs are guarded themselves.
const DEFINITION: &str = "holdfast.dev/definition";

impl Surveyor {
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            changed: Arc::default(),
            watches: HashMap::new(),
            last: None,
            due: None,
        }
    }

    /// What could not be read in time is left unknown, and [`Self::changed`] tells when it has been.
    pub async fn survey(&mut self, set: &Arc<PolicySet>, enforce: Enforce) -> Arc<Survey> {
        let deadline = Instant::now() + PATIENCE;
        let mut started = Vec::new();
        let survey = loop {
            let survey = self.look(set, enforce, &mut started);
            let is_pending = |source| {
                self.watches
                    .get(source)
                    .is_some_and(|it| it.running.is_loading())
            };
            if !started.iter().any(is_pending)
                || timeout_at(deadline, self.changed.notified()).await.is_err()
            {
                break Arc::new(survey);
            }
        };
        self.last = Some(Last {
            set: set.clone(),
            enforce,
            survey: survey.clone(),
        });
        survey
    }

    /// Whether some first list has neither ended nor failed.
    pub fn is_loading(&self) -> bool {
        self.watches.values().any(|it| it.running.is_loading())
    }

    /// Returns once a survey would differ from the last. Dropping it loses no change.
    pub async fn changed(&mut self) {
        loop {
            if self.due.is_none() {
                self.changed.notified().await;
            }
            sleep_until(
                *self
                    .due
                    .get_or_insert_with(|| Instant::now() + BETWEEN_SURVEYS),
            )
            .await;
            self.due = None;
            let Some(last) = self.last.take() else {
                continue;
            };
            let is_news = self.look(&last.set, last.enforce, &mut Vec::new()) != *last.survey;
            self.last = Some(last);
            if is_news {
                return;
            }
        }
    }

    /// Starts the watches that are missing, and ends those that are no longer needed.
    fn look(&mut self, set: &PolicySet, enforce: Enforce, started: &mut Vec<FactSource>) -> Survey {
        let enforced = || set.field_policies().iter().filter(|it| !it.check_only);
        let mut survey = Survey::default();
        let names: Vec<_> = enforced().filter_map(|it| it.crd_name()).collect();
        survey.definitions = self.objects(&crds()).map(|all| definitions(&all, &names));

        let mut wanted: HashMap<FactSource, Projection> = HashMap::new();
        let mut guarded = Vec::new();
        for policy in enforced().filter(|_| enforce != Enforce::Vap) {
            if let Some(source) = survey.guarded_source(set, policy) {
                wanted
                    .entry(source.clone())
                    .or_default()
                    .add_deletion(policy);
                guarded.push(source);
                if !policy.target.namespace_selector.is_empty() {
                    wanted
                        .entry(FactSource::namespaces())
                        .or_default()
                        .add(["metadata", "labels"]);
                }
            }
        }
        if !names.is_empty() {
            wanted.entry(crds()).or_default();
        }
        self.watch_only(wanted, started);

        let mut facts = Facts::default();
        if let Some(namespaces) = self.objects(&FactSource::namespaces()) {
            facts.set(FactSource::namespaces(), namespaces);
        }
        guarded.sort();
        guarded.dedup();
        for source in guarded {
            if let Some(objects) = self.objects(&source) {
                let found = holders(set, &facts, &source, &objects);
                survey
                    .holders
                    .entry((source.kind.group, source.resource))
                    .or_default()
                    .extend(found);
            }
        }
        survey
    }

    fn objects(&self, source: &FactSource) -> Option<Arc<Collection>> {
        match self.watches.get(source)?.running.state() {
            Watched::Synced(objects) => Some(objects),
            Watched::Missing => Some(Arc::default()),
            Watched::Pending | Watched::Retrying | Watched::Forbidden => None,
        }
    }

    fn watch_only(
        &mut self,
        wanted: HashMap<FactSource, Projection>,
        started: &mut Vec<FactSource>,
    ) {
        let mut running = std::mem::take(&mut self.watches);
        for (source, mut kept) in wanted {
            kept.add_identity();
            let watch = running
                .remove(&source)
                .filter(|it| it.kept == kept)
                .unwrap_or_else(|| {
                    started.push(source.clone());
                    self.start(source.clone(), kept)
                });
            self.watches.insert(source, watch);
        }
    }

    fn start(&self, source: FactSource, kept: Projection) -> Watch {
        let (projection, is_crd) = (kept.clone(), source == crds());
        let reduce = move |object: Value| {
            let definition = is_crd.then(|| Definition::of(&object));
            let mut reduced = projection.apply(object);
            if let Some(definition) = definition {
                reduced[DEFINITION] = json!(definition);
            }
            reduced
        };
        let mut keeping = Keeping {
            reduce: Box::new(reduce),
            ..Keeping::default()
        };
        if is_crd {
            // One can have a megabyte.
            keeping.page_size = 10;
        }
        let running = FactWatch::start(
            self.client.clone(),
            source,
            keeping,
            self.changed.clone(),
            || {},
        );
        Watch { kept, running }
    }
}

fn definitions(crds: &Collection, names: &[String]) -> BTreeMap<String, Definition> {
    let definition = |name: &String| {
        let definition = Definition::deserialize(&crds.get("", name)?[DEFINITION]).ok()?;
        Some((name.clone(), definition))
    };
    names.iter().filter_map(definition).collect()
}
