//! Judges the requests that reach objects which they do not carry, by reading those from the cluster.
//!
//! A watch would be cheaper, but could miss an object that was created a moment ago.

use std::collections::HashMap;
use std::time::Duration;

use futures::StreamExt;
use holdfast_cluster::{Error, Lookup, Resource};
use holdfast_core::{Decision, Request};
use holdfast_policy::doors::{Cascade, Door, Owners, Passage, Search};
use holdfast_policy::engine::Share;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::state::Snapshot;

/// Leaves time to answer before the API server gives up.
const PATIENCE: Duration = Duration::from_secs(8);
const SEARCHES_AT_ONCE: usize = 8;
/// For all requests together, since each search holds a page of objects.
static SEARCHES: Semaphore = Semaphore::const_new(SEARCHES_AT_ONCE);
const NO_CLUSTER: &str = "serve runs with --offline";

struct Reading {
    lookup: Option<Lookup>,
    deadline: Instant,
}

impl Reading {
    fn new(snapshot: &Snapshot) -> Self {
        Self {
            lookup: snapshot.client.clone().map(Lookup::new),
            deadline: Instant::now() + PATIENCE,
        }
    }

    fn lookup(&self) -> Result<&Lookup, String> {
        self.lookup.as_ref().ok_or_else(|| NO_CLUSTER.into())
    }

    /// The error is for a message.
    async fn wait<T>(&self, answer: impl Future<Output = Result<T, Error>>) -> Result<T, String> {
        let late = |_| {
            format!(
                "no answer from the API server within {} s",
                PATIENCE.as_secs()
            )
        };
        timeout_at(self.deadline, answer)
            .await
            .map_err(late)?
            .map_err(|error| error.to_string())
    }

    async fn parent(
        &self,
        passage: &Passage<'_>,
        namespace: &str,
    ) -> Result<Option<Value>, String> {
        let resource = Resource {
            kind: passage.parent.clone(),
            plural: passage.policy().target.resource.clone(),
            namespaced: true,
        };
        self.wait(self.lookup()?.api.get(resource, namespace, passage.name()))
            .await
    }

    async fn search(&self, cascade: &Cascade<'_>, search: &Search<'_>, is_owner: bool) -> Decision {
        let mut decision = Decision::default();
        let mut owners = Owners::of(cascade.subject());
        let searched = async {
            let (lookup, namespace) = (self.lookup()?, search.namespace);
            let resource = self.wait(lookup.resource_of(search.policy())).await?;
            let Some(resource) = resource.filter(|it| it.namespaced || namespace.is_empty()) else {
                return Ok(());
            };
            let _turn = self.wait(async { Ok(SEARCHES.acquire().await) }).await?;
            let mut pages = lookup.pages(
                resource,
                namespace,
                &search.selector().to_string(),
                search.needs_only_metadata(),
            );
            while let Some(page) = self.wait(pages.next()).await? {
                for object in page {
                    if !is_owner
                        || (cascade.minds(search, &object)
                            && self.is_awaited(&object, &mut owners).await?)
                    {
                        cascade.judge(search, object, &mut decision);
                    }
                    if cascade.is_settled(&decision) {
                        return Ok(());
                    }
                }
            }
            Ok::<_, String>(())
        };
        if let Err(cause) = searched.await {
            cascade.give_up(search, &cause, &mut decision);
        }
        decision
    }

    async fn is_awaited(&self, object: &Value, owners: &mut Owners) -> Result<bool, String> {
        loop {
            let owner = match owners.wait_for(object) {
                Ok(answer) => return Ok(answer),
                Err(owner) => owner,
            };
            let lookup = self.lookup()?;
            let read = async {
                Ok(lookup
                    .owner(&owner.kind, &owner.namespace, &owner.name)
                    .await)
            };
            let found = self.wait(read).await?.unwrap_or(Some(Value::Null));
            owners.learn(*owner, found.as_ref());
        }
    }
}

pub async fn judge_stand_in(
    door: Door,
    request: &Request,
    share: Share,
    snapshot: &Snapshot,
    decision: &mut Decision,
) {
    let (Snapshot { set, facts, .. }, reading) = (snapshot, Reading::new(snapshot));
    let policies: Vec<_> = door.policies(set, request).collect();
    let Some(first) = policies.first() else {
        return;
    };
    let definition = match first.crd_name().zip(reading.lookup.as_ref()) {
        Some((name, lookup)) => reading.wait(lookup.definition(&name)).await,
        None => Ok(None),
    };
    let definition = match (definition, set.definition(first)) {
        (Ok(Some(live)), _) => Some(live),
        (Err(cause), None) => return door.give_up(&policies, request, &cause, decision),
        (_, given) => given,
    };
    let mut parents = HashMap::new();
    for policy in policies {
        let Some(passage) = door.passage(policy, request, definition.as_ref(), facts) else {
            continue;
        };
        if let Some(glimpse) = passage.glimpse() {
            passage.judge(set, facts, &glimpse, share, decision);
            continue;
        }
        let version = &passage.parent.version;
        if !parents.contains_key(version) {
            parents.insert(
                version.clone(),
                reading.parent(&passage, &request.namespace).await,
            );
        }
        match &parents[version] {
            Ok(Some(parent)) => passage.judge(set, facts, parent, share, decision),
            // The API server will say so itself.
            Ok(None) => {}
            Err(cause) => passage.give_up(cause, decision),
        }
    }
}

pub async fn judge_cascade(
    request: &Request,
    is_owner: bool,
    snapshot: &Snapshot,
    decision: &mut Decision,
) {
    let of = if is_owner {
        Cascade::of_owner
    } else {
        Cascade::of
    };
    let Some(cascade) = of(&snapshot.set, &snapshot.facts, request) else {
        return;
    };
    let (reading, searches) = (Reading::new(snapshot), cascade.searches());
    let pending: Vec<_> = searches
        .iter()
        .map(|it| reading.search(&cascade, it, is_owner))
        .collect();
    let mut verdicts = futures::stream::iter(pending).buffered(SEARCHES_AT_ONCE);
    while !cascade.is_settled(decision)
        && let Some(found) = verdicts.next().await
    {
        Cascade::gather(found, decision);
    }
}
