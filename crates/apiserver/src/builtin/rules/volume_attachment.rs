//! VolumeAttachment.

use super::Rules;
use super::persistent_volume;
use crate::builtin::parts::claim_spec;
use crate::validation::{Errors, Field, names};

pub struct VolumeAttachment;

impl Rules for VolumeAttachment {
    fn validate(&self, attachment: Field, errors: &mut Errors) {
        const ONE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
        let spec = attachment.at("spec");
        errors.require_format(spec.at("attacher"), names::driver);
        errors.require_format(spec.at("nodeName"), names::subdomain);
        let source = spec.at("source");
        let (name, inline) = (
            source.at("persistentVolumeName"),
            source.at("inlineVolumeSpec"),
        );
        errors.format(name, names::subdomain);
        match (name.is_set(), inline.is_set()) {
            (false, false) => errors.required(source, ONE),
            (true, true) => errors.forbidden(source, ONE),
            (false, true) => inline_volume(inline, errors),
            (true, false) => {}
        }
    }
}

fn inline_volume(spec: Field, errors: &mut Errors) {
    claim_spec::access_modes(spec.at("accessModes"), errors);
    persistent_volume::sources(spec, "", errors);
    errors.require_set(
        spec.at("csi"),
        "has to be specified in the context of inline volumes",
    );
    for (_, field) in spec.members(&["claimRef", "capacity", "nodeAffinity", "storageClassName"]) {
        errors.forbidden(
            field,
            "may not be specified in the context of inline volumes",
        );
    }
    for (name, only) in [
        ("persistentVolumeReclaimPolicy", "Retain"),
        ("volumeMode", "Filesystem"),
    ] {
        if !spec.at(name).is(only) {
            errors.forbid(
                spec.at(name),
                &format!("may only be {only} in the context of inline volumes"),
            );
        }
    }
}
