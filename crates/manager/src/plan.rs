//! What the cluster should hold for a set of policies. No I/O.

use std::collections::{BTreeMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use holdfast_cluster::{Kind, Owner, kinds};
use holdfast_core::Object;
use holdfast_pki::Bundle;
use holdfast_policy::doors::Survey;
use holdfast_policy::engine::POLICY_PATH;
use holdfast_policy::render::{self, Enforce, Target};
use holdfast_policy::{FieldPolicy, Loaded, PolicySet, Rights, stored};
use serde_json::{Value, json};

use super::{names, policy_api};

/// Tells `install` whether the manager renders as it does.
pub const VERSION_LABEL: &str = "holdfast.dev/version";

/// On a rendered VAP and its binding: the FieldPolicy's name.
const FIELD_POLICY: &str = "holdfast.dev/field-policy";
/// On those whose FieldPolicy the cluster stores.
const STORED: &str = "holdfast.dev/stored";

/// Where the API server finds `serve`.
#[derive(Clone)]
pub enum Address {
    Service { namespace: String, port: u16 },
    Socket(SocketAddr),
}

impl Address {
    pub fn client_config(&self, path: &str, trust: &Bundle) -> Value {
        let bundle = BASE64_STANDARD.encode(trust.pem());
        match self {
            Self::Service { namespace, port } => json!({"caBundle": bundle, "service":
                {"namespace": namespace, "name": names::SERVICE, "port": port, "path": path}}),
            Self::Socket(socket) => {
                json!({"caBundle": bundle, "url": format!("https://{socket}{path}")})
            }
        }
    }
}

pub struct Plan<'a> {
    set: &'a PolicySet,
    pub owner: &'a Owner,
    /// The cluster serves FieldPolicies.
    vets_policies: bool,
    target: Target,
    pub policies: Vec<Value>,
    pub bindings: Vec<Value>,
    /// The objects that are left out because another has their name.
    pub clashes: Vec<Value>,
}

impl<'a> Plan<'a> {
    pub fn new(
        loaded: &'a Loaded,
        owner: &'a Owner,
        enforce: Enforce,
        survey: Arc<Survey>,
    ) -> Self {
        let set = &*loaded.set;
        let own_namespace = match owner {
            Owner::Installation { namespace } => Some(namespace.clone()),
            Owner::Dev => None,
        };
        let target = Target {
            enforce,
            own_namespace,
            survey,
        };
        let (mut policies, mut bindings, mut clashes) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        if enforce != Enforce::Webhook {
            let given = set
                .admission_policies()
                .documents()
                .iter()
                .map(|it| it.value.clone());
            let (of_stored, of_files): (Vec<_>, _) =
                rendered(set, &target).partition(is_of_stored_policy);
            // The later of a name wins, so the cluster's policies displace nothing from a file.
            for object in of_stored.into_iter().chain(given).chain(of_files) {
                let (kind, objects) = match object.kind() == kinds::POLICY.name {
                    true => (kinds::POLICY, &mut policies),
                    false => (kinds::BINDING, &mut bindings),
                };
                let object = owned(&kind, &object, owner);
                let replaced = objects.insert(object.name().to_owned(), object.clone());
                clashes.extend(replaced.filter(|it| it["spec"] != object["spec"]));
            }
        }
        Self {
            set,
            owner,
            vets_policies: loaded.stored.is_some(),
            target,
            policies: policies.into_values().collect(),
            bindings: bindings.into_values().collect(),
            clashes,
        }
    }

    /// What `--enforce vap` leaves unenforced, a sentence each, beginning with its policy's name.
    pub fn unenforced(&self) -> Vec<String> {
        match self.enforce() {
            Enforce::Vap => render::webhook_only_in(self.set, &self.target.survey),
            Enforce::Webhook | Enforce::Both => Vec::new(),
        }
    }

    pub fn rights(&self, policy: &FieldPolicy) -> Rights {
        policy.rights(self.enforce(), self.set, &self.target.survey)
    }

    pub fn enforce(&self) -> Enforce {
        self.target.enforce
    }

    /// Where a custom kind's `/scale` writes is in its CRD, so a VAP for it may be left out only for want of that.
    pub fn may_have_missed(&self, live: &Value) -> bool {
        let is_loaded = |name| {
            self.set
                .field_policies()
                .iter()
                .any(|it| it.name == name && !it.is_built_in())
        };
        self.target.survey.definitions.is_none()
            && live.name().starts_with("holdfast.scale")
            && field_policy_of(live).is_some_and(is_loaded)
    }

    /// Those with something that only the webhook does.
    pub fn policies_in_the_webhook(&self) -> impl Iterator<Item = &FieldPolicy> {
        self.set
            .field_policies()
            .iter()
            .filter(|it| needs_webhook(it))
    }

    /// Keeps the plain policies, like the rendered ones, from refusing holdfast's own repair.
    pub fn spare_control_plane(&mut self) {
        let given = self.set.admission_policies().documents().iter();
        let given = given.filter(|it| it.value.kind() == kinds::POLICY.name);
        let given: HashSet<_> = given.map(|it| it.value.name()).collect();
        for policy in self
            .policies
            .iter_mut()
            .filter(|it| given.contains(it.name()))
        {
            render::spare_control_plane(policy, &self.target);
        }
    }

    /// Hands no rule over to a ValidatingAdmissionPolicy.
    pub fn leave_all_to_the_webhook(&mut self) {
        self.target.enforce = Enforce::Webhook;
    }

    /// Moves policies and bindings off the names that an installed holdfast uses.
    pub fn step_aside(&mut self, taken: &HashSet<&str>) {
        let rename = |name: Option<&mut Value>| {
            if let Some(Value::String(name)) = name
                && taken.contains(name.as_str())
            {
                name.push_str(".dev");
            }
        };
        let planned: HashSet<_> = self
            .policies
            .iter()
            .map(|it| it.name().to_owned())
            .collect();
        for binding in self
            .bindings
            .iter_mut()
            .filter(|it| planned.contains(policy_of(it)))
        {
            rename(binding.pointer_mut("/spec/policyName"));
        }
        for object in self.policies.iter_mut().chain(&mut self.bindings) {
            rename(object.pointer_mut("/metadata/name"));
        }
    }

    /// A configuration that would hold no webhook is left out.
    pub fn webhooks(&self, address: &Address, trust: &Bundle) -> Vec<Value> {
        let mut lists = render::webhooks(self.set, &self.target, &|path| {
            address.client_config(path, trust)
        });
        if self.vets_policies && self.target.enforce != Enforce::Vap {
            lists.validating.push(policy_api::webhook(
                address.client_config(POLICY_PATH, trust),
            ));
        }
        [
            (kinds::VALIDATING, lists.validating),
            (kinds::MUTATING, lists.mutating),
        ]
        .into_iter()
        .filter(|(_, webhooks)| !webhooks.is_empty())
        .map(|(kind, webhooks)| {
            // Without this, AKS adds selectors of its own, and each side undoes the other forever.
            let annotations = json!({"admissions.enforcer/disabled": "true"});
            let name = names::webhooks(self.owner);
            let metadata = json!({"name": name, "annotations": annotations});
            owned(
                &kind,
                &json!({"metadata": metadata, "webhooks": webhooks}),
                self.owner,
            )
        })
        .collect()
    }
}

fn rendered(set: &PolicySet, target: &Target) -> impl Iterator<Item = Value> {
    let stored = set
        .field_policies()
        .iter()
        .filter(|it| stored::is_stored(it));
    let stored: HashSet<_> = stored.map(|it| &it.name).collect();
    render::admission_policies(set, target).into_iter().flat_map(move |it| {
        let annotations = json!({FIELD_POLICY: it.field_policy, STORED: stored.contains(&it.field_policy).to_string()});
        let marks = json!({"metadata": {"annotations": annotations}});
        [it.policy, it.binding].map(|mut object| {
            json_patch::merge(&mut object, &marks);
            object
        })
    })
}

pub fn field_policy_of(object: &Value) -> Option<&str> {
    object.annotation(FIELD_POLICY)
}

pub fn is_of_stored_policy(object: &Value) -> bool {
    object.annotation(STORED) == Some("true")
}

/// Whether a rule or a default is lost without the webhook.
pub fn needs_webhook(policy: &FieldPolicy) -> bool {
    let rules = policy.rules.iter().any(|it| it.needs_webhook()) || policy.deletion_needs_webhook();
    let condition = policy
        .condition
        .as_ref()
        .is_some_and(|it| it.needs_webhook());
    !policy.check_only && (rules || condition || !policy.defaults.is_empty())
}

pub fn denies(binding: &Value) -> bool {
    let actions = binding["spec"]["validationActions"].as_array();
    actions.is_some_and(|it| it.iter().any(|action| action == "Deny"))
}

pub fn policy_of(binding: &Value) -> &str {
    binding["spec"]["policyName"].as_str().unwrap_or_default()
}

/// Takes only what an author writes, as the object may have been exported from a cluster.
fn owned(kind: &Kind, given: &Value, owner: &Owner) -> Value {
    let metadata = &given["metadata"];
    let mut object = json!({});
    for layer in [
        json!({"spec": given["spec"], "webhooks": given["webhooks"],
               "metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]}}),
        json!({"metadata": {"labels": {VERSION_LABEL: env!("CARGO_PKG_VERSION")},
               "annotations": {"kubectl.kubernetes.io/last-applied-configuration": null}}}),
        owner.object(kind, "", given.name()),
    ] {
        json_patch::merge(&mut object, &layer);
    }
    object
}
