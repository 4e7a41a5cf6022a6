//! A copy of a cluster-scoped kind's objects that follows the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use holdfast_core::Object;
use kube::api::DynamicObject;
use kube::runtime::watcher::{self, Event};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::sleep;

use super::read::name_kind;
use super::{Api, Error, Resource};

const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Mirrored {
    /// By name, without `managedFields`. While the watch is broken they stay as they were.
    pub objects: BTreeMap<String, Arc<Value>>,
    /// `None` until the cluster has first answered.
    pub is_served: Option<bool>,
    pub is_broken: bool,
}

impl Api {
    /// Watches until the last receiver is dropped.
    pub fn mirror(&self, resource: impl Into<Resource>, labels: &str) -> watch::Receiver<Mirrored> {
        let (sender, receiver) = watch::channel(Mirrored::default());
        let (api, resource) = (self.clone(), resource.into());
        let config = watcher::Config::default().labels(labels);
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                () = api.keep_mirror(&resource, &config, &sender) => {}
            }
        });
        receiver
    }

    /// Every failure starts over with a list: a restored etcd or a CRD made anew leaves nothing to resume.
    async fn keep_mirror(
        &self,
        resource: &Resource,
        config: &watcher::Config,
        mirror: &watch::Sender<Mirrored>,
    ) {
        loop {
            let error = self.follow(resource, config, mirror).await;
            if matches!(&error, Error::Refused(status) if status.code == 410) {
                continue;
            }
            let is_unserved = self.is_unserved(resource, &error).await;
            mirror.send_if_modified(|it| {
                if is_unserved {
                    let was = std::mem::take(it);
                    it.is_served = Some(false);
                    return was.is_served != it.is_served;
                }
                if !std::mem::replace(&mut it.is_broken, true) {
                    tracing::warn!(resource = resource.plural, %error, "cannot watch");
                }
                false
            });
            sleep(RETRY).await;
        }
    }

    async fn follow(
        &self,
        resource: &Resource,
        config: &watcher::Config,
        mirror: &watch::Sender<Mirrored>,
    ) -> Error {
        let api = kube::Api::all_with(self.client.clone(), &resource.clone().into());
        let entry = |mut object: DynamicObject| {
            object.metadata.managed_fields = None;
            let mut object = serde_json::to_value(object).unwrap_or_default();
            name_kind(&mut object, resource);
            (object.name().to_owned(), Arc::new(object))
        };
        let mut events = watcher::watcher(api, config.clone()).boxed();
        let mut listed = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => listed.extend([entry(object)]),
                Ok(Event::InitDone) => {
                    let objects = std::mem::take(&mut listed);
                    mirror.send_replace(Mirrored {
                        objects,
                        is_served: Some(true),
                        is_broken: false,
                    });
                }
                Ok(Event::Apply(object)) => {
                    mirror.send_modify(|it| it.objects.extend([entry(object)]))
                }
                Ok(Event::Delete(object)) => {
                    mirror.send_modify(|it| drop(it.objects.remove(&entry(object).0)))
                }
                Err(error) => return error.into(),
            }
        }
        Error::Unreachable("the watch ended".into())
    }
}

impl From<watcher::Error> for Error {
    fn from(error: watcher::Error) -> Self {
        use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
        match error {
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
            WatchError(status) => Self::Refused(status),
            other => Self::Unreachable(other.to_string()),
        }
    }
}
