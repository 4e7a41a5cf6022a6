//! A Pod's volumes.

use std::collections::{HashMap, HashSet};

use holdfast_core::KubeVersion;

use super::container::PULL_POLICIES;
use super::pod_spec::Owner;
use super::volume_sources::{self, Holder, NO_SOURCE, SEVERAL_SOURCES};
use super::{claim_spec, projections};
use crate::validation::{Errors, Field, MENTION, names, selector};

/// The valid volumes by name. As on the server, a mount of a faulty one is not found.
pub type Volumes<'a> = HashMap<&'a str, Field<'a>>;

/// In the server's order, which decides which of two sources is the one too many.
const SOURCES: &[&str] = &[
    "emptyDir",
    "hostPath",
    "gitRepo",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "secret",
    "nfs",
    "iscsi",
    "glusterfs",
    "flocker",
    "persistentVolumeClaim",
    "rbd",
    "cinder",
    "cephfs",
    "quobyte",
    "downwardAPI",
    "fc",
    "flexVolume",
    "configMap",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "storageos",
    "projected",
    "scaleIO",
    "csi",
    "ephemeral",
    "image",
];

pub fn validate<'a>(list: Field<'a>, owner: Owner<'a>, errors: &mut Errors) -> Volumes<'a> {
    let (mut valid, mut replaced) = (Volumes::new(), HashSet::new());
    if let Owner::StatefulSet(templates) = owner {
        let mut places = list.each("name");
        for template in templates.items() {
            let (name, place) = (
                template.at("metadata").at("name"),
                places.next().unwrap_or(list),
            );
            replaced.insert(name.text());
            if errors.passes(|errors| errors.require_format(name, names::label)) {
                valid.insert(name.text(), template);
            } else {
                // The server puts the claims' volumes first, and names this place in its own refusal.
                errors.invalid_as(
                    place,
                    name.text(),
                    format!("the volume that is made of {MENTION} needs a valid name"),
                );
                errors.mention(template);
            }
        }
    }
    for volume in list.items() {
        let name = volume.at("name");
        let rules = |errors: &mut Errors| {
            errors.require_format(name, names::label);
            if valid.contains_key(name.text()) {
                errors.duplicate(name);
            }
            source(volume, owner, errors);
        };
        if !replaced.contains(name.text()) && errors.passes(rules) {
            valid.insert(name.text(), volume);
        }
    }
    if let Owner::Pod(metadata) = owner {
        leave_generated_claims_alone(list, metadata, errors);
    }
    valid
}

fn generated_claim(pod: Field, volume: Field) -> String {
    format!("{}-{}", pod.at("name").text(), volume.at("name").text())
}

fn leave_generated_claims_alone(list: Field, pod: Field, errors: &mut Errors) {
    let ephemeral = list
        .items()
        .filter(|volume| volume.at("ephemeral").is_set());
    let generated: HashSet<String> = ephemeral
        .map(|volume| generated_claim(pod, volume))
        .collect();
    for name in list
        .each("persistentVolumeClaim")
        .map(|source| source.at("claimName"))
    {
        if generated.contains(name.text()) {
            errors.invalid(
                name,
                "must not reference a PVC that gets created for an ephemeral volume",
            );
        }
    }
}

fn source(volume: Field, owner: Owner, errors: &mut Errors) {
    let Some((kind, source)) = errors.only_member(volume, SOURCES, SEVERAL_SOURCES) else {
        return errors.required(volume, NO_SOURCE);
    };
    let name = volume.at("name");
    match kind {
        "emptyDir" if source.at("sizeLimit").text().starts_with('-') => {
            errors.forbidden(
                source.at("sizeLimit"),
                "SizeLimit field must be a valid resource quantity",
            );
        }
        "persistentVolumeClaim" => errors.require_all(source, &["claimName"]),
        "secret" | "configMap" | "downwardAPI" | "projected" => {
            projections::validate(kind, source, errors)
        }
        "gitRepo" => {
            errors.require(source.at("repository"));
            errors.format(source.at("directory"), names::descending_path);
        }
        "csi" => {
            errors.require_format(source.at("driver"), names::driver);
            if let Some(secret) = source.at("nodePublishSecretRef").present() {
                errors.require_format(secret.at("name"), names::subdomain);
            }
        }
        "ephemeral" => ephemeral(volume, owner, errors),
        "image" => {
            errors.one_of(source.at("pullPolicy"), PULL_POLICIES);
            if matches!(owner, Owner::Pod(_)) || errors.since(KubeVersion::V1_37) {
                errors.tolerable("image references", |errors| {
                    errors.require_all(source, &["reference"])
                });
            }
        }
        _ => volume_sources::validate(kind, source, Holder::Pod, errors),
    }
    if volume_sources::has_long_initiator_id(volume.at("iscsi"), name.text()) {
        errors.invalid(name, volume_sources::LONG_INITIATOR_ID);
    }
}

fn ephemeral(volume: Field, owner: Owner, errors: &mut Errors) {
    let template = volume.at("ephemeral").at("volumeClaimTemplate");
    if errors.require_set(template, "") {
        selector::template_metadata(template.at("metadata"), errors);
        claim_spec::validate(template.at("spec"), errors);
    }
    if let Owner::Pod(metadata) = owner
        && let Some(name) = volume.at("name").filled()
    {
        let claim = generated_claim(metadata, volume);
        for detail in names::subdomain(&claim) {
            errors.invalid(name, format!("PVC name {claim:?}: {detail}"));
        }
    }
}
