//! What the server does with each built-in kind, one file a kind. Frozen fields are in the `kubernetes` pack.

mod api_service;
mod binding;
mod certificate_signing_request;
mod cluster_trust_bundle;
mod config_map;
mod controller_revision;
mod cron_job;
mod csi_driver;
mod csi_node;
mod csi_storage_capacity;
mod daemon_set;
pub mod deployment;
mod device_class;
mod device_taint_rule;
mod endpoint_slice;
mod endpoints;
mod event;
mod flow_schema;
pub mod frozen;
pub mod horizontal_pod_autoscaler;
mod ingress;
mod ingress_class;
mod ip_address;
pub mod job;
mod lease;
pub mod limit_range;
pub mod namespace;
pub mod network_policy;
pub mod node;
pub mod persistent_volume;
mod persistent_volume_claim;
pub mod pod;
mod pod_certificate_request;
mod pod_disruption_budget;
mod pod_template;
mod priority_class;
mod priority_level_configuration;
mod replica_set;
pub mod replication_controller;
mod resource_claim;
mod resource_claim_template;
mod resource_quota;
mod resource_slice;
mod role;
mod role_binding;
mod runtime_class;
pub mod secret;
pub mod service;
mod service_account;
mod service_cidr;
pub mod stateful_set;
mod storage_class;
mod storage_version_migration;
#[cfg(test)]
mod tests;
mod volume_attachment;
mod volume_attributes_class;

use serde_json::Value;

use super::Kind;
use super::parts::rbac::Scope;
use crate::admission;
use crate::field_error::FieldError;
use crate::release::Release;
use crate::validation::{Errors, Field, names};

/// The rules see an object that has been decoded and has its defaults.
pub trait Rules {
    /// The faults of an object's name.
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::subdomain(name)
    }

    /// Whether an update's `generateName` is held to [`Rules::name`] too.
    fn checks_names_again(&self) -> bool {
        true
    }

    fn needs_qualified_finalizers(&self) -> bool {
        true
    }

    /// Adds and drops what the kind's registry and the default admission plugins do.
    fn complete(&self, _object: &mut Value, _old: Option<&Value>, _: &Release) {}

    /// For creates and updates alike.
    fn validate(&self, _object: Field, _: &mut Errors) {}

    fn validate_create(&self, _object: Field, _: &mut Errors) {}

    fn validate_update(&self, _object: Field, _old: Field, _: &mut Errors) {}

    /// Runs only for a valid object.
    fn warn(&self, _object: Field, _old: Option<Field>, _: &mut Errors) {}
}

/// CRDs, whose rules lie with the code that runs them.
struct MetadataOnly;

impl Rules for MetadataOnly {
    fn needs_qualified_finalizers(&self) -> bool {
        false
    }
}

pub fn of(kind: &Kind) -> &'static dyn Rules {
    match kind.name {
        "APIService" => &api_service::ApiService,
        "Binding" => &binding::Binding,
        "CSIDriver" => &csi_driver::CsiDriver,
        "CSINode" => &csi_node::CsiNode,
        "CSIStorageCapacity" => &csi_storage_capacity::CsiStorageCapacity,
        "CertificateSigningRequest" => &certificate_signing_request::CertificateSigningRequest,
        "ClusterRole" => &role::Role(Scope::Cluster),
        "ClusterRoleBinding" => &role_binding::RoleBinding(Scope::Cluster),
        "ClusterTrustBundle" => &cluster_trust_bundle::ClusterTrustBundle,
        "ConfigMap" => &config_map::ConfigMap,
        "ControllerRevision" => &controller_revision::ControllerRevision,
        "CronJob" => &cron_job::CronJob,
        "DaemonSet" => &daemon_set::DaemonSet,
        "Deployment" => &deployment::Deployment,
        "DeviceClass" => &device_class::DeviceClass,
        "DeviceTaintRule" => &device_taint_rule::DeviceTaintRule,
        "EndpointSlice" => &endpoint_slice::EndpointSlice,
        "Endpoints" => &endpoints::Endpoints,
        "Event" if kind.group.is_empty() => &event::CoreEvent,
        "Event" => &event::Event,
        "FlowSchema" => &flow_schema::FlowSchema,
        "HorizontalPodAutoscaler" => &horizontal_pod_autoscaler::HorizontalPodAutoscaler,
        "IPAddress" => &ip_address::IpAddress,
        "Ingress" => &ingress::Ingress,
        "IngressClass" => &ingress_class::IngressClass,
        "Job" => &job::Job,
        "Lease" => &lease::Lease,
        "LimitRange" => &limit_range::LimitRange,
        "MutatingAdmissionPolicy" => &admission::mutating_policy::MutatingAdmissionPolicy,
        "MutatingAdmissionPolicyBinding" => &admission::binding::Binding::Mutating,
        "MutatingWebhookConfiguration" => &admission::webhooks::WebhookConfiguration,
        "Namespace" => &namespace::Namespace,
        "NetworkPolicy" => &network_policy::NetworkPolicy,
        "Node" => &node::Node,
        "PersistentVolume" => &persistent_volume::PersistentVolume,
        "PersistentVolumeClaim" => &persistent_volume_claim::PersistentVolumeClaim,
        "Pod" => &pod::Pod,
        "PodCertificateRequest" => &pod_certificate_request::PodCertificateRequest,
        "PodDisruptionBudget" => &pod_disruption_budget::PodDisruptionBudget,
        "PodTemplate" => &pod_template::PodTemplate,
        "PriorityClass" => &priority_class::PriorityClass,
        "PriorityLevelConfiguration" => &priority_level_configuration::PriorityLevelConfiguration,
        "ReplicaSet" => &replica_set::ReplicaSet,
        "ReplicationController" => &replication_controller::ReplicationController,
        "ResourceClaim" => &resource_claim::ResourceClaim,
        "ResourceClaimTemplate" => &resource_claim_template::ResourceClaimTemplate,
        "ResourceQuota" => &resource_quota::ResourceQuota,
        "ResourceSlice" => &resource_slice::ResourceSlice,
        "Role" => &role::Role(Scope::Namespace),
        "RoleBinding" => &role_binding::RoleBinding(Scope::Namespace),
        "RuntimeClass" => &runtime_class::RuntimeClass,
        "Secret" => &secret::Secret,
        "Service" => &service::Service,
        "ServiceAccount" => &service_account::ServiceAccount,
        "ServiceCIDR" => &service_cidr::ServiceCidr,
        "StatefulSet" => &stateful_set::StatefulSet,
        "StorageClass" => &storage_class::StorageClass,
        "StorageVersionMigration" => &storage_version_migration::StorageVersionMigration,
        "ValidatingAdmissionPolicy" => &admission::policy::ValidatingAdmissionPolicy,
        "ValidatingAdmissionPolicyBinding" => &admission::binding::Binding::Validating,
        "ValidatingWebhookConfiguration" => &admission::webhooks::WebhookConfiguration,
        "VolumeAttachment" => &volume_attachment::VolumeAttachment,
        "VolumeAttributesClass" => &volume_attributes_class::VolumeAttributesClass,
        _ => &MetadataOnly,
    }
}

/// The object's faults, or else its warnings.
pub fn judge(
    rules: &dyn Rules,
    object: &Value,
    old: Option<&Value>,
    release: &Release,
) -> Vec<FieldError> {
    let (new, old) = (Field::root(object), old.map(Field::root));
    let validate = |mut errors: Errors<'_>| {
        rules.validate(new, &mut errors);
        match old {
            Some(old) => rules.validate_update(new, old, &mut errors),
            None => rules.validate_create(new, &mut errors),
        }
        if errors.count() == 0 {
            rules.warn(new, old, &mut errors);
        }
        (errors.might_be_tolerated(), errors.finish(object))
    };
    match (validate(Errors::new(release)), old) {
        ((true, _), Some(old)) => {
            let mut stored = Errors::new(release);
            rules.validate(old, &mut stored);
            validate(stored.forgiving()).1
        }
        ((_, faults), _) => faults,
    }
}
