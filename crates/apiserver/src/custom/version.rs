//! One version of a CRD, and the order in which the server applies its parts.

use holdfast_cel::go::names;
use holdfast_core::{FieldPath, Problem, Request};
use holdfast_yaml::Document;
use serde_json::Value;

use super::coerce::Nulls;
use super::node::Node;
use super::{coerce, embedded, evaluate, lists, scale, unjudged, values};
use crate::apply::Layout;
use crate::field_error::{Effect, FieldError, Reason};
use crate::place::Place;
use crate::release::Release;
use crate::{builtin, lifecycle, metadata};

pub struct Version {
    root: Node,
    pub has_status: bool,
    scale: Value,
}

impl Version {
    pub fn compile(crd: &Document, index: usize) -> Result<Self, Problem> {
        let entry = &crd.value["spec"]["versions"][index];
        let path = FieldPath::of_fields(&["spec", "versions"]).index(index);
        let path = path.field("schema").field("openAPIV3Schema");
        let Some(mut schema) = path.get(&crd.value).cloned() else {
            return Err(crd.problem(&path, format!("{path} is required")));
        };
        let mut faults = Vec::new();
        builtin::decode_definition(&mut schema, &Place::Root, &mut faults);
        // An unknown key is dropped unless the CRD is applied strictly, and changes no verdict.
        if let Some(fault) = faults
            .iter()
            .find(|fault| fault.reason == Reason::WrongType)
        {
            let path = FieldPath([path.0, fault.path.0.clone()].concat());
            return Err(crd.problem(&path, format!("{path} {}", fault.detail)));
        }
        Ok(Self {
            root: Node::root(&schema),
            has_status: entry["subresources"]["status"].is_object(),
            scale: entry["subresources"]["scale"].clone(),
        })
    }

    pub fn layout(&self) -> Layout<'_> {
        Layout::Custom(&self.root)
    }

    pub fn prune(&self, object: &mut Value, nulls: Nulls, faults: &mut Vec<FieldError>) {
        coerce::prune(&self.root, nulls, object, &Place::Root, faults);
    }

    pub fn decode(&self, object: &mut Value, nulls: Nulls, faults: &mut Vec<FieldError>) {
        self.prune(object, nulls, faults);
        if coerce::default(&self.root, object).is_none() {
            let limit = coerce::DEFAULT_BYTES >> 20;
            faults.push(unjudged(format!(
                "the CRD's defaults add more than holdfast's limit of {limit} MiB"
            )));
        }
    }

    pub fn settle(&self, request: &mut Request) {
        // For the parents that mutation has made. `decode` has refused an object past the limit.
        if let Some(object) = &mut request.object {
            coerce::default(&self.root, object);
        }
        if self.has_status {
            lifecycle::separate_status(request);
        }
        match (&mut request.object, &request.old_object) {
            (Some(object), Some(old)) => {
                let changed = request.subresource.is_empty()
                    && lifecycle::differs_beyond(object, old, &["metadata"]);
                lifecycle::stamp_updated(object, old, changed);
            }
            (Some(object), None) => lifecycle::stamp_created(object, true),
            (None, _) => {}
        }
    }

    pub fn validate(&self, request: &Request, release: &Release) -> Vec<FieldError> {
        let (Some(object), old) = (&request.object, request.old_object.as_ref()) else {
            return Vec::new();
        };
        let mut faults = metadata::unqualified_finalizers(object, old, Effect::Warn);
        metadata::validate(object, old, names::dns1123_subdomain, &mut faults);
        if request.subresource == "status" {
            if let Some((node, status)) =
                self.root.properties.get("status").zip(object.get("status"))
            {
                let old = old.and_then(|old| old.get("status"));
                values::validate(
                    node,
                    status,
                    old,
                    &Place::Root.field("status"),
                    release,
                    &mut faults,
                );
            }
        } else {
            values::validate(&self.root, object, old, &Place::Root, release, &mut faults);
            scale::validate_spec(&self.scale, object, &mut faults);
            embedded::validate(&self.root, object, &Place::Root, &mut faults);
        }
        scale::validate_status(&self.scale, object, &mut faults);
        let duplicates = lists::duplicates(&self.root, object);
        // One duplicate anywhere in the stored object excuses them all.
        if !duplicates.is_empty()
            && old.is_none_or(|old| lists::duplicates(&self.root, old).is_empty())
        {
            faults.extend(duplicates);
        }
        evaluate::validate(&self.root, object, old, &Place::Root, release, &mut faults);
        faults
    }
}
