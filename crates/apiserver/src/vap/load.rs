//! Reads a policy or a binding: a given one as the server would on its creation, and a cluster's
//! own without refusing it.

use holdfast_core::{ApplyMode, Decision, FieldPath, Gvk, KubeVersion, Object, Problem, Request};
use holdfast_yaml::Document;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::spec::{BindingSpec, PolicySpec};
use super::{Binding, Policy, salvage};
use crate::admission::binding;
use crate::admission::policy::{self, Programs, ValidatingAdmissionPolicy};
use crate::builtin::{Kind, Rules};
use crate::field_error::{self, FieldError};
use crate::release::Release;
use crate::validation::{Errors, Field};

const API_VERSION: &str = "admissionregistration.k8s.io/v1";

type Loaded<T> = Result<T, Vec<Problem>>;

impl Policy {
    /// `position` is the document's among all.
    pub(super) fn given(
        document: &Document,
        position: usize,
        version: Option<KubeVersion>,
    ) -> Loaded<Self> {
        let mut programs = Programs::default();
        let spec = admit(document, version, |object, errors| {
            ValidatingAdmissionPolicy.validate(object, errors);
            programs = policy::compile(object.at("spec"), None, errors);
        })?;
        Ok(Self::new(document, position, spec, programs, None))
    }

    pub(super) fn stored(document: &Document, position: usize) -> Self {
        let (given, release) = (Field::root(&document.value).at("spec"), Release::new(None));
        let mut errors = Errors::new(&release);
        let programs = policy::compile(given, Some(given), &mut errors);
        let (spec, cause) = read_stored(document, salvage::policy);
        let fault = errors.finish(&document.value).into_iter().next();
        let cause =
            cause.or(fault.map(|it| unreadable(document, &format!("{}: {}", it.path, it.detail))));
        Self::new(document, position, spec, programs, cause)
    }

    fn new(
        document: &Document,
        position: usize,
        spec: PolicySpec,
        programs: Programs,
        unreadable: Option<String>,
    ) -> Self {
        Self {
            name: document.value.name().into(),
            document: position,
            spec,
            bindings: Vec::new(),
            reads_request: programs.read("request"),
            reads_namespace: programs.read("namespaceObject"),
            programs,
            unreadable,
        }
    }
}

impl Binding {
    pub(super) fn given(document: &Document, position: usize) -> Loaded<Self> {
        let spec = admit(document, None, |object, errors| {
            binding::Binding::Validating.validate(object, errors)
        })?;
        Ok(Self::new(document, position, (spec, None)))
    }

    pub(super) fn stored(document: &Document, position: usize) -> Self {
        Self::new(document, position, read_stored(document, salvage::binding))
    }

    fn new(
        document: &Document,
        position: usize,
        (spec, unreadable): (BindingSpec, Option<String>),
    ) -> Self {
        Self {
            name: document.value.name().into(),
            document: position,
            spec,
            unreadable,
        }
    }
}

/// The document's `spec`, if it decodes and passes the rules.
fn admit<T: DeserializeOwned>(
    document: &Document,
    version: Option<KubeVersion>,
    rules: impl FnOnce(Field, &mut Errors),
) -> Loaded<T> {
    let problem = |name, cause: String| {
        vec![document.problem(&FieldPath::of_fields(&[name]), format!("{name}: {cause}"))]
    };
    let mut request = Request {
        kind: Gvk::of(&document.value),
        object: Some(document.value.clone()),
        // How it will be applied is not known, and its `spec` is checked below.
        apply: ApplyMode::Helm,
        is_partial: true,
        ..Request::default()
    };
    let kind = Kind::find(&request.kind).filter(|_| document.value.api_version() == API_VERSION);
    let kind = kind.ok_or_else(|| problem("apiVersion", format!("must be {API_VERSION}")))?;
    let release = Release::new(Some(version.unwrap_or(KubeVersion::NEWEST)));
    refuse(document, kind.prepare(&mut request, &release).faults)?;
    let (mut faults, mut errors) = (kind.validate(&request, &release), Errors::new(&release));
    let object = request.object.unwrap_or_default();
    rules(Field::root(&object), &mut errors);
    faults.extend(errors.finish(&object));
    refuse(document, faults)?;
    T::deserialize(&object["spec"]).map_err(|cause| problem("spec", cause.to_string()))
}

fn refuse(document: &Document, faults: Vec<FieldError>) -> Loaded<()> {
    let mut decision = Decision::default();
    field_error::report("", faults, &Vec::new, &mut decision);
    let problems = decision
        .violations
        .iter()
        .map(|it| document.problem(&it.field.clone().unwrap_or_default(), it.line()));
    if decision.allowed() {
        Ok(())
    } else {
        Err(problems.collect())
    }
}

/// Also says why, if only a part could be read.
fn read_stored<T: DeserializeOwned>(
    document: &Document,
    salvage: fn(&Value) -> T,
) -> (T, Option<String>) {
    let spec = &document.value["spec"];
    match T::deserialize(spec) {
        Ok(spec) => (spec, None),
        Err(cause) => (
            salvage(spec),
            Some(unreadable(document, &cause.to_string())),
        ),
    }
}

fn unreadable(stored: &Document, cause: &str) -> String {
    let (kind, name) = (stored.value.kind(), stored.value.name());
    format!("holdfast can't read the cluster's {kind} {name:?}: {cause}")
}
