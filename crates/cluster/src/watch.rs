//! Keeps one source of facts in step with the cluster.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use holdfast_core::Object;
use holdfast_facts::{Collection, FactSource};
use kube::api::{ApiResource, DynamicObject};
use kube::core::GroupVersionKind;
use kube::runtime::watcher::{self, Event};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

/// Short, because facts grow stale from the moment that the API server takes writes again.
const RETRY: Duration = Duration::from_millis(500);
const MISSING_RETRY: Duration = Duration::from_secs(1);
/// Ample for a role that was only just granted to take effect.
const FORBIDDEN_PATIENCE: Duration = Duration::from_secs(30);
/// Lets a burst of changes share one rebuild.
const BETWEEN_UPDATES: Duration = Duration::from_millis(20);

#[derive(Clone, Default)]
pub enum Watched {
    #[default]
    Pending,
    /// The cluster doesn't serve the kind, so nothing is known of it.
    Missing,
    /// It has never been allowed to list them.
    Forbidden,
    Synced(Arc<Collection>),
}

/// The watch ends when this is dropped.
pub struct FactWatch {
    state: watch::Receiver<Watched>,
    _task: JoinSet<()>,
}

type Objects = HashMap<(String, String), Arc<Value>>;

struct Follower {
    source: FactSource,
    objects: Objects,
    /// A list under way. It replaces `objects` whole, so that no request sees a part of it.
    relisted: Objects,
}

impl FactWatch {
    pub fn start(
        client: kube::Client,
        source: FactSource,
        changed: Arc<Notify>,
        on_error: impl Fn() + Send + 'static,
    ) -> Self {
        let (sender, state) = watch::channel(Watched::Pending);
        let publish = move |state: Watched| {
            sender.send_replace(state);
            changed.notify_one();
        };
        let follower = Follower {
            source,
            objects: Objects::new(),
            relisted: Objects::new(),
        };
        Self {
            state,
            _task: JoinSet::from_iter([follower.run(client, publish, on_error)]),
        }
    }

    pub fn state(&self) -> Watched {
        self.state.borrow().clone()
    }
}

impl Follower {
    async fn run(mut self, client: kube::Client, publish: impl Fn(Watched), on_error: impl Fn()) {
        let FactSource {
            kind,
            resource,
            namespace,
            selector,
        } = self.source.clone();
        let served = ApiResource::from_gvk_with_plural(
            &GroupVersionKind::gvk(&kind.group, &kind.version, &kind.kind),
            &resource,
        );
        let api = match &namespace {
            Some(namespace) => {
                kube::Api::<DynamicObject>::namespaced_with(client, namespace, &served)
            }
            None => kube::Api::all_with(client, &served),
        };
        let config = watcher::Config::default().labels(&selector.to_string());
        let (mut last_failure, mut patience) = (None, Some(Instant::now() + FORBIDDEN_PATIENCE));
        // Every failure starts over with a list: a restored etcd or a CRD made anew leaves nothing to resume.
        loop {
            let mut batches = watcher::watcher(api.clone(), config.clone())
                .boxed()
                .ready_chunks(1024);
            let error = loop {
                let batch = batches.next().await.unwrap_or_default();
                match batch.into_iter().try_fold(false, |changed, event| {
                    event.map(|event| self.apply(event) | changed)
                }) {
                    Err(error) => break error,
                    Ok(false) => {}
                    Ok(true) => {
                        (last_failure, patience) = (None, None);
                        publish(Watched::Synced(Arc::new(
                            self.objects.values().cloned().collect(),
                        )));
                        sleep(BETWEEN_UPDATES).await;
                    }
                }
            };
            let code = status_code(&error);
            let is_news = last_failure.replace(code) != Some(code);
            match code {
                Some(410) => {}
                Some(404) if is_news => {
                    tracing::info!(resource, "the cluster doesn't serve this kind of fact yet");
                    publish(Watched::Missing);
                }
                Some(404) => sleep(MISSING_RETRY).await,
                _ => {
                    on_error();
                    if is_news {
                        tracing::warn!(resource, %error, "cannot watch facts; the last ones seen stay in use");
                    }
                    // Waiting for ever would leave the writes that need no such fact without a webhook too.
                    if code == Some(403) && patience.take_if(|end| *end <= Instant::now()).is_some()
                    {
                        tracing::error!(
                            resource,
                            "may not list these facts, so the rules that read them can't be judged"
                        );
                        publish(Watched::Forbidden);
                    }
                    sleep(RETRY).await;
                }
            }
        }
    }

    /// Whether `objects` changed.
    fn apply(&mut self, event: Event<DynamicObject>) -> bool {
        match event {
            Event::Init => self.relisted.clear(),
            Event::InitApply(object) => self.relisted.extend(self.entry(object)),
            Event::InitDone => {
                self.objects = std::mem::take(&mut self.relisted);
                return true;
            }
            Event::Apply(object) => {
                self.objects.extend(self.entry(object));
                return true;
            }
            Event::Delete(object) => {
                return self
                    .entry(object)
                    .and_then(|(key, _)| self.objects.remove(&key))
                    .is_some();
            }
        }
        false
    }

    fn entry(&self, mut object: DynamicObject) -> Option<((String, String), Arc<Value>)> {
        object.metadata.managed_fields = None;
        // The items of a built-in kind's list don't say what they are.
        let kind = &self.source.kind;
        object.types = Some(kube::core::TypeMeta {
            api_version: kind.api_version(),
            kind: kind.kind.clone(),
        });
        let object = serde_json::to_value(object).ok()?;
        Some((
            (object.namespace().into(), object.name().into()),
            Arc::new(object),
        ))
    }
}

fn status_code(error: &watcher::Error) -> Option<u16> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status))
        | WatchFailed(kube::Error::Api(status))
        | WatchError(status) => Some(status.code),
        _ => None,
    }
}
