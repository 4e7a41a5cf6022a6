//! The volumes whose files the kubelet writes: Secrets, ConfigMaps, the downward API, and projections of these.

use super::environment;
use crate::validation::{Errors, Field, names, selector};

const SOURCES: &[&str] = &[
    "secret",
    "configMap",
    "downwardAPI",
    "serviceAccountToken",
    "clusterTrustBundle",
    "podCertificate",
];
const FIELDS: &[&str] = &[
    "metadata.annotations",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
];
const CERTIFICATE_PATHS: &[&str] = &["credentialBundlePath", "keyPath", "certificateChainPath"];

pub fn validate(kind: &str, volume: Field, errors: &mut Errors) {
    file_mode(volume.at("defaultMode"), errors);
    match kind {
        "projected" => projected(volume, errors),
        "secret" => keys(volume, "secretName", errors),
        _ => source(kind, volume, errors),
    }
}

fn file_mode(mode: Field, errors: &mut Errors) {
    if !(0..=0o777).contains(&mode.int()) {
        errors.invalid(
            mode,
            "must be a number between 0 and 0777 (octal), both inclusive",
        );
    }
}

fn sources(volume: Field<'_>) -> impl Iterator<Item = (&str, Field<'_>)> {
    volume
        .at("sources")
        .items()
        .flat_map(|it| it.members(SOURCES))
}

/// The paths that a source writes.
fn files(source: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let own = source
        .members(&["path"])
        .chain(source.members(CERTIFICATE_PATHS))
        .map(|(_, path)| path);
    source
        .at("items")
        .each("path")
        .chain(own)
        .filter(|path| !path.is_empty())
}

fn projected(volume: Field, errors: &mut Errors) {
    sources(volume).for_each(|(kind, it)| source(kind, it, errors));
    for item in volume
        .at("sources")
        .items()
        .filter(|item| item.members(SOURCES).count() > 1)
    {
        errors.forbidden(item, "may not specify more than 1 volume type per source");
    }
    // A token's path may clash, with a warning.
    let paths = sources(volume)
        .filter(|(kind, _)| *kind != "serviceAccountToken")
        .flat_map(|(_, it)| files(it));
    Errors::repeats(paths, Field::text)
        .for_each(|path| errors.invalid(path, "conflicting duplicate paths"));
}

fn source(kind: &str, source: Field, errors: &mut Errors) {
    match kind {
        "downwardAPI" => source
            .at("items")
            .items()
            .for_each(|file| downward_file(file, errors)),
        "serviceAccountToken" => {
            token_lifetime(source.at("expirationSeconds"), errors);
            if errors.require(source.at("path")) {
                errors.tolerable("token paths", |errors| {
                    errors.format(source.at("path"), names::volume_file)
                });
            }
        }
        "clusterTrustBundle" => trust_bundle(source, errors),
        "podCertificate" => pod_certificate(source, errors),
        _ => keys(source, "name", errors),
    }
}

fn keys(source: Field, name: &str, errors: &mut Errors) {
    errors.require(source.at(name));
    for item in source.at("items").items() {
        errors.require(item.at("key"));
        errors.require_format(item.at("path"), names::volume_file);
        file_mode(item.at("mode"), errors);
    }
}

fn downward_file(file: Field, errors: &mut Errors) {
    errors.require_format(file.at("path"), names::volume_file);
    file_mode(file.at("mode"), errors);
    match (
        file.at("fieldRef").present(),
        file.at("resourceFieldRef").present(),
    ) {
        (Some(field), None) => environment::field_reference(field, FIELDS, errors),
        (None, Some(resource)) => {
            errors.require(resource.at("containerName"));
            environment::resource_reference(resource, errors);
        }
        (None, None) => errors.required(file, "one of fieldRef and resourceFieldRef is required"),
        _ => errors.invalid(
            file,
            "fieldRef and resourceFieldRef can not be specified simultaneously",
        ),
    }
}

pub fn token_lifetime(seconds: Field, errors: &mut Errors) {
    match seconds.number() {
        Some(..600) => errors.invalid(seconds, "may not specify a duration less than 10 minutes"),
        Some(0x1_0000_0001..) => errors.invalid(
            seconds,
            "may not specify a duration larger than 2^32 seconds",
        ),
        _ => {}
    }
}

fn trust_bundle(source: Field, errors: &mut Errors) {
    let labels = source.at("labelSelector");
    errors.require_format(source.at("path"), names::volume_file);
    match (
        source.at("name").present(),
        source.at("signerName").present(),
    ) {
        (Some(name), None) => {
            errors.format_of(
                name,
                name.text().rsplit(':').next().unwrap_or_default(),
                names::subdomain,
            );
            if labels.is_set() {
                errors.invalid(labels, "labelSelector must be unset if name is specified");
            }
        }
        (None, Some(signer)) => {
            errors.require_format(signer, names::signer);
            selector::label_selector(labels, errors);
        }
        (None, None) => errors.required(source, "either name or signerName must be specified"),
        _ => errors.invalid(source, "only one of name and signerName may be used"),
    }
}

fn pod_certificate(source: Field, errors: &mut Errors) {
    certificate_terms(source, "userAnnotations", errors);
    errors.require_one_of(
        source.at("keyType"),
        &[
            "RSA3072",
            "RSA4096",
            "ECDSAP256",
            "ECDSAP384",
            "ECDSAP521",
            "ED25519",
        ],
    );
    if files(source)
        .inspect(|path| errors.format(*path, names::volume_file))
        .count()
        == 0
    {
        errors.required(
            source,
            "specify at least one of credentialBundlePath, keyPath, and certificateChainPath",
        );
    }
}

/// What a projection and the request that the kubelet makes of it have in common.
pub fn certificate_terms(terms: Field, annotations: &str, errors: &mut Errors) {
    const DAY: i64 = 24 * 3600;
    let signer = terms.at("signerName");
    errors.require_format(signer, names::signer);
    let host = signer.text().split('/').next().unwrap_or_default();
    let is_built_in = host == "kubernetes.io" || host.ends_with(".kubernetes.io");
    errors.between(
        terms.at("maxExpirationSeconds"),
        3600,
        if is_built_in { DAY } else { 91 * DAY },
    );
    selector::annotations(terms.at(annotations), errors);
    for (key, value) in terms
        .at(annotations)
        .entries()
        .filter(|(key, _)| !key.contains('/'))
    {
        errors.invalid_as(
            value,
            key,
            r#"must be a domain-prefixed key (such as "acme.io/foo")"#,
        );
    }
}

/// A path, and in a projection the source that writes it, with its kind.
type File<'a> = (Field<'a>, Option<(&'a str, Field<'a>)>);

pub fn warn(volume: Field, errors: &mut Errors) {
    let name = volume.at("name").value();
    for (kind, source) in volume.members(&["configMap", "secret", "downwardAPI", "projected"]) {
        let written: Vec<File> = match kind {
            "projected" => sources(source)
                .flat_map(|(kind, it)| files(it).map(move |path| (path, Some((kind, it)))))
                .collect(),
            _ => files(source).map(|path| (path, None)).collect(),
        };
        for (later, earlier) in overlaps(written) {
            let [this, that] = [later, earlier].map(|(path, source)| match source {
                Some((kind, source)) => format!("{:?} ({})", trimmed(path), describe(kind, source)),
                None => format!("{:?}", trimmed(path)),
            });
            errors.warn(
                later.0,
                format!(
                    "volume {name} ({}): overlapping paths: {this} with {that}",
                    describe(kind, source)
                ),
            );
        }
        if let Some(empty) = source.at("sources").items().find(|item| item.is_empty()) {
            errors.warn(
                empty,
                format!("volume {name} (Projected) has no sources provided"),
            );
        }
    }
}

fn describe(kind: &str, source: Field) -> String {
    let (initial, rest) = kind.split_at_checked(1).unwrap_or_default();
    match source.members(&["secretName", "name", "signerName"]).next() {
        Some((_, name)) => format!("{}{rest} {}", initial.to_uppercase(), name.value()),
        None => format!("{}{rest}", initial.to_uppercase()),
    }
}

fn trimmed(path: Field<'_>) -> &str {
    path.text().trim_end_matches('/')
}

/// Pairs each file with the nearest one that is its folder or itself, the later of the two first.
fn overlaps(files: Vec<File<'_>>) -> Vec<(File<'_>, File<'_>)> {
    let mut sorted: Vec<_> = files.into_iter().enumerate().collect();
    sorted.sort_by(|(_, (a, _)), (_, (b, _))| trimmed(*a).split('/').cmp(trimmed(*b).split('/')));
    let (mut folders, mut pairs) = (Vec::<(usize, File)>::new(), Vec::new());
    for (position, file) in sorted {
        let is_within = |folder| {
            trimmed(file.0)
                .strip_prefix(folder)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        while folders
            .pop_if(|(_, (folder, _))| !is_within(trimmed(*folder)))
            .is_some()
        {}
        pairs.extend(folders.last().map(|&(other, folder)| {
            if other < position {
                (file, folder)
            } else {
                (folder, file)
            }
        }));
        folders.push((position, file));
    }
    pairs
}
