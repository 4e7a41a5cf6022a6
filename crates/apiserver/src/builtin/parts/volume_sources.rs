//! The kinds of storage that both a Pod and a PersistentVolume can name.

use std::sync::LazyLock;

use regex::Regex;

use crate::validation::{Errors, Field, names};

pub const NO_SOURCE: &str = "must specify a volume type";
pub const SEVERAL_SOURCES: &str = "may not specify more than 1 volume type";
pub const LONG_INITIATOR_ID: &str = "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Pod,
    /// It has no namespace, so its references to Secrets name one.
    PersistentVolume,
}

static ISCSI_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let qualified = r"iqn\.[0-9]{4}-[0-9]{2}\.[-.[:alnum:]]+:[^,;*&$|[:space:]]+$";
    Regex::new(&format!(
        "{qualified}|^eui.[[:alnum:]]{{16}}$|^naa.[[:alnum:]]{{32}}$"
    ))
    .expect("a constant pattern")
});

pub fn validate(kind: &str, source: Field, holder: Holder, errors: &mut Errors) {
    errors.require_all(
        source,
        match kind {
            "awsElasticBlockStore" | "cinder" | "portworxVolume" => &["volumeID"],
            "azureDisk" => &["diskName", "diskURI"],
            "azureFile" => &["secretName", "shareName"],
            "cephfs" => &["monitors"],
            "flexVolume" => &["driver"],
            "gcePersistentDisk" => &["pdName"],
            "glusterfs" => &["endpoints", "path"],
            "hostPath" | "local" => &["path"],
            "iscsi" => &["targetPortal"],
            "nfs" => &["server", "path"],
            "photonPersistentDisk" => &["pdID"],
            "quobyte" => &["volume"],
            "rbd" => &["monitors", "image"],
            "scaleIO" => &["gateway", "system", "volumeName"],
            "vsphereVolume" => &["volumePath"],
            _ => &[],
        },
    );
    let path = source.at("path");
    match kind {
        "awsElasticBlockStore" | "gcePersistentDisk" => {
            errors.between(source.at("partition"), 0, 255)
        }
        "azureDisk" => azure_disk(source, errors),
        "azureFile" if source.at("secretNamespace").is_set() => {
            errors.require_all(source, &["secretNamespace"])
        }
        "cinder" => secret_reference(source, holder, errors),
        "fc" => fibre_channel(source, errors),
        "flexVolume" => flex_options(source.at("options"), errors),
        "flocker" => flocker(source, errors),
        "glusterfs" => errors.format(source.at("endpointsNamespace"), names::label),
        "hostPath" | "local" => {
            errors.format(path, names::path_without_backsteps);
            let types = &[
                "",
                "BlockDevice",
                "CharDevice",
                "Directory",
                "DirectoryOrCreate",
                "File",
                "FileOrCreate",
                "Socket",
            ];
            errors.one_of(source.at("type"), types);
        }
        "iscsi" => iscsi(source, holder, errors),
        "nfs" if !path.is_empty() && !path.text().starts_with('/') => {
            errors.invalid(path, "must be an absolute path")
        }
        "quobyte" => quobyte(source, errors),
        "storageos" => {
            errors.require_format(source.at("volumeName"), names::label);
            errors.format(source.at("volumeNamespace"), names::label);
            secret_reference(source, holder, errors);
        }
        _ => {}
    }
}

fn secret_reference(source: Field, holder: Holder, errors: &mut Errors) {
    if let Some(secret) = source.at("secretRef").present() {
        errors.require(secret.at("name"));
        if holder == Holder::PersistentVolume {
            errors.require(secret.at("namespace"));
        }
    }
}

fn azure_disk(disk: Field, errors: &mut Errors) {
    errors.one_of(disk.at("cachingMode"), &["None", "ReadOnly", "ReadWrite"]);
    errors.one_of(disk.at("kind"), &["Dedicated", "Managed", "Shared"]);
    let (start, form) = match disk.at("kind").text() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => (
            "https://",
            "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd",
        ),
    };
    if let Some(uri) = disk
        .at("diskURI")
        .filled()
        .filter(|uri| !uri.text().starts_with(start))
    {
        errors.unsupported(uri, &[form]);
    }
}

fn fibre_channel(source: Field, errors: &mut Errors) {
    let (targets, ids) = (source.at("targetWWNs"), source.at("wwids"));
    if ids.is_empty() {
        errors.require_with(
            targets,
            "must specify either targetWWNs or wwids, but not both",
        );
    } else if !targets.is_empty() {
        errors.invalid(
            targets,
            "targetWWNs and wwids can not be specified simultaneously",
        );
    }
    if !targets.is_empty()
        && errors.require_set(
            source.at("lun"),
            "lun is required if targetWWNs is specified",
        )
    {
        errors.between(source.at("lun"), 0, 255);
    }
}

fn flex_options(options: Field, errors: &mut Errors) {
    for (key, option) in options.entries() {
        let domain = format!(
            ".{}",
            key.split('/').next().unwrap_or_default().to_lowercase()
        );
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            errors.invalid_as(
                option,
                key,
                "kubernetes.io and k8s.io namespaces are reserved",
            );
        }
    }
}

fn flocker(source: Field, errors: &mut Errors) {
    let name = source.at("datasetName");
    match (name.is_empty(), source.at("datasetUUID").is_empty()) {
        (true, true) => errors.required(source, "one of datasetName and datasetUUID is required"),
        (false, false) => errors.invalid(
            source,
            "datasetName and datasetUUID can not be specified simultaneously",
        ),
        _ => {}
    }
    if name.text().contains('/') {
        errors.invalid(name, "must not contain '/'");
    }
}

fn iscsi_name(name: &str) -> Vec<String> {
    let is_valid = ["iqn", "eui", "naa"]
        .iter()
        .any(|start| name.starts_with(start))
        && ISCSI_NAME.is_match(name);
    names::faults([(
        !is_valid,
        "must be valid format starting with iqn, eui, or naa",
    )])
}

fn iscsi(source: Field, holder: Holder, errors: &mut Errors) {
    errors.require_format(source.at("iqn"), iscsi_name);
    errors.format(source.at("initiatorName"), iscsi_name);
    errors.between(source.at("lun"), 0, 255);
    let secret = source.at("secretRef");
    if source.at("chapAuthDiscovery").is_true() || source.at("chapAuthSession").is_true() {
        errors.require_set(secret, "");
    }
    if holder == Holder::PersistentVolume && secret.is_set() {
        errors.require(secret.at("name"));
    }
}

pub fn has_long_initiator_id(iscsi: Field, volume_name: &str) -> bool {
    iscsi.at("initiatorName").is_set()
        && volume_name.len() + 1 + iscsi.at("targetPortal").len() > 64
}

fn quobyte(source: Field, errors: &mut Errors) {
    const PAIRS: &str = "must be a host:port pair or multiple pairs separated by commas";
    let is_pair = |pair: &str| {
        pair.rsplit_once(':').is_some_and(|(host, port)| {
            let bracketed = host
                .strip_prefix('[')
                .and_then(|host| host.strip_suffix(']'));
            let is_plain = |part: &str| !part.contains(['[', ']']);
            is_plain(port) && bracketed.map_or(is_plain(host) && !host.contains(':'), is_plain)
        })
    };
    let registry = source.at("registry");
    if errors.require_with(registry, PAIRS) && !registry.text().split(',').all(is_pair) {
        errors.invalid(registry, PAIRS);
    }
    errors.at_most_bytes(source.at("tenant"), 64);
}

/// Of a source that no longer works, when it was given up.
pub fn warn_if_removed(volume: Field, kinds: &[&str], errors: &mut Errors) {
    for (kind, source) in volume.members(kinds) {
        let (deprecated, removed) = match kind {
            "photonPersistentDisk" => (11, 16),
            "scaleIO" => (16, 22),
            "flocker" | "quobyte" | "storageos" => (22, 25),
            "glusterfs" => (25, 26),
            _ => (28, 31),
        };
        errors.warn(
            source,
            format!("deprecated in v1.{deprecated}, non-functional in v1.{removed}+"),
        );
    }
}
