//! What applying a manifest makes of the stored object, client-side or server-side. An apply
//! removes only what an earlier one set, so what controllers and the server filled in stays.

mod annotation;
mod layout;
mod merge;
mod past;
mod stray;
#[cfg(test)]
mod tests;
mod typing;

use holdfast_core::{ApplyMode, Object, Request};
use serde_json::Value;

pub(crate) use layout::Layout;
pub use past::was_applied;

use crate::edit::Edit;
use crate::field_error::FieldError;
use crate::place::Place;
pub use annotation::LAST_APPLIED;
use past::Past;

/// Why the manifest can't be applied, whatever is stored.
pub(crate) fn refusals(layout: Layout, request: &Request) -> Vec<FieldError> {
    match (&request.object, request.apply) {
        (Some(manifest), ApplyMode::Server) => typing::faults(layout, manifest),
        (Some(manifest), ApplyMode::Client) if request.subresource.is_empty() => {
            Vec::from_iter(annotation::fault(manifest, &request.namespace))
        }
        _ => Vec::new(),
    }
}

/// What tells which fields the earlier applies set.
pub(crate) enum Record {
    Manifest(Value),
    /// A live object's `managedFields`, and its annotation.
    Live {
        managers: Value,
        last_applied: Value,
    },
}

impl Record {
    /// Takes a live object's `managedFields` out of it.
    pub fn of(request: &mut Request) -> Option<Self> {
        let old = request.old_object.as_mut()?;
        if !request.old_is_live {
            return request
                .object
                .is_some()
                .then(|| Self::Manifest(old.clone()));
        }
        let managers = old
            .get_mut("metadata")
            .and_then(|it| it.unset("managedFields"));
        let last_applied = old.annotation(LAST_APPLIED).map(serde_json::from_str);
        Some(Self::Live {
            managers: managers.unwrap_or_default(),
            last_applied: last_applied.and_then(Result::ok).unwrap_or_default(),
        })
    }

    /// Why the patch from the stored object to the manifest is refused.
    pub fn refusal(&self, layout: Layout, request: &Request) -> Option<FieldError> {
        let (Self::Manifest(applied)
        | Self::Live {
            last_applied: applied,
            ..
        }) = self;
        let (stored, new) = request.old_object.as_ref().zip(request.object.as_ref())?;
        let change = stray::Change {
            layout,
            applied,
            new,
        };
        (request.apply == ApplyMode::Client && request.subresource.is_empty())
            .then(|| change.fault(stored, &Place::Root))?
    }

    /// Turns the request's manifest into the object that the server gets. The old object is by now
    /// as the server holds it.
    pub fn merge(&self, layout: Layout, request: &mut Request) {
        let (Some(stored), Some(manifest)) = (&request.old_object, &mut request.object) else {
            return;
        };
        let past = match self {
            Self::Manifest(applied) => Past::of_manifest(applied),
            // Nothing records what an earlier write to a subresource set, so it removes nothing.
            Self::Live { .. } if !request.subresource.is_empty() => Past::default(),
            Self::Live {
                managers,
                last_applied,
            } => Past::of_live(managers, last_applied, manifest, request.apply),
        };
        if request.old_is_live {
            manifest.within("metadata", |metadata| {
                metadata.unset("managedFields");
                // kubectl sends the namespace and its own annotation, whatever the file says.
                metadata.copy("namespace", &stored["metadata"]);
                if let Some(text) = stored.annotation(LAST_APPLIED) {
                    metadata.within("annotations", |it| it.set(LAST_APPLIED, text));
                }
            });
        }
        let style = layout.style(request.apply);
        merge::Merge {
            style,
            layout,
            past,
        }
        .apply(stored, manifest);
    }
}
