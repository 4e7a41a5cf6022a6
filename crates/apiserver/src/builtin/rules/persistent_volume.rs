//! PersistentVolume.

use serde_json::Value;

use super::Rules;
use super::persistent_volume_claim::ATTRIBUTES_CLASS;
use crate::builtin::parts::{claim_spec, gated, node_labels, volume_sources};
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field, amount, names, selector};

pub struct PersistentVolume;

/// In the server's order, which decides which of two sources is the one too many.
const SOURCES: &[&str] = &[
    "hostPath",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "glusterfs",
    "flocker",
    "nfs",
    "rbd",
    "quobyte",
    "cephfs",
    "iscsi",
    "cinder",
    "fc",
    "flexVolume",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "scaleIO",
    "local",
    "storageos",
    "csi",
];
const WITH_MOUNT_OPTIONS: &[&str] = &[
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "glusterfs",
    "nfs",
    "rbd",
    "quobyte",
    "iscsi",
    "cinder",
    "cephfs",
    "azureFile",
    "vsphereVolume",
    "azureDisk",
    "photonPersistentDisk",
];

pub fn default_spec(spec: &mut Value) {
    spec.fill("persistentVolumeReclaimPolicy", "Retain");
    spec.fill("volumeMode", "Filesystem");
}

impl Rules for PersistentVolume {
    fn complete(&self, volume: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(ATTRIBUTES_CLASS, volume, old, release);
    }

    fn validate(&self, volume: Field, errors: &mut Errors) {
        let spec = volume.at("spec");
        claim_spec::access_modes(spec.at("accessModes"), errors);
        sources(spec, volume.at("metadata").at("name").text(), errors);
        capacity(spec.at("capacity"), errors);
        errors.one_of(spec.at("volumeMode"), claim_spec::VOLUME_MODES);
        errors.format(spec.at("storageClassName"), names::subdomain);

        let (policy, host_path) = (
            spec.at("persistentVolumeReclaimPolicy"),
            spec.at("hostPath").at("path").text(),
        );
        errors.one_of(policy, &["Delete", "Recycle", "Retain"]);
        if policy.is("Recycle")
            && host_path.starts_with('/')
            && host_path.split('/').all(|part| matches!(part, "" | "."))
        {
            errors.forbidden(policy, "may not be 'recycle' for a hostPath mount of '/'");
        }
        let affinity = spec.at("nodeAffinity");
        if affinity.is_set()
            && errors.require_set(
                affinity.at("required"),
                "must specify required node constraints",
            )
        {
            selector::node_selector(affinity.at("required"), errors);
        }
        if let Some(class) = spec.at("volumeAttributesClassName").present() {
            errors.require_format(class, names::subdomain);
            errors.require_set(
                spec.at("csi"),
                "has to be specified when using volumeAttributesClassName",
            );
        }
        if spec.members(WITH_MOUNT_OPTIONS).next().is_none() {
            errors.forbid(
                mount_options(volume),
                "may not specify mount options for this volume type",
            );
        }
    }

    fn warn(&self, volume: Field, _: Option<Field>, errors: &mut Errors) {
        let spec = volume.at("spec");
        claim_spec::warn_of_class_annotation(volume, errors);
        if let Some(options) = mount_options(volume).present() {
            errors.warn(
                options,
                r#"deprecated since v1.31; use "mountOptions" attribute instead"#,
            );
        }
        let policy = spec.at("persistentVolumeReclaimPolicy");
        if policy.is("Recycle") {
            errors.warn(policy, "The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.");
        }
        let terms = spec
            .at("nodeAffinity")
            .at("required")
            .at("nodeSelectorTerms");
        terms
            .items()
            .for_each(|term| node_labels::warn_of_expressions(term, errors));
        volume_sources::warn_if_removed(
            spec,
            &[
                "cephfs",
                "photonPersistentDisk",
                "scaleIO",
                "storageos",
                "glusterfs",
                "rbd",
            ],
            errors,
        );
    }
}

fn mount_options(volume: Field<'_>) -> Field<'_> {
    volume
        .at("metadata")
        .at("annotations")
        .key("volume.beta.kubernetes.io/mount-options")
}

fn capacity(capacity: Field, errors: &mut Errors) {
    errors.require(capacity.key("storage"));
    for (name, size) in capacity.entries() {
        amount::positive(size, errors);
        if name != "storage" {
            errors.unsupported_as(size, name, &["storage"]);
        }
    }
}

pub fn sources(spec: Field, volume_name: &str, errors: &mut Errors) {
    if spec.members(SOURCES).next().is_none() {
        errors.required(spec, volume_sources::NO_SOURCE);
    }
    for (position, (kind, source)) in spec.members(SOURCES).enumerate() {
        match kind {
            // The server lets this one join an earlier source.
            _ if position > 0 && kind != "flexVolume" => {
                errors.forbidden(source, volume_sources::SEVERAL_SOURCES)
            }
            "csi" => csi(source, errors),
            "local" if !spec.at("nodeAffinity").is_set() => {
                volume_sources::validate(
                    kind,
                    source,
                    volume_sources::Holder::PersistentVolume,
                    errors,
                );
                errors.required(
                    spec.at("nodeAffinity"),
                    "Local volume requires node affinity",
                );
            }
            _ => volume_sources::validate(
                kind,
                source,
                volume_sources::Holder::PersistentVolume,
                errors,
            ),
        }
    }
    if volume_sources::has_long_initiator_id(spec.at("iscsi"), volume_name) {
        errors.invalid(
            spec.at("iscsi").at("targetPortal"),
            volume_sources::LONG_INITIATOR_ID,
        );
    }
}

fn csi(source: Field, errors: &mut Errors) {
    errors.require_format(source.at("driver"), names::driver);
    errors.require(source.at("volumeHandle"));
    let checked = &[
        "controllerPublishSecretRef",
        "controllerExpandSecretRef",
        "nodePublishSecretRef",
        "nodeExpandSecretRef",
    ];
    for (_, secret) in source.members(checked) {
        errors.require_format(secret.at("name"), names::subdomain);
        errors.require_format(secret.at("namespace"), names::label);
    }
}
