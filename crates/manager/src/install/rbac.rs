//! The least rights that each component needs for the loaded policies.

use std::collections::{BTreeMap, BTreeSet};

use holdfast_cluster::{Kind, kinds};
use holdfast_core::{Gvk, Object};
use holdfast_policy::Right;
use holdfast_policy::render::Enforce;
use serde_json::{Value, json};

use super::installation::{Component, Installation, with};
use crate::{names, policy_api};

const CLUSTER: &str = "";
const RBAC: &str = "rbac.authorization.k8s.io";
const EXTENSIONS: &str = "apiextensions.k8s.io";
const CRDS: &[&str] = &["customresourcedefinitions"];
const WATCH: &[&str] = &["list", "watch"];
const READER: &str = "holdfast-reader";

/// Rules by namespace.
#[derive(Default)]
struct Rights(BTreeMap<String, Vec<Value>>);

impl Rights {
    /// No names is every name.
    fn grant(
        &mut self,
        namespace: &str,
        group: &str,
        resources: &[&str],
        names: &[&str],
        verbs: &[&str],
    ) {
        let mut rule = json!({"apiGroups": [group], "resources": resources, "verbs": verbs});
        if !names.is_empty() {
            rule["resourceNames"] = names.into();
        }
        let rules = self.0.entry(namespace.into()).or_default();
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }

    fn grant_all(&mut self, rights: &[Right]) {
        for Right {
            namespace,
            group,
            resource,
            verbs,
        } in rights
        {
            self.grant(
                namespace.as_deref().unwrap_or(CLUSTER),
                group,
                &[resource],
                &[],
                verbs,
            );
        }
    }
}

/// The component's service account, roles and their bindings.
pub fn manifests(installation: &Installation, component: Component) -> Vec<Value> {
    let rights = match component {
        Component::Serve => serve(installation),
        Component::Manager => manager(installation),
    };
    let object = |kind: &Kind, namespace: &str, fields| {
        installation.object(component, kind, namespace, &fields)
    };
    let (name, home) = (component.name(), &installation.namespace);
    let mut manifests = vec![object(&kinds::SERVICE_ACCOUNT, home, json!({}))];
    for (namespace, rules) in rights.0 {
        let (role, binding) = match namespace.as_str() {
            CLUSTER => (kinds::CLUSTER_ROLE, kinds::CLUSTER_ROLE_BINDING),
            _ => (kinds::ROLE, kinds::ROLE_BINDING),
        };
        manifests.push(object(&role, &namespace, json!({"rules": rules})));
        manifests.push(object(
            &binding,
            &namespace,
            json!({
            "roleRef": {"apiGroup": RBAC, "kind": role.name, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": home}]}),
        ));
    }
    manifests
}

/// What the cluster's own FieldPolicies need is not known here, so their authors ship a role for it.
pub fn reader(installation: &Installation) -> [Value; 2] {
    let object = |kind, fields| with(installation.owner.object(&kind, "", READER), &fields);
    let accounts = installation.components().iter().map(|it| json!({"kind": "ServiceAccount", "name": it.name(), "namespace": installation.namespace}));
    [
        object(
            kinds::CLUSTER_ROLE,
            json!({"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {names::READER_LABEL: "true"}}]}}),
        ),
        object(
            kinds::CLUSTER_ROLE_BINDING,
            json!({"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": READER}, "subjects": Vec::from_iter(accounts)}),
        ),
    ]
}

fn serve(installation: &Installation) -> Rights {
    let mut rights = Rights::default();
    rights.grant(
        CLUSTER,
        policy_api::GROUP,
        &[policy_api::RESOURCE],
        &[],
        WATCH,
    );
    // Any of those may have a namespace selector.
    rights.grant(CLUSTER, "", &["namespaces"], &[], WATCH);
    rights.grant(CLUSTER, EXTENSIONS, CRDS, &[], &["get"]);
    rights.grant_all(&installation.set.rights(installation.enforce).serve);
    rights
}

fn manager(installation: &Installation) -> Rights {
    const ADMISSION: &str = "admissionregistration.k8s.io";
    const POLICIES: &[&str] = &[
        "validatingadmissionpolicies",
        "validatingadmissionpolicybindings",
    ];
    const WEBHOOKS: &[&str] = &[
        "mutatingwebhookconfigurations",
        "validatingwebhookconfigurations",
    ];
    const COORDINATION: &str = "coordination.k8s.io";
    let Installation {
        owner,
        namespace,
        enforce,
        ..
    } = installation;
    let canary = names::canary(owner);
    let own_webhooks = [names::webhooks(owner), &canary];
    let mut rights = Rights::default();

    rights.grant(
        CLUSTER,
        policy_api::GROUP,
        &[policy_api::RESOURCE],
        &[],
        WATCH,
    );
    rights.grant(
        CLUSTER,
        policy_api::GROUP,
        &["fieldpolicies/status"],
        &[],
        &["update"],
    );
    rights.grant(CLUSTER, EXTENSIONS, CRDS, &[], WATCH);
    // In every mode it removes what an earlier mode left.
    rights.grant(
        CLUSTER,
        ADMISSION,
        POLICIES,
        &[],
        &["list", "watch", "delete"],
    );
    rights.grant(CLUSTER, ADMISSION, WEBHOOKS, &[], &["list", "watch"]);
    rights.grant(CLUSTER, ADMISSION, WEBHOOKS, &own_webhooks, &["delete"]);
    rights.grant(
        CLUSTER,
        "events.k8s.io",
        &["events"],
        &[],
        &["create", "patch"],
    );
    // A name cannot narrow `create`.
    rights.grant(namespace, COORDINATION, &["leases"], &[], &["create"]);
    rights.grant(
        namespace,
        COORDINATION,
        &["leases"],
        &[names::LEASE],
        &["get", "update"],
    );
    if *enforce != Enforce::Vap {
        rights.grant(
            CLUSTER,
            "authorization.k8s.io",
            &["subjectaccessreviews"],
            &[],
            &["create"],
        );
        rights.grant(CLUSTER, "", &["namespaces"], &[], WATCH);
        rights.grant(CLUSTER, ADMISSION, WEBHOOKS, &[], &["create"]);
        rights.grant(
            CLUSTER,
            ADMISSION,
            WEBHOOKS,
            &own_webhooks,
            &["get", "update"],
        );
        rights.grant(namespace, "", &["secrets"], &[], &["create"]);
        rights.grant(
            namespace,
            "",
            &["secrets"],
            &[names::SECRET],
            &["get", "list", "watch", "update"],
        );
        rights.grant(
            namespace,
            "",
            &["services"],
            &[names::SERVICE],
            &["get", "list", "watch"],
        );
        rights.grant(
            namespace,
            "discovery.k8s.io",
            &["endpointslices"],
            &[],
            &["list"],
        );
    }
    if *enforce != Enforce::Webhook {
        rights.grant(
            CLUSTER,
            ADMISSION,
            POLICIES,
            &[],
            &["get", "create", "update"],
        );
        grant_params(&mut rights, installation);
    }
    rights.grant_all(&installation.set.rights(*enforce).manager);
    rights
}

/// The API server lets only those who may read a VAP's params write the VAP and its bindings.
fn grant_params(rights: &mut Rights, installation: &Installation) {
    let set = &installation.set;
    let documents = || {
        set.admission_policies()
            .documents()
            .iter()
            .map(|it| &it.value)
    };
    let mut param_kinds = BTreeMap::new();
    for policy in documents().filter(|it| it["spec"]["paramKind"].is_object()) {
        let kind = Gvk::of(&policy["spec"]["paramKind"]);
        let resource = set
            .schemas()
            .describe(&kind)
            .map_or_else(|| kind.conventional_resource(), |it| it.resource);
        param_kinds.insert(policy.name(), (kind.group, resource));
    }
    for (group, resource) in BTreeSet::from_iter(param_kinds.values()) {
        // The server asks about an object named `*`. No object has that name, so this reveals none.
        rights.grant(CLUSTER, group, &[resource], &["*"], &["get"]);
    }
    for spec in documents()
        .map(|it| &it["spec"])
        .filter(|it| it["paramRef"].is_object())
    {
        let Some((group, resource)) = spec["policyName"]
            .as_str()
            .and_then(|it| param_kinds.get(it))
        else {
            continue;
        };
        let [namespace, name] =
            ["namespace", "name"].map(|key| spec["paramRef"][key].as_str().unwrap_or_default());
        match name {
            "" => rights.grant(namespace, group, &[resource], &[], &["list"]),
            name => rights.grant(namespace, group, &[resource], &[name], &["get"]),
        }
    }
}
