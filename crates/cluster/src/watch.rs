//! Keeps one source of facts in step with the cluster.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use holdfast_facts::{Collection, FactSource, Packed, View};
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

/// What a watch makes of its objects.
pub struct Keeping {
    /// Kept in step with each event, so that no request pays for an index.
    pub views: Vec<View>,
    /// Reduces an object to what is read of it. An event that changes none of that is no change.
    pub reduce: Box<dyn Fn(Value) -> Value + Send + Sync>,
    /// A page is parsed whole, which takes ten times its size.
    pub page_size: u32,
}

impl Default for Keeping {
    fn default() -> Self {
        Self {
            views: Vec::new(),
            reduce: Box::new(|object| object),
            page_size: 250,
        }
    }
}

/// The watch ends when this is dropped.
pub struct FactWatch {
    state: watch::Receiver<Watched>,
    _task: JoinSet<()>,
}

struct Follower {
    source: FactSource,
    keeping: Keeping,
    objects: Collection,
    /// A list under way. It replaces `objects` whole, so that no request sees a part of it.
    relisted: Collection,
}

impl FactWatch {
    pub fn start(
        client: kube::Client,
        source: FactSource,
        keeping: Keeping,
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
            keeping,
            objects: Collection::default(),
            relisted: Collection::default(),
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
        let config = watcher::Config::default()
            .labels(&selector.to_string())
            .page_size(self.keeping.page_size);
        let (mut last_failure, mut patience) = (None, Some(Instant::now() + FORBIDDEN_PATIENCE));
        // Every failure starts over with a list: a restored etcd or a CRD made anew leaves nothing to resume.
        loop {
            let mut events = watcher::watcher(api.clone(), config.clone()).boxed();
            let error = loop {
                match events.try_next().await {
                    Ok(Some(event)) => {
                        if self.apply(event) {
                            (last_failure, patience) = (None, None);
                            publish(Watched::Synced(Arc::new(self.objects.clone())));
                        }
                    }
                    Ok(None) => return,
                    Err(error) => break error,
                }
            };
            let code = status_code(&error);
            let is_news = last_failure.replace(code) != Some(code);
            match code {
                Some(410) => {}
                Some(404) if is_news => {
                    tracing::info!(resource, "the cluster doesn't serve this kind yet");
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
            Event::Init => {
                self.relisted = Collection::default();
                for view in &self.keeping.views {
                    self.relisted.view(view);
                }
                false
            }
            Event::InitApply(object) => {
                self.relisted.put(self.objects.shared(self.pack(object)));
                false
            }
            Event::InitDone => {
                self.objects = std::mem::take(&mut self.relisted);
                true
            }
            Event::Apply(object) => self.objects.put(self.pack(object)),
            Event::Delete(object) => self.objects.remove(&self.pack(object)),
        }
    }

    fn pack(&self, object: DynamicObject) -> Arc<Packed> {
        let (mut metadata, mut json) = (object.metadata, object.data);
        metadata.managed_fields = None;
        if let Some(fields) = json.as_object_mut() {
            // The items of a built-in kind's list don't say what they are.
            let kind = &self.source.kind;
            fields.insert("apiVersion".into(), kind.api_version().into());
            fields.insert("kind".into(), kind.kind.clone().into());
            let metadata = serde_json::to_value(metadata).unwrap_or_default();
            fields.insert("metadata".into(), metadata);
        }
        Arc::new(Packed::new(&(self.keeping.reduce)(json)))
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
