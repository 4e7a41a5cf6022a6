//! Asking the API server whether it reaches `serve`, and whether it has caught up.
//!
//! A canary is a webhook or VAP that matches one dry-run write and refuses it. The API server learns
//! of objects in the order of their writing, so once a canary works, all before it of its kind do.

use std::time::Duration;

use holdfast_cluster::{self as cluster, Api, Kind, Owner, PROBE_LABEL, kinds};
use holdfast_pki::Bundle;
use holdfast_policy::wording::PROBE_ANSWER;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::names;
use super::plan::Address;
use super::writer::SETTLING;

const WEBHOOK: &str = "probe.holdfast.dev";
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the API server cannot reach the webhook: {0}")]
    Unreachable(String),
    #[error("the dry-run write that probes admission was refused before holdfast saw it: {0}")]
    Obscured(String),
    #[error("the API server ignores a new {0}: is its admission plugin turned off?")]
    Ignored(&'static str),
    #[error("cannot probe admission: {0}")]
    Api(#[from] cluster::Error),
}

pub struct Canary<'a> {
    owner: &'a Owner,
    kind: &'static str,
    nonce: String,
    objects: Vec<Value>,
}

impl<'a> Canary<'a> {
    pub fn webhook(
        owner: &'a Owner,
        kind: &Kind<'static>,
        address: &Address,
        trust: &Bundle,
    ) -> Self {
        let mut canary = Self::empty(owner, kind);
        let webhook = json!({
            "name": WEBHOOK, "clientConfig": address.client_config("/probe", trust),
            "rules": rules(), "objectSelector": canary.selector(),
            "failurePolicy": "Fail", "sideEffects": "None", "admissionReviewVersions": ["v1"]});
        canary.add(kind, json!({"webhooks": [webhook]}));
        canary
    }

    pub fn policy(owner: &'a Owner) -> Self {
        let mut canary = Self::empty(owner, &kinds::POLICY);
        let policy = json!({
            "matchConstraints": {"resourceRules": rules(), "objectSelector": canary.selector()},
            "validations": [{"expression": "false", "message": PROBE_ANSWER}]});
        let binding = json!({"policyName": names::canary(owner), "validationActions": ["Deny"]});
        canary.add(&kinds::POLICY, json!({"spec": policy}));
        canary.add(&kinds::BINDING, json!({"spec": binding}));
        canary
    }

    /// Registers the canary, waits until it refuses its write, and removes it.
    pub async fn confirm(self, api: &Api) -> Result<(), Error> {
        let mut registered = Vec::new();
        let result = async {
            for object in &self.objects {
                let leftover = api.live(object).await?;
                registered.push(
                    cluster::ensure(api, self.owner, object, leftover.as_ref())
                        .await?
                        .1,
                );
            }
            self.await_refusal(api).await
        }
        .await;
        for object in registered.iter().rev() {
            api.delete(object).await?;
        }
        result
    }

    async fn await_refusal(&self, api: &Api) -> Result<(), Error> {
        // holdfast's own webhooks pass over built-in kinds in both of these namespaces.
        let namespace = match self.owner {
            Owner::Installation { namespace } => namespace,
            Owner::Dev => "kube-system",
        };
        let mut write = self
            .owner
            .object(&kinds::LEASE, namespace, &names::canary(self.owner));
        json_patch::merge(&mut write, &self.label());
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            match api.rehearse(&write).await {
                Ok(_) => {}
                Err(cluster::Error::Refused(status)) => match status.message {
                    message if message.contains(PROBE_ANSWER) => return Ok(()),
                    message if message.contains(WEBHOOK) => {
                        return Err(Error::Unreachable(message));
                    }
                    message if start.elapsed() > SETTLING * 2 => {
                        return Err(Error::Obscured(message));
                    }
                    _ => {}
                },
                Err(error) => return Err(error.into()),
            }
            sleep(Duration::from_millis(50)).await;
        }
        Err(Error::Ignored(self.kind))
    }

    fn empty(owner: &'a Owner, kind: &Kind<'static>) -> Self {
        Self {
            owner,
            kind: kind.name,
            nonce: names::unique(),
            objects: Vec::new(),
        }
    }

    fn add(&mut self, kind: &Kind, content: Value) {
        let mut object = self.owner.object(kind, "", &names::canary(self.owner));
        json_patch::merge(&mut object, &self.label());
        json_patch::merge(&mut object, &content);
        self.objects.push(object);
    }

    fn label(&self) -> Value {
        json!({"metadata": {"labels": {PROBE_LABEL: self.nonce}}})
    }

    fn selector(&self) -> Value {
        json!({"matchLabels": {PROBE_LABEL: self.nonce}})
    }
}

/// A Lease, because the manager may create those anyway.
fn rules() -> Value {
    json!([{"operations": ["CREATE"], "apiGroups": ["coordination.k8s.io"], "apiVersions": ["v1"], "resources": ["leases"]}])
}
