//! Reading and writing objects as plain JSON.

use std::time::Duration;

use holdfast_core::{Gvk, Object};
use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams};
use kube::api::{Preconditions, PropagationPolicy};
use kube::core::{ApiResource, GroupVersionKind, Request, Status};
use serde_json::Value;

use super::Owner;

/// Bounds the client's own retries too, which would otherwise go on for minutes.
const TIMEOUT: Duration = Duration::from_secs(30);

/// How often a write is tried again at once, after someone else wrote first.
pub const CONFLICT_RETRIES: usize = 5;

/// A kind whose plural follows the convention, unless it is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind<'a> {
    pub api_version: &'a str,
    pub name: &'a str,
    pub plural: Option<&'a str>,
}

impl<'a> Kind<'a> {
    pub const fn new(api_version: &'a str, name: &'a str) -> Self {
        Self {
            api_version,
            name,
            plural: None,
        }
    }

    pub fn of(object: &'a Value) -> Self {
        Self::new(object.api_version(), object.kind())
    }

    pub fn resource(&self) -> ApiResource {
        let Gvk {
            group,
            version,
            kind,
        } = Gvk::new(self.api_version, self.name);
        let gvk = GroupVersionKind::gvk(&group, &version, &kind);
        match self.plural {
            Some(plural) => ApiResource::from_gvk_with_plural(&gvk, plural),
            None => ApiResource::from_gvk(&gvk),
        }
    }

    /// An empty namespace is every namespace, or none.
    fn at(&self, namespace: &str) -> Request {
        let namespace = Some(namespace).filter(|it| !it.is_empty());
        Request::new(<kube::api::DynamicObject as kube::Resource>::url_path(
            &self.resource(),
            namespace,
        ))
    }
}

/// The kinds that holdfast writes.
pub mod kinds {
    use super::Kind;

    const ADMISSION: &str = "admissionregistration.k8s.io/v1";
    const RBAC: &str = "rbac.authorization.k8s.io/v1";

    pub const POLICY: Kind = Kind::new(ADMISSION, "ValidatingAdmissionPolicy");
    pub const BINDING: Kind = Kind::new(ADMISSION, "ValidatingAdmissionPolicyBinding");
    pub const VALIDATING: Kind = Kind::new(ADMISSION, "ValidatingWebhookConfiguration");
    pub const MUTATING: Kind = Kind::new(ADMISSION, "MutatingWebhookConfiguration");
    pub const CLUSTER_ROLE: Kind = Kind::new(RBAC, "ClusterRole");
    pub const CLUSTER_ROLE_BINDING: Kind = Kind::new(RBAC, "ClusterRoleBinding");
    pub const ROLE: Kind = Kind::new(RBAC, "Role");
    pub const ROLE_BINDING: Kind = Kind::new(RBAC, "RoleBinding");
    pub const CONFIG_MAP: Kind = Kind::new("v1", "ConfigMap");
    pub const NAMESPACE: Kind = Kind::new("v1", "Namespace");
    pub const POD: Kind = Kind::new("v1", "Pod");
    pub const SECRET: Kind = Kind::new("v1", "Secret");
    pub const SERVICE: Kind = Kind::new("v1", "Service");
    pub const SERVICE_ACCOUNT: Kind = Kind::new("v1", "ServiceAccount");
    pub const DEPLOYMENT: Kind = Kind::new("apps/v1", "Deployment");
    pub const DISRUPTION_BUDGET: Kind = Kind::new("policy/v1", "PodDisruptionBudget");
    pub const LEASE: Kind = Kind::new("coordination.k8s.io/v1", "Lease");
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.message)]
    Refused(Box<Status>),
    #[error("no answer from the API server: {0}")]
    Unreachable(String),
    #[error("it belongs to {0}, so holdfast leaves it alone")]
    Foreign(String),
    #[error("cannot build the request: {0}")]
    Request(#[from] kube::core::request::Error),
}

impl Error {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused(status) if status.code == 404)
    }

    /// Someone else wrote first.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Refused(status) if status.code == 409)
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused(status),
            other => Self::Unreachable(anyhow::Error::new(other).root_cause().to_string()),
        }
    }
}

#[derive(Clone)]
pub struct Api {
    pub client: kube::Client,
    field_manager: String,
}

impl Api {
    pub fn new(client: kube::Client, field_manager: String) -> Self {
        Self {
            client,
            field_manager,
        }
    }

    pub async fn get(
        &self,
        kind: &Kind<'_>,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        found(
            self.send(kind.at(namespace).get(name, &GetParams::default())?)
                .await,
        )
    }

    /// What the cluster has under this object's name.
    pub async fn live(&self, object: &Value) -> Result<Option<Value>, Error> {
        self.get(&Kind::of(object), object.namespace(), object.name())
            .await
    }

    /// `None` if the cluster does not serve the kind.
    pub async fn list(
        &self,
        kind: &Kind<'_>,
        namespace: &str,
        params: &ListParams,
    ) -> Result<Option<Vec<Value>>, Error> {
        let Some(mut list) = found(self.send(kind.at(namespace).list(params)?).await)? else {
            return Ok(None);
        };
        let mut items = match list.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        };
        // The items of a built-in kind's list do not say what they are.
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.insert("apiVersion".into(), kind.api_version.into());
            item.insert("kind".into(), kind.name.into());
        }
        Ok(Some(items))
    }

    /// Empty if the cluster does not serve the kind.
    pub async fn labelled(
        &self,
        kind: &Kind<'_>,
        namespace: &str,
        selector: &str,
    ) -> Result<Vec<Value>, Error> {
        let params = ListParams::default().labels(selector);
        Ok(self
            .list(kind, namespace, &params)
            .await?
            .unwrap_or_default())
    }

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
        Ok(found(self.send(place(live).delete(live.name(), &params)?).await)?.is_some())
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

    pub(super) async fn send(&self, request: http::Request<Vec<u8>>) -> Result<Value, Error> {
        let answer = tokio::time::timeout(TIMEOUT, self.client.request(request)).await;
        Ok(answer.map_err(|_| Error::Unreachable(format!("none within {TIMEOUT:?}")))??)
    }
}

fn place(object: &Value) -> Request {
    Kind::of(object).at(object.namespace())
}

fn found(answer: Result<Value, Error>) -> Result<Option<Value>, Error> {
    match answer {
        Err(error) if error.is_not_found() => Ok(None),
        answer => answer.map(Some),
    }
}
