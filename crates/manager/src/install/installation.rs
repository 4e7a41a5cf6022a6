//! An installation as a list of manifests. No cluster is read, so that `--dry-run` is the whole truth.

use std::collections::{BTreeMap, BTreeSet};

use holdfast_cluster::{Kind, Owner, kinds};
use holdfast_core::{Identity, Object};
use holdfast_policy::engine::Share;
use holdfast_policy::render::Enforce;
use holdfast_policy::{Options, PolicySet, stored};
use serde_json::{Value, json};

use super::{policy_files, rbac, workloads};
use crate::{names, policy_api};

/// Every other kind among the manifests but Namespace, in the order of deletion.
pub const KINDS: [Kind; 9] = [
    kinds::DEPLOYMENT,
    kinds::DISRUPTION_BUDGET,
    kinds::SERVICE,
    kinds::CONFIG_MAP,
    kinds::CLUSTER_ROLE_BINDING,
    kinds::ROLE_BINDING,
    kinds::CLUSTER_ROLE,
    kinds::ROLE,
    kinds::SERVICE_ACCOUNT,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Component {
    Serve,
    Manager,
}

impl Component {
    pub fn command(self) -> &'static str {
        match self {
            Self::Serve => "serve",
            Self::Manager => "manager",
        }
    }

    /// Of its Deployment, service account and roles.
    pub fn name(self) -> String {
        format!("holdfast-{}", self.command())
    }

    pub fn labels(self) -> Value {
        json!({"app.kubernetes.io/name": "holdfast", "app.kubernetes.io/component": self.command()})
    }

    pub fn selector(self) -> String {
        format!(
            "app.kubernetes.io/name=holdfast,app.kubernetes.io/component={}",
            self.command()
        )
    }
}

/// The loaded policies, and what it takes for a pod to load the same.
pub struct Rules {
    pub set: PolicySet,
    pub packs: Vec<String>,
    /// The documents that came from those packs.
    pub packed: BTreeSet<Identity>,
    pub options: Options,
}

pub struct Installation {
    pub owner: Owner,
    pub namespace: String,
    pub image: String,
    pub enforce: Enforce,
    /// Where the pods of `serve` listen.
    pub port: u16,
    /// False on a cluster that lacks the API for its guard.
    pub has_policy_api: bool,
    pub set: PolicySet,
    pub options: Options,
    /// The flags that make a pod load this set, given the policies' folder.
    pub rule_flags: Vec<String>,
    policy_files: BTreeMap<String, String>,
}

impl Installation {
    pub fn new(
        rules: Rules,
        image: &str,
        namespace: &str,
        enforce: Enforce,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            owner: Owner::installed_in(namespace),
            namespace: namespace.into(),
            image: image.into(),
            enforce,
            rule_flags: rule_flags(&rules),
            policy_files: policy_files::gather(given(&rules))?,
            port: names::POD_PORT,
            has_policy_api: true,
            set: rules.set,
            options: rules.options,
        })
    }

    pub fn components(&self) -> &'static [Component] {
        match self.enforce {
            Enforce::Vap => &[Component::Manager],
            Enforce::Webhook | Enforce::Both => &[Component::Serve, Component::Manager],
        }
    }

    /// What falls to `serve`, if it runs.
    pub fn share(&self) -> Share {
        match self.enforce {
            Enforce::Webhook => Share::Everything,
            Enforce::Vap | Enforce::Both => Share::BesideVaps,
        }
    }

    /// The chart computes the same.
    pub fn policies_digest(&self) -> Option<String> {
        let files = self.policy_files.iter();
        let text: String = files.flat_map(|(name, text)| [name, "\n", text]).collect();
        let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
        let hex = digest.as_ref().iter().map(|byte| format!("{byte:02x}"));
        (!text.is_empty()).then(|| hex.collect())
    }

    /// In the order of applying: a pod finds its rights and files when it starts.
    pub fn manifests(&self) -> Vec<Value> {
        let restricted =
            json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
        let mut manifests = vec![with(self.owner.namespace(&self.namespace), &restricted)];
        manifests.extend(
            policy_api::manifests()
                .into_iter()
                .filter(|_| self.has_policy_api),
        );
        let crds: BTreeMap<_, _> = self
            .set
            .crds()
            .iter()
            .map(|it| (it.value.name(), &it.value))
            .filter(|(name, _)| *name != policy_api::NAME)
            .collect();
        manifests.extend(crds.into_values().map(as_authored));
        for &component in self.components() {
            manifests.extend(rbac::manifests(self, component));
        }
        manifests.extend(rbac::reader(self));
        let files = self
            .owner
            .object(&kinds::CONFIG_MAP, &self.namespace, names::POLICIES);
        let data = Some(&self.policy_files).filter(|it| !it.is_empty());
        manifests.push(with(files, &json!({"data": data})));
        manifests.extend(workloads::manifests(self));
        manifests
    }

    /// Those that get a Role. They are no manifests, or deleting the manifests would delete them.
    pub fn other_namespaces(&self) -> BTreeSet<String> {
        let rights = self
            .components()
            .iter()
            .flat_map(|&it| rbac::manifests(self, it));
        let namespaces = rights.map(|it| it.namespace().to_owned());
        namespaces
            .filter(|it| !it.is_empty() && *it != self.namespace)
            .collect()
    }

    /// One of a component's objects, with these fields.
    pub fn object(
        &self,
        component: Component,
        kind: &Kind,
        namespace: &str,
        fields: &Value,
    ) -> Value {
        let object = self.owner.object(kind, namespace, &component.name());
        with(
            with(object, &json!({"metadata": {"labels": component.labels()}})),
            fields,
        )
    }
}

/// Merges `fields` in. A null removes a field.
pub fn with(mut object: Value, fields: &Value) -> Value {
    json_patch::merge(&mut object, fields);
    object
}

/// Without what a server adds, as the file may have been exported from one.
pub fn as_authored(object: &Value) -> Value {
    let metadata = json!({
        "uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null, "managedFields": null});
    let mut authored = with(
        object.clone(),
        &json!({"status": null, "metadata": metadata}),
    );
    if let Some(Value::Object(annotations)) = authored.pointer_mut("/metadata/annotations") {
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    authored
}

/// The set's documents but the packs', which the image has. The files are not read again, as one may be a pipe.
fn given(Rules { set, packed, .. }: &Rules) -> impl Iterator<Item = Value> {
    stored::given(set)
        .map(|it| it.value.clone())
        .filter(move |it| !packed.contains(&Identity::of(it)))
}

fn rule_flags(rules: &Rules) -> Vec<String> {
    let mut flags = vec!["--packs".into(), rules.packs.join(",")];
    for (fact, namespace) in &rules.options.fact_namespaces {
        flags.extend(["--fact-namespace".into(), format!("{fact}={namespace}")]);
    }
    flags
}
