//! What the API server does by itself: it merges an apply, decodes, defaults and validates the object,
//! and runs ValidatingAdmissionPolicies.

pub mod apply;
mod builtin;
mod custom;
mod edit;
mod field_error;
mod gates;
mod lifecycle;
mod metadata;
mod place;
mod release;
#[cfg(test)]
mod tests;
pub mod vap;

use std::collections::HashMap;

pub use builtin::built_in_kinds;
pub use custom::rule_type;
pub use gates::Gate;
pub use release::Release;

use custom::Crd;
use field_error::FieldError;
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

    /// Also answers for a version that is not served, so that such an object still finds its earlier self.
    pub fn describe(&self, kind: &Gvk) -> Option<KindInfo> {
        match self.find(kind) {
            Some(Schema::Custom(crd)) => Some(crd.describe(&kind.version)),
            Some(Schema::BuiltIn(kind)) => Some(kind.describe()),
            None => builtin::Kind::of_any_version(kind).map(builtin::Kind::describe),
        }
    }

    /// A custom kind's versions, and whether they convert by a change of `apiVersion` alone.
    pub fn versions(&self, kind: &Gvk) -> Option<(Vec<&str>, bool)> {
        match self.find(kind)? {
            Schema::Custom(crd) => Some((crd.version_names(), !crd.converts_by_webhook())),
            Schema::BuiltIn(_) => None,
        }
    }

    /// The steps before mutating admission. The earlier object becomes what the server would have stored.
    pub fn prepare(&self, request: &mut Request, decision: &mut Decision) {
        let (owner, faults) = match self.find(&request.kind) {
            Some(Schema::Custom(crd)) => (crd.name.as_str(), crd.prepare(request)),
            Some(Schema::BuiltIn(kind)) => (BUILT_IN, kind.prepare(request)),
            None => match builtin::unserved(request) {
                Some(fault) => (BUILT_IN, vec![fault]),
                None => return,
            },
        };
        // A schema has nothing to say about a DELETE.
        decision.covered |= request.object.is_some();
        field_error::report(owner, faults, &Vec::new, decision);
    }

    /// The steps between mutating admission and validation.
    pub fn settle(&self, request: &mut Request) {
        match self.find(&request.kind) {
            Some(Schema::Custom(crd)) => crd.settle(request),
            Some(Schema::BuiltIn(kind)) => kind.settle(request),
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
            Some(Schema::Custom(crd)) => (crd.name.as_str(), crd.validate(request)),
            Some(Schema::BuiltIn(kind)) => (BUILT_IN, validate_built_in(kind, request)),
            None => return,
        };
        field_error::report(owner, faults, sensitive, decision);
    }
}

fn validate_built_in(kind: &builtin::Kind, request: &Request) -> Vec<FieldError> {
    let mut faults = kind.validate(request);
    if let Some(definition) = &request.object
        && request.kind.kind == "CustomResourceDefinition"
    {
        custom::validate_definition(definition, &mut faults);
    }
    faults
}
