//! Where a container puts its Pod's volumes: as folders or as block devices.

use std::collections::HashSet;

use super::volumes::Volumes;
use crate::validation::{Errors, Field, names};

pub fn validate(container: Field, volumes: &Volumes, errors: &mut Errors) {
    let (mounts, devices) = (container.at("volumeMounts"), container.at("volumeDevices"));
    for name in mounts.each("name").chain(devices.each("name")) {
        if errors.require(name) && !volumes.contains_key(name.text()) {
            errors.not_found(name, "");
        }
    }
    for (list, key) in [
        (mounts, "mountPath"),
        (devices, "devicePath"),
        (devices, "name"),
    ] {
        Errors::repeats(list.each(key), Field::text)
            .for_each(|repeat| errors.invalid(repeat, "must be unique"));
    }
    mounts.items().for_each(|it| mount(it, container, errors));
    devices.items().for_each(|it| device(it, volumes, errors));
    if !devices.is_empty() {
        let (mounts, devices) = (
            (mounts, "volumeMounts", "mountPath"),
            (devices, "volumeDevices", "devicePath"),
        );
        keep_apart(mounts, devices, errors);
        keep_apart(devices, mounts, errors);
    }
}

/// A list, its name, and the name of its items' path.
type List<'a> = (Field<'a>, &'a str, &'a str);

fn keep_apart((list, _, path): List, (others, name, other_path): List, errors: &mut Errors) {
    for (key, other_key, role) in [("name", "name", ""), (path, other_path, "as a path ")] {
        let taken: HashSet<&str> = others.each(other_key).map(Field::text).collect();
        for clash in list.each(key).filter(|it| taken.contains(it.text())) {
            errors.invalid(clash, format!("must not already exist {role}in {name}"));
        }
    }
}

fn mount(mount: Field, container: Field, errors: &mut Errors) {
    errors.require(mount.at("mountPath"));
    let (path, expression) = (mount.at("subPath"), mount.at("subPathExpr"));
    errors.format(path, names::descending_path);
    errors.format(expression, names::descending_path);
    if path.is_set() && expression.is_set() {
        errors.invalid(expression, "subPathExpr and subPath are mutually exclusive");
    }

    let (propagation, recursive) = (mount.at("mountPropagation"), mount.at("recursiveReadOnly"));
    errors.one_of(propagation, &["Bidirectional", "HostToContainer", "None"]);
    if propagation.is("Bidirectional")
        && !container.at("securityContext").at("privileged").is_true()
    {
        errors.forbidden(
            propagation,
            "Bidirectional mount propagation is available only to privileged containers",
        );
    }
    errors.one_of(recursive, &["Disabled", "Enabled", "IfPossible"]);
    if matches!(recursive.text(), "Enabled" | "IfPossible") {
        if !mount.at("readOnly").is_true() {
            errors.forbidden(recursive, "may only be specified when readOnly is true");
        }
        if propagation.is_set() && !propagation.is("None") {
            errors.forbidden(
                recursive,
                "may only be specified when mountPropagation is None or not specified",
            );
        }
    }
}

fn device(device: Field, volumes: &Volumes, errors: &mut Errors) {
    let name = device.at("name");
    errors.require_format(device.at("devicePath"), names::path_without_backsteps);
    // A StatefulSet's claim template stands in the map itself, and has a spec.
    let is_claim = |volume: &Field| {
        volume
            .members(&["persistentVolumeClaim", "ephemeral", "spec"])
            .next()
            .is_some()
    };
    if volumes
        .get(name.text())
        .is_some_and(|volume| !is_claim(volume))
    {
        errors.invalid(
            name,
            "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode",
        );
    }
}
