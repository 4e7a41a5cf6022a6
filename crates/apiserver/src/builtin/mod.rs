//! Built-in kinds: strict decoding, the server's defaults, and its validation.

mod decode;
mod defaults;
mod kinds;
mod parts;
mod prepare;
mod rules;
pub mod served;
mod shape;
mod table;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use decode::{decode_definition, decode_metadata, metadata_shape, type_in_words};
pub use kinds::{Kind, built_in_kinds};
pub use rules::Rules;
pub use rules::frozen::{ONCE_FROZEN, OnceFrozen};
pub use shape::{Field, ListKey, Shape};

use super::edit::Edit;
use super::field_error::{Effect, FieldError};
use super::place::Place;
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

    fn complete(&self, object: &mut Value, old: Option<&Value>, release: &Release) {
        rules::of(self).complete(object, old, release);
    }

    pub fn validate(&self, request: &Request, release: &Release) -> Vec<FieldError> {
        let mut faults = Vec::new();
        let Some(object) = &request.object else {
            return faults;
        };
        let (rules, old) = (rules::of(self), request.old_object.as_ref());
        let name_rule = |name: &str| rules.name(name, release);
        metadata::validate(object, old, name_rule, &mut faults);
        if old.is_some() && rules.checks_names_again() {
            metadata::validate_prefix(
                &object["metadata"],
                &name_rule,
                &Place::Root.field("metadata"),
                &mut faults,
            );
        }
        if rules.needs_qualified_finalizers() {
            faults.extend(metadata::unqualified_finalizers(object, old, Effect::Deny));
        }
        // A write to `/status` leaves alone all that the rules read.
        if !request.is_partial && request.subresource.is_empty() {
            faults.extend(rules::judge(rules, object, old, release));
        }
        faults
    }
}
