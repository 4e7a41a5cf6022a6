//! The admission objects that carry any holdfast's label.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use holdfast_cluster::{Api, Error, Filter, Kind, OWNER_LABEL, Owner, kinds};
use holdfast_core::{Identity, Object};
use serde_json::Value;

use super::install::progress::warn;
use super::{params, policy_api};

/// In the order of deletion: a binding goes before its policy.
pub const KINDS: [Kind; 4] = [
    kinds::MUTATING,
    kinds::VALIDATING,
    kinds::BINDING,
    kinds::POLICY,
];

const UNREGISTER_ROUNDS: usize = 5;
const CONCURRENT_DELETIONS: usize = 8;

pub struct Registrations {
    objects: BTreeMap<Identity, Arc<Value>>,
    /// False on a cluster without the ValidatingAdmissionPolicy API.
    pub has_policy_api: bool,
}

impl Registrations {
    pub async fn read(api: &Api) -> Result<Self, Error> {
        let lists = futures::future::try_join_all(
            KINDS
                .iter()
                .map(|kind| api.list(kind, "", Filter::labels(OWNER_LABEL))),
        )
        .await?;
        let has_policy_api = lists.iter().all(Option::is_some);
        Ok(Self::new(
            lists.into_iter().flatten().flatten().map(Arc::new),
            has_policy_api,
        ))
    }

    pub fn new(objects: impl Iterator<Item = Arc<Value>>, has_policy_api: bool) -> Self {
        Self {
            objects: objects.map(|it| (Identity::of(&it), it)).collect(),
            has_policy_api,
        }
    }

    pub fn get(&self, wanted: &Value) -> Option<&Value> {
        self.objects.get(&Identity::of(wanted)).map(Arc::as_ref)
    }

    /// In the order of deletion, without those that only wait for someone's finalizer.
    pub fn of(&self, owner: &Owner) -> Vec<&Value> {
        let remains = |it: &&Value| owner.owns(it) && it["metadata"]["deletionTimestamp"].is_null();
        let mut objects: Vec<_> = self
            .objects
            .values()
            .map(Arc::as_ref)
            .filter(remains)
            .collect();
        objects.sort_by_key(|it| KINDS.iter().position(|kind| kind.name == it.kind()));
        objects
    }

    /// The owner's objects that are not among `wanted`, in the order of deletion.
    pub fn surplus<'a>(
        &self,
        owner: &Owner,
        wanted: impl Iterator<Item = &'a Value>,
    ) -> Vec<&Value> {
        let wanted: HashSet<_> = wanted.map(Identity::of).collect();
        let mut objects = self.of(owner);
        objects.retain(|it| !wanted.contains(&Identity::of(it)));
        objects
    }

    pub fn names_not_of(&self, owner: &Owner) -> HashSet<&str> {
        self.objects
            .values()
            .filter(|it| !owner.owns(it))
            .map(|it| it.name())
            .collect()
    }
}

pub fn is_webhook(object: &Value) -> bool {
    [kinds::MUTATING.name, kinds::VALIDATING.name].contains(&object.kind())
}

/// Deletes all of the owner's, and looks again after `pause`, as a write may still have been on its way.
pub async fn unregister(
    api: &Api,
    owner: &Owner,
    pause: Duration,
    deleted: impl Fn(&Value),
) -> anyhow::Result<()> {
    for round in 0..UNREGISTER_ROUNDS {
        if !delete_all(api, owner, &deleted).await? && round > 0 {
            if let Err(error) = policy_api::stand_down(api, owner).await {
                warn(format_args!(
                    "FieldPolicies may still say that they are ready: {error}"
                ));
            }
            return Ok(());
        }
        tokio::time::sleep(pause).await;
    }
    anyhow::bail!(
        "something keeps bringing holdfast's objects back, such as a manager that was started by hand"
    )
}

/// False if there was nothing to delete.
pub async fn delete_all(api: &Api, owner: &Owner, deleted: impl Fn(&Value)) -> Result<bool, Error> {
    let live = Registrations::read(api).await?;
    let objects = live.of(owner);
    if let Some(warning) = params::keep_if_possible(api, &objects).await {
        warn(warning);
    }
    for of_one_kind in objects.chunk_by(|a, b| a.kind() == b.kind()) {
        let deletions = of_one_kind
            .iter()
            .map(async |it| api.delete(it).await.map(|is_gone| (is_gone, it)));
        let mut deletions = futures::stream::iter(deletions).buffered(CONCURRENT_DELETIONS);
        while let Some((is_gone, object)) = deletions.try_next().await? {
            if is_gone {
                deleted(object);
            }
        }
    }
    Ok(!objects.is_empty())
}
