//! Adds a cluster's FieldPolicies, and its version, to the policies from files.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use holdfast_cluster::{Api, Client, Error, Filter, Mirrored, kinds};
use holdfast_core::{KubeVersion, Object};
use holdfast_policy::stored::{self, Resolver};
use holdfast_policy::{Loaded, Options, PolicySet};
use holdfast_yaml::Document;
use serde_json::Value;
use tokio::sync::watch::{self, Receiver, Sender};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Sources, lines};

const VERSION_RETRY: Duration = Duration::from_secs(1);
/// A control plane is upgraded under running pods.
const VERSION_REFRESH: Duration = Duration::from_secs(300);
/// Lets a burst of changes share one compilation.
const BETWEEN_MERGES: Duration = Duration::from_millis(50);

/// The FieldPolicies in force in the cluster, less those that `given` has a version of.
pub async fn cluster_policies(api: &Api, given: &[Document]) -> Result<Vec<Document>, Error> {
    let is_policy = |it: &&Document| it.value.kind() == kinds::FIELD_POLICY.name;
    let names: HashSet<_> = given
        .iter()
        .filter(is_policy)
        .map(|it| it.value.name())
        .collect();
    let objects = api
        .list(&kinds::FIELD_POLICY, "", Filter::ALL)
        .await?
        .into_iter()
        .flatten();
    let objects: Vec<_> = objects
        .filter(|it| !names.contains(it.name()))
        .map(Arc::new)
        .collect();
    let stored = Resolver::default().resolve([].into_iter(), &objects);
    Ok(stored::documents(&stored).cloned().collect())
}

impl Sources {
    /// Like [`Self::watch`], with the cluster's policies. It is partial until they were first listed.
    pub fn watch_in(&self, client: Client) -> anyhow::Result<Receiver<Loaded>> {
        let files = self.watch()?;
        let (sender, receiver) = watch::channel(Loaded {
            is_partial: true,
            ..files.borrow().clone()
        });
        let sources = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                () = follow(sources, Api::reading(client), files, &sender) => {}
            }
        });
        Ok(receiver)
    }
}

async fn follow(sources: Sources, api: Api, mut files: Receiver<Loaded>, sender: &Sender<Loaded>) {
    let mut mirror = api.mirror(&kinds::FIELD_POLICY, "");
    let mut version = loop {
        match api.version().await {
            Ok(version) => break version,
            Err(error) if error.is_forbidden() || error.is_not_found() => break None,
            // The mirror says so if the cluster can't be reached.
            Err(_) => sleep(VERSION_RETRY).await,
        }
    };
    let mut refresh = Instant::now() + VERSION_REFRESH;
    let mut merger = Merger {
        sources,
        resolver: Resolver::default(),
        last: None,
    };
    loop {
        let objects = listed(&mirror.borrow_and_update());
        let from_files = files.borrow_and_update().clone();
        if let Some(objects) = objects {
            sender.send_replace(tokio::task::block_in_place(|| {
                merger.merge(from_files, objects, version)
            }));
            sleep(BETWEEN_MERGES).await;
        }
        loop {
            tokio::select! {
                Ok(()) = mirror.changed() => break,
                Ok(()) = files.changed() => break,
                () = sleep_until(refresh) => refresh += VERSION_REFRESH,
            }
            let now = api.version().await.unwrap_or(version);
            if std::mem::replace(&mut version, now) != now {
                break;
            }
        }
    }
}

/// `None` until the cluster has answered, and then `Some(None)` if it lacks the kind.
fn listed(mirror: &Mirrored) -> Option<Option<Vec<Arc<Value>>>> {
    Some(
        mirror
            .is_served?
            .then(|| mirror.objects.values().cloned().collect()),
    )
}

struct Merger {
    sources: Sources,
    resolver: Resolver,
    last: Option<Merged>,
}

/// A set, with all that it was made from.
struct Merged {
    files: Arc<PolicySet>,
    forms: Vec<Value>,
    version: Option<KubeVersion>,
    set: Arc<PolicySet>,
    error: Option<String>,
}

impl Merger {
    /// The set stays the same `Arc` while only statuses change.
    fn merge(
        &mut self,
        files: Loaded,
        objects: Option<Vec<Arc<Value>>>,
        version: Option<KubeVersion>,
    ) -> Loaded {
        let stored = self.resolver.resolve(
            stored::given(&files.set),
            objects.as_deref().unwrap_or_default(),
        );
        let forms = || stored::documents(&stored).map(|it| &it.value);
        let before = self.last.take();
        let merged = match before {
            Some(it)
                if Arc::ptr_eq(&it.files, &files.set)
                    && it.version == version
                    && it.forms.iter().eq(forms()) =>
            {
                it
            }
            before => {
                let merge = |files: &PolicySet| {
                    let options = Options {
                        kube_version: version,
                        ..self.sources.options()
                    };
                    stored::merge(files, &stored, &options)
                        .map(Arc::new)
                        .map_err(|it| lines(&it))
                };
                // Files that this cluster's version refuses are broken files, and must not freeze its own policies.
                let merged = merge(&files.set);
                let error = merged.as_ref().err().cloned();
                let set = merged.unwrap_or_else(|error| {
                    tracing::error!(
                        error,
                        "the policies do not suit this cluster; the last good set stays in force"
                    );
                    match before {
                        Some(it) => merge(&it.set).unwrap_or(it.set),
                        None => stored::merge(&files.set, &stored, &self.sources.options())
                            .map_or(files.set.clone(), Arc::new),
                    }
                });
                Merged {
                    files: files.set.clone(),
                    forms: forms().cloned().collect(),
                    version,
                    set,
                    error,
                }
            }
        };
        let Merged { set, error, .. } = self.last.insert(merged);
        Loaded {
            set: set.clone(),
            error: files.error.or(error.clone()),
            stored: objects.map(|_| stored.into()),
            is_partial: false,
        }
    }
}
