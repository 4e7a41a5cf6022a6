//! Where the API server keeps the objects of a kind.

use holdfast_core::{Gvk, Object};
use holdfast_facts::FactSource;
use kube::core::{ApiResource, GroupVersionKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// A kind whose plural follows the convention.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind<'a> {
    pub api_version: &'a str,
    pub name: &'a str,
}

impl<'a> Kind<'a> {
    pub const fn new(api_version: &'a str, name: &'a str) -> Self {
        Self { api_version, name }
    }

    pub fn of(object: &'a Value) -> Self {
        Self::new(object.api_version(), object.kind())
    }

    pub fn resource(&self) -> ApiResource {
        Resource::from(self).into()
    }
}

/// The kinds that holdfast writes.
pub mod kinds {
    use super::Kind;

    const ADMISSION: &str = "admissionregistration.k8s.io/v1";
    const RBAC: &str = "rbac.authorization.k8s.io/v1";

    pub const FIELD_POLICY: Kind = Kind::new("holdfast.dev/v1alpha1", "FieldPolicy");
    pub const CRD: Kind = Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub kind: Gvk,
    pub plural: String,
    /// If false, a namespace that is given with it is ignored.
    pub namespaced: bool,
}

impl Resource {
    pub(super) fn group_path(&self) -> String {
        let (group, version) = (segment(&self.kind.group), segment(&self.kind.version));
        match self.kind.group.as_str() {
            "" => format!("/api/{version}"),
            _ => format!("/apis/{group}/{version}"),
        }
    }

    /// An empty namespace is every namespace, or none.
    pub(super) fn path(&self, namespace: &str) -> String {
        let (group, plural) = (self.group_path(), segment(&self.plural));
        if self.namespaced && !namespace.is_empty() {
            format!("{group}/namespaces/{}/{plural}", segment(namespace))
        } else {
            format!("{group}/{plural}")
        }
    }
}

/// Text from a manifest must stay one segment of the URL.
pub(super) fn segment(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

impl From<&Kind<'_>> for Resource {
    fn from(kind: &Kind<'_>) -> Self {
        let kind = Gvk::new(kind.api_version, kind.name);
        Self {
            plural: kind.conventional_resource(),
            kind,
            namespaced: true,
        }
    }
}

impl From<&FactSource> for Resource {
    fn from(source: &FactSource) -> Self {
        Self {
            kind: source.kind.clone(),
            plural: source.resource.clone(),
            namespaced: true,
        }
    }
}

impl From<&Self> for Resource {
    fn from(resource: &Self) -> Self {
        resource.clone()
    }
}

impl From<Resource> for ApiResource {
    fn from(Resource { kind, plural, .. }: Resource) -> Self {
        Self::from_gvk_with_plural(
            &GroupVersionKind::gvk(&kind.group, &kind.version, &kind.kind),
            &plural,
        )
    }
}
