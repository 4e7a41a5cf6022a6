//! The spec of a PersistentVolumeClaim, or of a template for one.

use crate::gates::Gate;
use crate::validation::{Errors, Field, amount, names, selector};

pub const STORAGE_CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
pub const VOLUME_MODES: &[&str] = &["Block", "Filesystem"];

pub fn validate(spec: Field, errors: &mut Errors) {
    access_modes(spec.at("accessModes"), errors);
    selector::label_selector(spec.at("selector"), errors);
    errors.one_of(spec.at("volumeMode"), VOLUME_MODES);
    let size = spec.at("resources").at("requests").key("storage");
    errors.require(size);
    amount::positive(size, errors);
    if let Some(class) = spec.at("storageClassName").filled() {
        errors.format(class, names::subdomain);
    }
    if let Some(class) = spec.at("volumeAttributesClassName").filled()
        && errors.has(Gate::VolumeAttributesClass)
    {
        errors.format(class, names::subdomain);
    }
    data_sources(spec, errors);
}

pub fn access_modes(modes: Field, errors: &mut Errors) {
    const SHARED: [&str; 3] = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce"];
    errors.require_with(modes, "at least 1 access mode is required");
    for mode in modes.items() {
        errors.one_of(mode, &[SHARED[0], SHARED[1], SHARED[2], "ReadWriteOncePod"]);
    }
    if modes.texts().any(|mode| mode == "ReadWriteOncePod")
        && modes.texts().any(|mode| SHARED.contains(&mode))
    {
        errors.forbidden(
            modes,
            "may not use ReadWriteOncePod with other access modes",
        );
    }
}

fn data_sources(spec: Field, errors: &mut Errors) {
    for (_, source) in spec.members(&["dataSource", "dataSourceRef"]) {
        errors.require_all(source, &["name", "kind"]);
        match source.at("apiGroup").filled() {
            Some(group) => errors.tolerable("data source groups", |errors| {
                errors.format(group, names::subdomain)
            }),
            None if matches!(source.at("kind").text(), "" | "PersistentVolumeClaim") => {}
            None => errors.invalid(
                source.at("kind"),
                "must be 'PersistentVolumeClaim' when referencing the default apiGroup",
            ),
        }
    }
    let (source, reference) = (spec.at("dataSource"), spec.at("dataSourceRef"));
    let differs = |key| source.at(key).value() != reference.at(key).value();
    if let Some(namespace) = reference.at("namespace").filled() {
        errors.format(namespace, names::label);
        if source.is_set() {
            errors.invalid(
                source,
                "may not be specified when dataSourceRef.namespace is specified",
            );
        }
    } else if source.is_set()
        && reference.is_set()
        && ["apiGroup", "kind", "name"].into_iter().any(differs)
    {
        errors.invalid(source, "must match dataSourceRef");
    }
}

pub fn warn(spec: Field, errors: &mut Errors) {
    for side in ["requests", "limits"] {
        amount::warn_of_fractional_bytes(spec.at("resources").at(side).key("storage"), errors);
    }
}

pub fn warn_of_class_annotation(object: Field, errors: &mut Errors) {
    if let Some(class) = object
        .at("metadata")
        .at("annotations")
        .key(STORAGE_CLASS_ANNOTATION)
        .present()
    {
        errors.warn(
            class,
            r#"deprecated since v1.8; use "storageClassName" attribute instead"#,
        );
    }
}
