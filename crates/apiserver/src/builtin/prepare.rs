//! From the manifests to the objects that admission sees: stored, merged, decoded and defaulted.

use std::collections::HashSet;

use holdfast_core::{FieldPath, Gvk, KubeVersion, Loose, Quantity, Request, Step};
use serde_json::{Map, Value};

use super::decode::Decoder;
use super::shape::Shape;
use super::{Kind, defaults};
use crate::apply::{self, Layout, Record};
use crate::edit::Edit;
use crate::field_error::FieldError;
use crate::place::Place;
use crate::release::Release;
use crate::{Prepared, lifecycle};

impl Kind {
    pub fn layout(&self) -> Layout<'_> {
        Layout::BuiltIn(self.shape(), None)
    }

    pub fn prepare(&self, request: &mut Request, release: &Release) -> Prepared {
        let mut of_apply = apply::refusals(self.layout(), request);
        let mut faults = Vec::from_iter(lifecycle::missing_subresource(request, self.has_status()));
        let namespace = if self.namespaced {
            request.namespace.clone()
        } else {
            String::new()
        };
        let record = Record::of(request);
        // A cluster's object keeps what holdfast doesn't know, since the server does.
        let keeps_unknown = request.old_is_live || release.is_newer_than_known();
        let decoder = Decoder {
            release,
            keeps_unknown,
        };
        let mut of_stored = Vec::new();
        if let Some(old) = &mut request.old_object {
            let kind = Self::find(&Gvk::of(old)).unwrap_or(self);
            decoder.decode(kind.shape(), old, &Place::Root, &mut of_stored);
            kind.store(old, &namespace, release);
        }
        // What one version of a kind stored need not fit another.
        let versions = [&request.old_object, &request.object]
            .map(|it| it.as_ref().map(|it| &it["apiVersion"]));
        let record = record.filter(|_| versions[0] == versions[1]);
        if let Some(record) = &record {
            of_apply.extend(record.refusal(self.layout(), request));
            record.merge(self.layout(), request);
        }
        if let Some(object) = &mut request.object {
            let stored = request.old_object.as_ref().filter(|_| record.is_some());
            let spelled_empty =
                stored.map(|stored| self.empty_maps_that_count(stored, object, release));
            decoder.decode(self.shape(), object, &Place::Root, &mut faults);
            lifecycle::place_in(object, &namespace);
            defaults::apply(self, object);
            if let Some(stored) = stored {
                keep_spelling(self.shape(), stored, object);
            }
            for key in spelled_empty.into_iter().flatten() {
                object.fill(key, Map::new());
            }
        }
        if request.old_is_live {
            forgive(&of_stored, &mut faults);
        }
        Prepared { faults, of_apply }
    }

    /// What the server holds after the manifest, which has been decoded, was applied.
    fn store(&self, object: &mut Value, namespace: &str, release: &Release) {
        let status_is_known = object.get("status").is_some();
        lifecycle::place_in(object, namespace);
        defaults::apply(self, object);
        lifecycle::stamp(object, self.has_generation());
        self.complete(object, None, release);
        // Controllers have written the status since, so its defaults would be a guess.
        if self.has_status() && !status_is_known {
            object.set("status", Map::new());
        }
    }

    /// Frozen maps whose `{}` the server compares before it drops it, and so takes for a change.
    fn empty_maps_that_count(
        &self,
        stored: &Value,
        new: &Value,
        release: &Release,
    ) -> Vec<&'static str> {
        let frozen: &[&str] = match self.name {
            "StorageClass" if release.version() < KubeVersion::V1_36 => &["parameters"],
            "ConfigMap" if stored["immutable"] == true => &["data", "binaryData"],
            "Secret" if stored["immutable"] == true => &["data"],
            _ => &[],
        };
        let is_empty = |key: &&str| new[key].as_object().is_some_and(Map::is_empty);
        frozen.iter().copied().filter(is_empty).collect()
    }
}

/// A field that the server has written exists, in any item of its list.
fn forgive(of_stored: &[FieldError], faults: &mut Vec<FieldError>) {
    let field = |fault: &FieldError| {
        let names = fault
            .path
            .0
            .iter()
            .filter(|step| !matches!(step, Step::Index(_)));
        FieldPath(names.cloned().collect())
    };
    let written: HashSet<_> = of_stored.iter().map(field).collect();
    faults.retain(|fault| !written.contains(&field(fault)));
}

/// Gives a quantity its stored spelling if the amount is the same, as the server compares amounts.
fn keep_spelling(shape: &Shape, stored: &Value, new: &mut Value) {
    match (shape, new) {
        (Shape::Quantity, new) if new != stored => {
            let amount = |value: &Value| Quantity::parse(value.text()).ok();
            if amount(new)
                .zip(amount(stored))
                .is_some_and(|(a, b)| a.cmp(&b).is_eq())
            {
                new.clone_from(stored);
            }
        }
        (Shape::List(shape), Value::Array(items)) => {
            for (item, stored) in items.iter_mut().zip(stored.items()) {
                keep_spelling(shape, stored, item);
            }
        }
        (Shape::Map(shape), Value::Object(entries)) => {
            for (key, entry) in entries {
                keep_spelling(shape, &stored[key], entry);
            }
        }
        (Shape::Struct(layout), Value::Object(fields)) => {
            for (name, value) in fields {
                if let Some(field) = layout.field(name) {
                    keep_spelling(&field.shape, &stored[name], value);
                }
            }
        }
        _ => {}
    }
}
