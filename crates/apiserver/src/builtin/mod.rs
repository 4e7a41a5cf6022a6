//! Built-in kinds: strict decoding, the server's defaults, and updates as `kubectl apply` makes them.

mod apply;
mod decode;
mod defaults;
mod job;
mod kinds;
mod pod;
mod service;
mod shape;
#[cfg(test)]
mod tests;
mod trace;

use serde_json::{Map, Value};

pub use decode::{decode_definition, decode_metadata};
pub use kinds::{Kind, built_in_kinds, unserved};

use super::edit::{Edit, Read};
use super::field_error::{Effect, FieldError};
use super::place::Place;
use super::{lifecycle, metadata};
use holdfast_core::{Gvk, Request};

impl Kind {
    pub fn prepare(&self, request: &mut Request) -> Vec<FieldError> {
        let mut faults = Vec::from_iter(lifecycle::missing_subresource(request, self.has_status()));
        let namespace = self.namespace(request).to_owned();
        let applied = request.old_object.take();
        if let Some(applied) = &applied {
            let kind = Self::find(&Gvk::of(applied)).unwrap_or(self);
            request.old_object = Some(kind.store(applied.clone(), &namespace));
        }
        let Some(object) = &mut request.object else {
            return faults;
        };
        let earlier = applied.as_ref().zip(request.old_object.as_ref());
        // What one version of a kind stored need not fit another.
        let earlier = earlier.filter(|(_, stored)| stored["apiVersion"] == object["apiVersion"]);
        let mut spelled_empty = Vec::new();
        if let Some((applied, stored)) = earlier {
            apply::keep_unmentioned(self.shape(), applied, stored, object);
            spelled_empty = apply::empty_maps_that_count(self.name, stored, object);
        }
        decode::decode(self.shape(), object, &Place::Root, &mut faults);
        lifecycle::place_in(object, &namespace);
        defaults::apply(self, object);
        if let Some((_, stored)) = earlier {
            apply::keep_spelling(self.shape(), stored, object);
        }
        for key in spelled_empty {
            object.fill(key, Map::new());
        }
        faults
    }

    fn namespace<'a>(&self, request: &'a Request) -> &'a str {
        if self.namespaced {
            &request.namespace
        } else {
            ""
        }
    }

    /// What the server holds after the manifest was applied.
    fn store(&self, mut object: Value, namespace: &str) -> Value {
        decode::decode(self.shape(), &mut object, &Place::Root, &mut Vec::new());
        let status_is_known = object.get("status").is_some();
        lifecycle::place_in(&mut object, namespace);
        defaults::apply(self, &mut object);
        lifecycle::stamp(&mut object, self.has_generation());
        self.complete(&mut object, None);
        // Controllers have written the status since, so its defaults would be a guess.
        if self.has_status() && !status_is_known {
            object.set("status", Map::new());
        }
        object
    }

    pub fn settle(&self, request: &mut Request) {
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
            return self.complete(object, None);
        };
        if self.has_status() && request.subresource.is_empty() {
            object.copy("status", old);
        }
        lifecycle::stamp_updated(object, old, false);
        self.complete(object, Some(old));
        let annotated = object["metadata"]["annotations"] != old["metadata"]["annotations"];
        if lifecycle::differs_beyond(object, old, &["metadata", "status"])
            || self.name == "Deployment" && annotated
        {
            lifecycle::stamp_updated(object, old, true);
        }
    }

    /// What the kind's registry and the default admission plugins add.
    fn complete(&self, object: &mut Value, old: Option<&Value>) {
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

    pub fn validate(&self, request: &Request) -> Vec<FieldError> {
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
