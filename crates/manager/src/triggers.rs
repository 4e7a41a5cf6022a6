//! Watches that say when a pass is needed, and spare it the listing of a thousand policies.

use std::sync::Arc;

use futures::{FutureExt, StreamExt};
use holdfast_cluster::{self as cluster, Api, Mirrored, OWNER_LABEL, Owner, PROBE_LABEL, kinds};
use holdfast_policy::render::Enforce;
use kube::api::DynamicObject;
use kube::core::PartialObjectMeta;
use kube::runtime::{WatchStreamExt, watcher};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;

use super::names;
use super::registrations::{self, Registrations};

/// The watches end when this is dropped.
pub struct Triggers {
    registrations: [watch::Receiver<Mirrored>; 4],
    others_changed: Arc<Notify>,
    others: JoinSet<()>,
}

impl Triggers {
    pub fn start(api: &Api, owner: &Owner, enforce: Enforce) -> Self {
        let selector = format!("{OWNER_LABEL},!{PROBE_LABEL}");
        let mut triggers = Self {
            registrations: registrations::KINDS
                .each_ref()
                .map(|kind| api.mirror(kind, &selector)),
            others_changed: Arc::default(),
            others: JoinSet::new(),
        };
        if let Owner::Installation { namespace } = owner
            && enforce != Enforce::Vap
        {
            for (kind, name) in [
                (kinds::SECRET, names::SECRET),
                (kinds::SERVICE, names::SERVICE),
            ] {
                let api =
                    kube::Api::namespaced_with(api.client.clone(), namespace, &kind.resource());
                triggers.watch(api, kind.name, name);
            }
        }
        triggers
    }

    /// Any number of changes since the last look count as one.
    pub async fn changed(&mut self) {
        let registrations = self.registrations.iter_mut().map(|it| it.changed().boxed());
        tokio::select! {
            (Ok(()), ..) = futures::future::select_all(registrations) => {}
            () = self.others_changed.notified() => {}
        }
    }

    /// `None` unless every watch is sound. What lags behind is told by [`Self::changed`].
    pub fn registrations(&mut self) -> Option<Registrations> {
        let mirrors = self
            .registrations
            .each_mut()
            .map(|it| it.borrow_and_update());
        let is_sound = mirrors
            .iter()
            .all(|it| it.is_served.is_some() && !it.is_broken);
        let has_policy_api = mirrors.iter().all(|it| it.is_served == Some(true));
        is_sound.then(|| {
            Registrations::new(
                mirrors.iter().flat_map(|it| it.objects.values().cloned()),
                has_policy_api,
            )
        })
    }

    fn watch(
        &mut self,
        api: kube::Api<PartialObjectMeta<DynamicObject>>,
        kind: &'static str,
        name: &str,
    ) {
        let changed = self.others_changed.clone();
        let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
        let mut events = watcher(api, config).default_backoff().boxed();
        self.others.spawn(async move {
            while let Some(event) = events.next().await {
                match event {
                    Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => {}
                    Ok(_) => changed.notify_one(),
                    Err(watcher::Error::InitialListFailed(error)) => {
                        tracing::warn!(kind, error = %cluster::Error::from(error), "cannot watch");
                    }
                    Err(error) => tracing::debug!(kind, error = %cluster::Error::from(error), "the watch broke off"),
                }
            }
        });
    }
}
