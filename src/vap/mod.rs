//! Plain ValidatingAdmissionPolicies and bindings, which are refused at load as they can't be judged.

use serde_json::Value;

use crate::facts::{FactSource, Facts};
use crate::manifest::Document;
use crate::object::{Decision, FieldPath, Problem, Request};
use crate::schema::Schemas;

pub struct AdmissionPolicies;

impl AdmissionPolicies {
    pub fn compile(documents: &[Document]) -> Result<Self, Vec<Problem>> {
        match documents.first() {
            None => Ok(Self),
            Some(it) => {
                Err(vec![it.problem(
                    &FieldPath::default(),
                    "plain policies are not supported",
                )])
            }
        }
    }

    pub fn documents(&self) -> &[Document] {
        &[]
    }

    pub fn fact_sources(&self, _: &Schemas) -> Vec<FactSource> {
        Vec::new()
    }

    pub fn resource_rules(&self) -> Vec<Value> {
        Vec::new()
    }

    pub fn may_match(&self, _group: &str, _resource: &str) -> bool {
        false
    }

    pub fn judge(&self, _: &Request, _: &Facts, _: &Schemas, _: &mut Decision) {}
}
