//! Built-in kinds: strict decoding, the server's defaults, and its validation.

mod decode;
mod defaults;
mod job;
mod kinds;
mod pod;
mod prepare;
pub mod served;
mod service;
mod shape;
mod table;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use decode::{decode_definition, decode_metadata, metadata_shape, type_in_words};
pub use kinds::{Kind, built_in_kinds};
pub use shape::{Field, ListKey, Shape};

use super::edit::{Edit, Read};
use super::field_error::{Effect, FieldError};
use super::release::Release;
use super::{lifecycle, metadata};
use holdfast_core::Request;

impl Kind {
    pub fn settle(&self, request: &mut Request, release: &Release) {
        // A kubelet registers its Node together with its status.
        if self.has_status() && (self.name != "Node" || request.old_object.is_some()) {
            lifecycle::separate_status(request);
        }
        let Some(object) = &mut request.object else {
            return;
        };
        defaults::apply(self, object);
        let Some(old) = &request.old_object else {
            lifecycle::stamp_created(object, self.has_generation());
            return self.complete(object, None, release);
        };
        if self.has_status() && request.subresource.is_empty() {
            object.copy("status", old);
        }
        lifecycle::stamp_updated(object, old, false);
        self.complete(object, Some(old), release);
        let annotated = object["metadata"]["annotations"] != old["metadata"]["annotations"];
        if lifecycle::differs_beyond(object, old, &["metadata", "status"])
            || self.name == "Deployment" && annotated
        {
            lifecycle::stamp_updated(object, old, true);
        }
    }

    /// What the kind's registry and the default admission plugins add.
    fn complete(&self, object: &mut Value, old: Option<&Value>, _: &Release) {
        match self.name {
            "Job" => job::generate_selector(object, old),
            "PersistentVolumeClaim" => object.within("spec", pair_data_sources),
            "Pod" => pod::admit(object, old),
            "Service" => service::allocate(object, old),
            "Namespace" => match old {
                Some(old) => object.copy("spec", old),
                None => object.within("spec", |spec| spec.fill("finalizers", ["kubernetes"])),
            },
            _ => {}
        }
    }

    pub fn validate(&self, request: &Request, _: &Release) -> Vec<FieldError> {
        let mut faults = Vec::new();
        if let Some(object) = &request.object {
            let old = request.old_object.as_ref();
            metadata::validate(object, old, self.name_rule(), &mut faults);
            if self.needs_qualified_finalizers() {
                faults.extend(metadata::unqualified_finalizers(object, old, Effect::Deny));
            }
        }
        faults
    }
}

/// A claim's two ways to name its source stand for each other.
fn pair_data_sources(spec: &mut Value) {
    // Given alone, the older field can name nothing else.
    let source = (
        spec["dataSource"]["apiGroup"].text(),
        spec["dataSource"]["kind"].text(),
    );
    let is_understood = matches!(
        source,
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if !is_understood && spec.get("dataSourceRef").is_none() {
        spec.unset("dataSource");
    }
    for (from, to) in [
        ("dataSource", "dataSourceRef"),
        ("dataSourceRef", "dataSource"),
    ] {
        if let Some(source) = spec.get(from).cloned() {
            spec.fill(to, source);
        }
    }
}
