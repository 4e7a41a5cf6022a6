//! Custom resources: what a CRD makes the server do.

mod coerce;
mod correlate;
mod definition;
mod embedded;
mod evaluate;
mod formats;
mod lists;
mod node;
mod priority;
mod rules;
mod scalars;
mod scale;
#[cfg(test)]
mod tests;
mod unknown;
mod values;
mod version;

use std::sync::OnceLock;

use serde_json::Value;

pub use definition::validate_definition;
pub use node::{Additional, ListType, Node};
pub use rules::rule_type;
pub use unknown::validate_without_definition;

use super::apply::{self, Layout, Record};
use super::edit::Edit;
use super::field_error::{Effect, FieldError, Reason};
use super::release::Release;
use super::{KindInfo, Prepared, lifecycle};
use coerce::Nulls;
use holdfast_core::{ApplyMode, FieldPath, Gvk, Loose, Object, Problem, Request};
use holdfast_yaml::Document;
use version::Version;

pub struct Crd {
    pub name: String,
    pub group: String,
    pub kind: String,
    document: Document,
    /// One for each of `spec.versions`, compiled on first use.
    versions: Vec<OnceLock<Result<Version, Problem>>>,
}

impl Crd {
    pub fn new(document: &Document) -> Result<Self, Problem> {
        let text = |names: &[&str]| {
            let path = FieldPath::of_fields(names);
            match path.get(&document.value).and_then(Value::as_str) {
                Some(text) => Ok(text.to_owned()),
                None => Err(document.problem(&path, format!("a CRD needs {path}"))),
            }
        };
        if document.value.api_version() != "apiextensions.k8s.io/v1" {
            let message = "a CRD must be of apiextensions.k8s.io/v1";
            return Err(document.problem(&FieldPath::of_fields(&["apiVersion"]), message));
        }
        let group = text(&["spec", "group"])?;
        let versions = document.value["spec"]["versions"].items();
        Ok(Self {
            name: format!("{}.{group}", text(&["spec", "names", "plural"])?),
            kind: text(&["spec", "names", "kind"])?,
            group,
            versions: versions.iter().map(|_| OnceLock::new()).collect(),
            document: document.clone(),
        })
    }

    fn spec(&self) -> &Value {
        &self.document.value["spec"]
    }

    fn entries(&self) -> &[Value] {
        self.spec()["versions"].items()
    }

    fn entry(&self, version: &str) -> &Value {
        let found = self.entries().iter().find(|entry| entry["name"] == version);
        found.unwrap_or(&Value::Null)
    }

    fn is_namespaced(&self) -> bool {
        self.spec()["scope"] != "Cluster"
    }

    pub fn version_names(&self) -> Vec<&str> {
        self.entries()
            .iter()
            .map(|entry| entry["name"].text())
            .collect()
    }

    pub fn served_kinds(&self) -> impl Iterator<Item = Gvk> {
        let served = self
            .entries()
            .iter()
            .filter(|entry| entry["served"] == true);
        served.map(|entry| Gvk {
            group: self.group.clone(),
            version: entry["name"].text().into(),
            kind: self.kind.clone(),
        })
    }

    pub fn layout(&self, version: &str) -> Option<Layout<'_>> {
        self.version(version).map(Version::layout)
    }

    pub fn converts_by_webhook(&self) -> bool {
        self.spec()["conversion"]["strategy"] == "Webhook"
    }

    pub fn describe(&self, version: &str) -> KindInfo {
        KindInfo {
            resource: self.spec()["names"]["plural"].text().into(),
            namespaced: self.is_namespaced(),
            has_status: self.entry(version)["subresources"]["status"].is_object(),
        }
    }

    fn compile(&self, version: &str) -> Option<&Result<Version, Problem>> {
        let index = self
            .entries()
            .iter()
            .position(|entry| entry["name"] == version)?;
        let compiled = self.versions.get(index)?;
        Some(compiled.get_or_init(|| Version::compile(&self.document, index)))
    }

    fn version(&self, version: &str) -> Option<&Version> {
        self.compile(version)?.as_ref().ok()
    }

    pub fn prepare(&self, request: &mut Request) -> Prepared {
        let refused = |fault| Prepared {
            faults: vec![fault],
            ..Prepared::default()
        };
        let record = Record::of(request);
        let entry = self.entry(&request.kind.version);
        let version = match self.compile(&request.kind.version) {
            Some(Ok(version)) if entry["served"] == true => version,
            _ if request.object.is_none() => return Prepared::default(),
            Some(Err(problem)) => {
                return refused(unjudged(format!("the CRD is not valid: {problem}")));
            }
            _ => return refused(self.unserved(&request.kind)),
        };
        let mut faults =
            Vec::from_iter(lifecycle::missing_subresource(request, version.has_status));
        faults.extend(self.deprecation(entry, &request.kind));
        let namespace = if self.is_namespaced() {
            &request.namespace.clone()
        } else {
            ""
        };
        // Validation would only say a wrong type again.
        let (mistyped, of_apply): (Vec<_>, _) = (apply::refusals(version.layout(), request)
            .into_iter())
        .partition(|fault| fault.reason == Reason::WrongType);
        faults.extend(mistyped);
        if let Some(old) = &mut request.old_object {
            faults.extend(self.convert(old, &request.kind));
            lifecycle::place_in(old, namespace);
            lifecycle::stamp(old, true);
        }
        if let Some(record) = record {
            record.merge(version.layout(), request);
        }
        if let Some(object) = &mut request.object {
            let nulls = match request.apply {
                ApplyMode::Server => Nulls::Stay,
                _ => Nulls::Go,
            };
            version.decode(object, nulls, &mut faults);
            lifecycle::place_in(object, namespace);
        }
        Prepared { faults, of_apply }
    }

    fn unserved(&self, kind: &Gvk) -> FieldError {
        let served = self
            .entries()
            .iter()
            .filter(|entry| entry["served"] == true);
        let served: Vec<&str> = served.map(|entry| entry["name"].text()).collect();
        let hint = (!served.is_empty()).then(|| format!("the CRD serves {}", served.join(", ")));
        FieldError::no_such_kind(kind).hint(hint)
    }

    fn deprecation(&self, entry: &Value, kind: &Gvk) -> Option<FieldError> {
        if entry["deprecated"] != true {
            return None;
        }
        let rank = |entry: &Value| priority::of(entry["name"].text());
        let successor = (self.entries().iter())
            .filter(|other| other["served"] == true && other["deprecated"] != true)
            .filter(|other| rank(other) > rank(entry))
            .max_by_key(|other| rank(other))
            .map(|other| {
                format!(
                    "; use {}/{} {}",
                    self.group,
                    other["name"].text(),
                    self.kind
                )
            });
        let detail = match entry["deprecationWarning"].as_str() {
            Some(warning) => warning.into(),
            None => format!(
                "{} {} is deprecated{}",
                kind.api_version(),
                self.kind,
                successor.unwrap_or_default()
            ),
        };
        let fault = FieldError::new(
            Reason::Malformed,
            FieldPath::of_fields(&["apiVersion"]),
            detail,
        );
        Some(fault.effect(Effect::Warn))
    }

    /// Takes the earlier object through storage and back out in the request's version.
    fn convert(&self, old: &mut Value, wanted: &Gvk) -> Option<FieldError> {
        let written = Gvk::of(old).version;
        let by_webhook = self.converts_by_webhook();
        if by_webhook && self.entry(&written)["schema"] != self.entry(&wanted.version)["schema"] {
            return Some(unjudged(format!(
                "the earlier object is {written}, and only the CRD's conversion webhook can make it {}",
                wanted.version
            )));
        }
        let storage = self.entries().iter().find(|entry| entry["storage"] == true);
        let storage = storage.map(|entry| entry["name"].text());
        let storage = storage.filter(|name| !by_webhook && *name != written);
        for name in [Some(&*written), storage].into_iter().flatten() {
            let mut faults = Vec::new();
            if let Some(version) = self.version(name) {
                version.decode(old, Nulls::Go, &mut faults);
            }
            if let Some(fault) = faults.pop_if(|fault| fault.effect == Effect::Unjudged) {
                return Some(fault);
            }
        }
        if written != wanted.version || storage.is_some() {
            old.set("apiVersion", wanted.api_version());
            self.version(&wanted.version)?
                .prune(old, Nulls::Go, &mut Vec::new());
        }
        None
    }

    pub fn settle(&self, request: &mut Request) {
        match self.version(&request.kind.version) {
            Some(version) => version.settle(request),
            None => lifecycle::separate_status(request),
        }
    }

    pub fn validate(&self, request: &Request, release: &Release) -> Vec<FieldError> {
        let version = self.version(&request.kind.version);
        version.map_or_else(Vec::new, |version| version.validate(request, release))
    }
}

fn unjudged(detail: String) -> FieldError {
    FieldError::new(Reason::Malformed, FieldPath::default(), detail).effect(Effect::Unjudged)
}
