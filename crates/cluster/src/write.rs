//! Writing objects, as plain JSON.

use holdfast_core::Object;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions, PropagationPolicy};
use kube::core::Request;
use serde_json::Value;

use super::api::found;
use super::{Api, Error, Kind, Owner, Resource};

/// How often a write is tried again at once, after someone else wrote first.
pub const CONFLICT_RETRIES: usize = 5;

impl Api {
    pub async fn create(&self, object: &Value) -> Result<Value, Error> {
        self.post(object, false).await
    }

    /// Sends a create through admission, and stores nothing.
    pub async fn rehearse(&self, object: &Value) -> Result<Value, Error> {
        self.post(object, true).await
    }

    /// Fails with a conflict unless the object's `resourceVersion` is the stored one.
    pub async fn replace(&self, object: &Value) -> Result<Value, Error> {
        let body = object.to_string().into_bytes();
        self.send(place(object).replace(object.name(), &self.params(false), body)?)
            .await
    }

    /// Like [`Self::replace`], for the object's status.
    pub async fn replace_status(&self, object: &Value) -> Result<Value, Error> {
        let body = object.to_string().into_bytes();
        self.send(place(object).replace_subresource(
            "status",
            object.name(),
            &self.params(false),
            body,
        )?)
        .await
    }

    /// Server-side apply. Without `force`, a field that another tool set differently is a conflict.
    pub async fn apply(&self, object: &Value, force: bool) -> Result<Value, Error> {
        let mut params = PatchParams::apply(&self.field_manager);
        params.force = force;
        self.send(place(object).patch(object.name(), &params, &Patch::Apply(object))?)
            .await
    }

    /// What [`Self::apply`] would store, without force.
    pub async fn rehearse_apply(&self, object: &Value) -> Result<Value, Error> {
        let params = PatchParams::apply(&self.field_manager).dry_run();
        self.send(place(object).patch(object.name(), &params, &Patch::Apply(object))?)
            .await
    }

    /// Deletes an object that was read, unless it has since gone or changed owners. False if it has.
    pub async fn delete(&self, read: &Value) -> Result<bool, Error> {
        let mut result = self.delete_version(read).await;
        for _ in 0..CONFLICT_RETRIES {
            if result.as_ref().is_err_and(Error::is_conflict) {
                result = match self.live(read).await? {
                    Some(live) if Owner::of(&live) == Owner::of(read) => {
                        self.delete_version(&live).await
                    }
                    _ => Ok(false),
                };
            }
        }
        result
    }

    async fn delete_version(&self, live: &Value) -> Result<bool, Error> {
        let [uid, resource_version] =
            ["uid", "resourceVersion"].map(|key| live["metadata"][key].as_str().map(Into::into));
        let params = DeleteParams {
            preconditions: Some(Preconditions {
                uid,
                resource_version,
            }),
            propagation_policy: Some(PropagationPolicy::Background),
            ..DeleteParams::default()
        };
        Ok(found(
            self.send_for_text(place(live).delete(live.name(), &params)?)
                .await,
        )?
        .is_some())
    }

    async fn post(&self, object: &Value, dry_run: bool) -> Result<Value, Error> {
        let body = object.to_string().into_bytes();
        self.send(place(object).create(&self.params(dry_run), body)?)
            .await
    }

    fn params(&self, dry_run: bool) -> PostParams {
        PostParams {
            dry_run,
            field_manager: Some(self.field_manager.clone()),
        }
    }
}

fn place(object: &Value) -> Request {
    Request::new(Resource::from(&Kind::of(object)).path(object.namespace()))
}
