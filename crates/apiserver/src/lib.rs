//! What the API server does by itself: it merges an apply, decodes, defaults and validates the object,
//! and runs ValidatingAdmissionPolicies.

mod admission;
pub mod apply;
mod builtin;
mod custom;
mod edit;
mod field_error;
mod fields;
mod gates;
mod lifecycle;
mod metadata;
mod place;
mod release;
#[cfg(test)]
mod tests;
mod validation;
pub mod vap;

use std::collections::HashSet;

pub use apply::LAST_APPLIED;
pub use builtin::{ONCE_FROZEN, OnceFrozen, built_in_kinds};
pub use custom::rule_type;
pub use fields::NoSuchField;
pub use gates::Gate;
pub use release::Release;

use apply::{Layout, Record};
use custom::Crd;
use field_error::{Effect, FieldError};
use foldhash::HashMap;
use holdfast_core::{Decision, FieldPath, Gvk, Problem, Request};
use holdfast_yaml::Document;

/// The name under which faults of built-in kinds are reported.
const BUILT_IN: &str = "kubernetes";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindInfo {
    /// The plural, such as `clusters`.
    pub resource: String,
    pub namespaced: bool,
    pub has_status: bool,
}

/// The built-in kinds and the given CRDs.
#[derive(Default)]
pub struct Schemas {
    /// By kind, then group, so that a lookup allocates nothing.
    crds: HashMap<String, HashMap<String, Crd>>,
}

enum Schema<'a> {
    Custom(&'a Crd),
    BuiltIn(&'static builtin::Kind),
}

/// What the steps before admission have found.
#[derive(Default)]
struct Prepared {
    /// A refusal among these ends the request.
    faults: Vec<FieldError>,
    /// Why the manifest can't be applied in this way, which says nothing of the object.
    of_apply: Vec<FieldError>,
}

impl Schemas {
    /// Reads only each CRD's names; its schema waits for the first object. A later CRD of a kind wins.
    pub fn new(crds: &[Document]) -> (Self, Vec<Problem>) {
        let (mut schemas, mut problems) = (Self::default(), Vec::new());
        for document in crds {
            match Crd::new(document) {
                Ok(crd) => {
                    let groups = schemas.crds.entry(crd.kind.clone()).or_default();
                    groups.insert(crd.group.clone(), crd);
                }
                Err(problem) => problems.push(problem),
            }
        }
        (schemas, problems)
    }

    fn find(&self, kind: &Gvk) -> Option<Schema<'_>> {
        builtin::Kind::find(kind).map(Schema::BuiltIn).or_else(|| {
            let groups = self.crds.get(&kind.kind)?;
            groups.get(&kind.group).map(Schema::Custom)
        })
    }

    fn layout(&self, kind: &Gvk) -> Option<Layout<'_>> {
        match self.find(kind)? {
            Schema::Custom(crd) => crd.layout(&kind.version),
            Schema::BuiltIn(kind) => Some(kind.layout()),
        }
    }

    /// Also answers for a version that is not served, so that such an object still finds its earlier self.
    pub fn describe(&self, kind: &Gvk) -> Option<KindInfo> {
        match self.find(kind) {
            Some(Schema::Custom(crd)) => Some(crd.describe(&kind.version)),
            Some(Schema::BuiltIn(kind)) => Some(kind.describe()),
            None => builtin::Kind::of_any_version(kind).map(builtin::Kind::describe),
        }
    }

    /// Whether storing such an object can change it.
    pub fn has_schema(&self, kind: &Gvk) -> bool {
        self.find(kind).is_some()
    }

    /// A custom kind's versions, and whether they convert by a change of `apiVersion` alone.
    pub fn versions(&self, kind: &Gvk) -> Option<(Vec<&str>, bool)> {
        match self.find(kind)? {
            Schema::Custom(crd) => Some((crd.version_names(), !crd.converts_by_webhook())),
            Schema::BuiltIn(_) => None,
        }
    }

    /// Whether applying the manifest would write anything.
    pub fn would_change(&self, request: &Request) -> bool {
        if !request.old_is_live {
            return request.object != request.old_object;
        }
        let mut request = request.clone();
        self.prepare(&mut request, &mut Decision::default());
        request.object != request.old_object
    }

    /// The steps before mutating admission. The earlier object becomes what the server would have
    /// stored, and the manifest what applying it sends. `false` if the object can't be read.
    pub fn prepare(&self, request: &mut Request, decision: &mut Decision) -> bool {
        let (release, schema) = (Release::of(request), self.find(&request.kind));
        let of_kind = match schema {
            Some(Schema::Custom(_)) => None,
            _ => builtin::served::fault(request, &release),
        };
        let is_unserved = of_kind.as_ref().is_some_and(|it| it.effect == Effect::Deny);
        // A schema has nothing to say about a DELETE.
        decision.covered |= request.object.is_some() && (schema.is_some() || is_unserved);
        let (
            owner,
            Prepared {
                mut faults,
                of_apply,
            },
        ) = match schema {
            _ if is_unserved => (BUILT_IN, Prepared::default()),
            Some(Schema::Custom(crd)) => (crd.name.as_str(), crd.prepare(request)),
            Some(Schema::BuiltIn(kind)) => (BUILT_IN, kind.prepare(request, &release)),
            None => (BUILT_IN, prepare_unknown(request)),
        };
        faults.splice(..0, of_kind);
        let is_readable = faults.iter().all(|fault| fault.effect == Effect::Warn);
        faults.extend(of_apply);
        field_error::report(owner, faults, &Vec::new, decision);
        is_readable
    }

    /// The steps between mutating admission and validation.
    pub fn settle(&self, request: &mut Request) {
        match self.find(&request.kind) {
            Some(Schema::Custom(crd)) => crd.settle(request),
            Some(Schema::BuiltIn(kind)) => kind.settle(request, &Release::of(request)),
            None => lifecycle::separate_status(request),
        }
    }

    /// `sensitive` lists the fields whose values no message may quote. It is asked only after a fault.
    pub fn validate(
        &self,
        request: &Request,
        sensitive: &dyn Fn() -> Vec<FieldPath>,
        decision: &mut Decision,
    ) {
        let (owner, faults) = match self.find(&request.kind) {
            Some(Schema::Custom(crd)) => (
                crd.name.as_str(),
                release::check_each(request, |it| crd.validate(request, it)),
            ),
            Some(Schema::BuiltIn(kind)) => (
                BUILT_IN,
                release::check_each(request, |it| validate_built_in(kind, request, it)),
            ),
            None => (BUILT_IN, custom::validate_without_definition(request)),
        };
        field_error::report(owner, faults, sensitive, decision);
    }
}

/// Without a schema nothing is known to be added to a manifest, so only a live object is merged.
fn prepare_unknown(request: &mut Request) -> Prepared {
    let of_apply = apply::refusals(Layout::Unknown, request);
    if request.old_is_live
        && let Some(record) = Record::of(request)
    {
        record.merge(Layout::Unknown, request);
    }
    Prepared {
        faults: Vec::new(),
        of_apply,
    }
}

fn validate_built_in(
    kind: &builtin::Kind,
    request: &Request,
    release: &Release,
) -> Vec<FieldError> {
    let check = |request: &Request| {
        let mut faults = kind.validate(request, release);
        if let Some(definition) = &request.object
            && request.kind.kind == "CustomResourceDefinition"
            && !request.is_partial
            && request.subresource.is_empty()
        {
            let old = request.old_object.as_ref();
            faults.extend(custom::validate_definition(definition, old, release));
        }
        faults
    };
    let mut faults = check(request);
    // What a later version has stored, it takes.
    if release.is_newer_than_known() && request.old_is_live && !faults.is_empty() {
        let stored = check(&Request {
            object: request.old_object.clone(),
            ..request.clone()
        });
        let stored: HashSet<_> = stored.iter().map(|it| (&it.path, &it.detail)).collect();
        faults.retain(|it| !stored.contains(&(&it.path, &it.detail)));
    }
    faults
}
