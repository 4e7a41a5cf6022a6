//! The kinds that kube-apiserver 1.34 serves by default and that a manifest can create.

use std::sync::OnceLock;

use holdfast_cel::go::names;
use holdfast_core::{Gvk, Request};
use k8s_openapi::Resource;
use k8s_openapi::api::{
    admissionregistration::v1 as admission, apps::v1 as apps, autoscaling, batch::v1 as batch,
    certificates, coordination, core::v1 as core, discovery, events,
    flowcontrol::v1 as flowcontrol, networking::v1 as networking, node, policy, rbac::v1 as rbac,
    resource::v1 as resource, scheduling, storage::v1 as storage,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use serde::de::DeserializeOwned;

use super::shape::Shape;
use super::trace;
use crate::KindInfo;
use crate::field_error::FieldError;
use crate::metadata::NameRule;

pub struct Kind {
    pub name: &'static str,
    pub namespaced: bool,
    group: &'static str,
    version: &'static str,
    resource: &'static str,
    trace: fn() -> Shape,
    shape: OnceLock<Shape>,
}

trait Scope {
    const NAMESPACED: bool;
}

impl Scope for k8s_openapi::NamespaceResourceScope {
    const NAMESPACED: bool = true;
}

impl Scope for k8s_openapi::ClusterResourceScope {
    const NAMESPACED: bool = false;
}

const fn kind<T: Resource<Scope: Scope> + DeserializeOwned>() -> Kind {
    Kind {
        name: T::KIND,
        namespaced: T::Scope::NAMESPACED,
        group: T::GROUP,
        version: T::VERSION,
        resource: T::URL_PATH_SEGMENT,
        trace: trace::shape_of::<T>,
        shape: OnceLock::new(),
    }
}

static KINDS: [Kind; 59] = [
    kind::<admission::MutatingWebhookConfiguration>(),
    kind::<admission::ValidatingAdmissionPolicy>(),
    kind::<admission::ValidatingAdmissionPolicyBinding>(),
    kind::<admission::ValidatingWebhookConfiguration>(),
    kind::<apiextensions::v1::CustomResourceDefinition>(),
    kind::<apiregistration::v1::APIService>(),
    kind::<apps::ControllerRevision>(),
    kind::<apps::DaemonSet>(),
    kind::<apps::Deployment>(),
    kind::<apps::ReplicaSet>(),
    kind::<apps::StatefulSet>(),
    kind::<autoscaling::v2::HorizontalPodAutoscaler>(),
    kind::<autoscaling::v1::HorizontalPodAutoscaler>(),
    kind::<batch::CronJob>(),
    kind::<batch::Job>(),
    kind::<certificates::v1::CertificateSigningRequest>(),
    kind::<coordination::v1::Lease>(),
    kind::<core::Binding>(),
    kind::<core::ConfigMap>(),
    kind::<core::Endpoints>(),
    kind::<core::Event>(),
    kind::<core::LimitRange>(),
    kind::<core::Namespace>(),
    kind::<core::Node>(),
    kind::<core::PersistentVolume>(),
    kind::<core::PersistentVolumeClaim>(),
    kind::<core::Pod>(),
    kind::<core::PodTemplate>(),
    kind::<core::ReplicationController>(),
    kind::<core::ResourceQuota>(),
    kind::<core::Secret>(),
    kind::<core::Service>(),
    kind::<core::ServiceAccount>(),
    kind::<discovery::v1::EndpointSlice>(),
    kind::<events::v1::Event>(),
    kind::<flowcontrol::FlowSchema>(),
    kind::<flowcontrol::PriorityLevelConfiguration>(),
    kind::<networking::IPAddress>(),
    kind::<networking::Ingress>(),
    kind::<networking::IngressClass>(),
    kind::<networking::NetworkPolicy>(),
    kind::<networking::ServiceCIDR>(),
    kind::<node::v1::RuntimeClass>(),
    kind::<policy::v1::PodDisruptionBudget>(),
    kind::<rbac::ClusterRole>(),
    kind::<rbac::ClusterRoleBinding>(),
    kind::<rbac::Role>(),
    kind::<rbac::RoleBinding>(),
    kind::<resource::DeviceClass>(),
    kind::<resource::ResourceClaim>(),
    kind::<resource::ResourceClaimTemplate>(),
    kind::<resource::ResourceSlice>(),
    kind::<scheduling::v1::PriorityClass>(),
    kind::<storage::CSIDriver>(),
    kind::<storage::CSINode>(),
    kind::<storage::CSIStorageCapacity>(),
    kind::<storage::StorageClass>(),
    kind::<storage::VolumeAttachment>(),
    kind::<storage::VolumeAttributesClass>(),
];

pub fn built_in_kinds() -> impl Iterator<Item = (Gvk, KindInfo)> {
    KINDS.iter().map(|kind| (kind.gvk(), kind.describe()))
}

impl Kind {
    pub fn find(gvk: &Gvk) -> Option<&'static Self> {
        (KINDS.iter()).find(|kind| kind.is(gvk) && kind.version == gvk.version)
    }

    pub fn of_any_version(gvk: &Gvk) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.is(gvk))
    }

    fn gvk(&self) -> Gvk {
        Gvk {
            group: self.group.into(),
            version: self.version.into(),
            kind: self.name.into(),
        }
    }

    fn is(&self, gvk: &Gvk) -> bool {
        self.name == gvk.kind && self.group == gvk.group
    }

    pub fn describe(&self) -> KindInfo {
        KindInfo {
            resource: self.resource.into(),
            namespaced: self.namespaced,
            has_status: self.has_status(),
        }
    }

    pub(super) fn shape(&self) -> &Shape {
        self.shape.get_or_init(self.trace)
    }

    pub(super) fn has_status(&self) -> bool {
        self.shape().field("status").is_some()
    }

    pub(super) fn has_generation(&self) -> bool {
        match self.group {
            "" => matches!(self.name, "Pod" | "PodTemplate" | "ReplicationController"),
            "apps" => self.name != "ControllerRevision",
            "networking.k8s.io" => !matches!(self.name, "IPAddress" | "ServiceCIDR"),
            "resource.k8s.io" => matches!(self.name, "DeviceClass" | "ResourceSlice"),
            "admissionregistration.k8s.io"
            | "apiextensions.k8s.io"
            | "batch"
            | "discovery.k8s.io"
            | "flowcontrol.apiserver.k8s.io"
            | "policy"
            | "scheduling.k8s.io" => true,
            _ => false,
        }
    }

    pub(super) fn name_rule(&self) -> NameRule {
        match (self.group, self.name) {
            (_, "Namespace" | "StatefulSet") => names::dns1123_label,
            (_, "Service") => names::dns1035_label,
            (_, "CronJob") => |name| subdomain_within(name, 52),
            (_, "CSIDriver") => |name| names::dns1123_subdomain(&name.to_lowercase()),
            ("", "Event")
            | (_, "APIService" | "CertificateSigningRequest" | "IPAddress")
            | ("policy" | "rbac.authorization.k8s.io", _) => names::path_segment,
            _ => names::dns1123_subdomain,
        }
    }

    pub(super) fn needs_qualified_finalizers(&self) -> bool {
        !matches!(
            (self.group, self.name),
            ("", "Event")
                | (
                    _,
                    "APIService" | "CustomResourceDefinition" | "Lease" | "RuntimeClass"
                )
                | ("admissionregistration.k8s.io" | "policy", _)
        )
    }
}

fn subdomain_within(name: &str, limit: usize) -> Vec<String> {
    let mut faults = names::dns1123_subdomain(name);
    if name.len() > limit {
        faults.push(format!("must be no more than {limit} characters"));
    }
    faults
}

/// The fault of a kind that neither a CRD nor a flag could make 1.34 serve, such as a removed beta.
pub fn unserved(request: &Request) -> Option<FieldError> {
    let gvk = &request.kind;
    let served = Kind::of_any_version(gvk);
    let can_be_switched_on = gvk.group == "resource.k8s.io"
        || matches!(
            &*gvk.kind,
            "IPAddress" | "ServiceCIDR" | "VolumeAttributesClass"
        );
    let is_reserved = matches!(
        &*gvk.group,
        "" | "apps" | "autoscaling" | "batch" | "extensions" | "policy"
    );
    if request.object.is_none() || can_be_switched_on || served.is_none() && !is_reserved {
        return None;
    }
    let successor = served.or_else(|| KINDS.iter().find(|kind| kind.name == gvk.kind));
    let hint = successor.map(|kind| format!("use {}", kind.gvk().api_version()));
    Some(FieldError::no_such_kind(gvk).hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_can_be_traced() {
        for kind in &KINDS {
            let metadata = kind.shape().field("metadata").expect(kind.name);
            assert!(metadata.shape.field("labels").is_some(), "{}", kind.name);
        }
    }
}
