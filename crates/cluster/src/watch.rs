//! Keeps one source of facts in step with the cluster.

use std::collections::HashSet;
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
    /// The first list has failed, and is being tried again.
    Retrying,
    /// The cluster doesn't serve the kind, so nothing is known of it.
    Missing,
    /// It has not been allowed to list them for some time.
    Forbidden,
    Synced(Arc<Collection>),
}

/// What a watch makes of its objects.
pub struct Keeping {
    /// Reduces an object to what is read of it. An event that changes none of that is no change.
    pub reduce: Box<dyn Fn(Value) -> Value + Send + Sync>,
    /// A page is parsed whole, which takes ten times its size.
    pub page_size: u32,
}

impl Default for Keeping {
    fn default() -> Self {
        Self {
            reduce: Box::new(|object| object),
            page_size: 250,
        }
    }
}

/// The watch ends when this is dropped.
pub struct FactWatch {
    state: watch::Receiver<Watched>,
    views: watch::Sender<HashSet<View>>,
    _task: JoinSet<()>,
}

struct Follower {
    source: FactSource,
    keeping: Keeping,
    views: watch::Receiver<HashSet<View>>,
    objects: Collection,
    /// A list under way. It replaces `objects` whole, so that no request sees a part of it.
    relisted: Collection,
}

/// A run of lists that were forbidden.
enum Refusal {
    None,
    Since(Instant),
    Reported,
}

impl Refusal {
    fn has_just_lasted(&mut self) -> bool {
        match self {
            Self::None => *self = Self::Since(Instant::now()),
            Self::Since(start) if start.elapsed() >= FORBIDDEN_PATIENCE => {
                *self = Self::Reported;
                return true;
            }
            Self::Since(_) | Self::Reported => {}
        }
        false
    }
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
        let views = watch::Sender::default();
        let follower = Follower {
            views: views.subscribe(),
            source,
            keeping,
            objects: Collection::default(),
            relisted: Collection::default(),
        };
        Self {
            state,
            views,
            _task: JoinSet::from_iter([follower.run(client, publish, on_error)]),
        }
    }

    /// Keeps these views in step with each event, so that no request pays for an index.
    pub fn keep_views(&self, views: HashSet<View>) {
        if let Watched::Synced(objects) = self.state() {
            views.iter().for_each(|view| drop(objects.view(view)));
        }
        self.views.send_replace(views);
    }

    /// Its first list has neither ended nor failed.
    pub fn is_loading(&self) -> bool {
        matches!(*self.state.borrow(), Watched::Pending)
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
        let (mut last_failure, mut is_pending, mut refusal) = (None, true, Refusal::None);
        // Every failure starts over with a list: a restored etcd or a CRD made anew leaves nothing to resume.
        loop {
            let mut events = watcher::watcher(api.clone(), config.clone()).boxed();
            let error = loop {
                match events.try_next().await {
                    Ok(Some(event)) => {
                        if self.apply(event) {
                            (last_failure, is_pending, refusal) = (None, false, Refusal::None);
                            self.objects.keep_views(&self.views.borrow());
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
                    if is_news && is_pending {
                        publish(Watched::Retrying);
                    }
                    if is_news {
                        let error = cause(error);
                        tracing::warn!(
                            resource,
                            error,
                            "cannot watch facts; the last ones seen stay in use"
                        );
                    }
                    // Waiting for ever would leave all writes without a webhook, or judged by stale facts.
                    if code == Some(403) && refusal.has_just_lasted() {
                        is_pending = false;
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

/// kube's own words may quote a credential.
fn cause(error: watcher::Error) -> String {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => {
            super::Error::from(error).to_string()
        }
        other => other.to_string(),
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
