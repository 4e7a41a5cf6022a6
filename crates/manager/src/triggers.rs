//! Watches that say when a pass is needed. A pass reads afresh, so they keep nothing.

use std::sync::Arc;

use futures::StreamExt;
use holdfast_cluster::{self as cluster, Owner, PROBE_LABEL, kinds};
use holdfast_policy::render::Enforce;
use kube::api::DynamicObject;
use kube::core::PartialObjectMeta;
use kube::runtime::{WatchStreamExt, watcher};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::{names, registrations};

/// The watches end when this is dropped.
pub struct Triggers {
    changed: Arc<Notify>,
    watches: JoinSet<()>,
}

impl Triggers {
    pub fn start(client: &kube::Client, owner: &Owner, enforce: Enforce) -> Self {
        let mut triggers = Self {
            changed: Arc::default(),
            watches: JoinSet::new(),
        };
        let ours = format!("{},!{PROBE_LABEL}", owner.selector());
        for kind in registrations::KINDS {
            let api = kube::Api::all_with(client.clone(), &kind.resource());
            triggers.watch(api, kind.name, watcher::Config::default().labels(&ours));
        }
        if let Owner::Installation { namespace } = owner
            && enforce != Enforce::Vap
        {
            for (kind, name) in [
                (kinds::SECRET, names::SECRET),
                (kinds::SERVICE, names::SERVICE),
            ] {
                let api = kube::Api::namespaced_with(client.clone(), namespace, &kind.resource());
                let named = format!("metadata.name={name}");
                triggers.watch(api, kind.name, watcher::Config::default().fields(&named));
            }
        }
        triggers
    }

    /// Any number of changes since the last call count as one.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    fn watch(
        &mut self,
        api: kube::Api<PartialObjectMeta<DynamicObject>>,
        kind: &'static str,
        config: watcher::Config,
    ) {
        let changed = self.changed.clone();
        let mut events = watcher(api, config).default_backoff().boxed();
        self.watches.spawn(async move {
            while let Some(event) = events.next().await {
                match event {
                    Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => {}
                    Ok(_) => changed.notify_one(),
                    Err(watcher::Error::InitialListFailed(error)) => {
                        let error = cluster::Error::from(error);
                        // The pass itself says if the cluster lacks a kind.
                        if !error.is_not_found() {
                            tracing::warn!(kind, %error, "cannot watch");
                        }
                    }
                    Err(error) => tracing::debug!(kind, %error, "the watch broke off"),
                }
            }
        });
    }
}
