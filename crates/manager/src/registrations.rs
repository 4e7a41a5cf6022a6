//! The admission objects that carry any holdfast's label.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use holdfast_cluster::{Api, Error, Filter, Kind, OWNER_LABEL, Owner, kinds};
use holdfast_core::{Identity, Object};
use serde_json::Value;

/// In the order of deletion: a binding goes before its policy.
pub const KINDS: [Kind; 4] = [
    kinds::MUTATING,
    kinds::VALIDATING,
    kinds::BINDING,
    kinds::POLICY,
];

const UNREGISTER_ROUNDS: usize = 5;

pub struct Registrations {
    objects: BTreeMap<Identity, Value>,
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
        Ok(Self {
            has_policy_api: lists.iter().all(Option::is_some),
            objects: lists
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| (Identity::of(&it), it))
                .collect(),
        })
    }

    pub fn get(&self, wanted: &Value) -> Option<&Value> {
        self.objects.get(&Identity::of(wanted))
    }

    /// In the order of deletion, without those that only wait for someone's finalizer.
    pub fn of(&self, owner: &Owner) -> Vec<&Value> {
        let remains = |it: &&Value| owner.owns(it) && it["metadata"]["deletionTimestamp"].is_null();
        let mut objects: Vec<_> = self.objects.values().filter(remains).collect();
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
            .map(Object::name)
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
    for _ in 0..UNREGISTER_ROUNDS {
        if !delete_all(api, owner, &deleted).await? {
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
    for object in &objects {
        if api.delete(object).await? {
            deleted(object);
        }
    }
    Ok(!objects.is_empty())
}
