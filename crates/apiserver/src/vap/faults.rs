//! Why the API server would refuse a policy or a binding, apart from its expressions.

use std::collections::BTreeSet;
use std::fmt::Display;

use holdfast_cel::{self as cel, go::names};
use holdfast_core::{FieldPath, Gvk, Object, Problem, Selector};
use holdfast_yaml::Document;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::spec::{Action, BindingSpec, MatchResources, ParamKind, ParamRef, PolicySpec, Rule};

const API_VERSION: &str = "admissionregistration.k8s.io/v1";
const MAX_MATCH_CONDITIONS: usize = 64;
const MAX_AUDIT_ANNOTATIONS: usize = 20;
const MAX_AUDIT_EXPRESSION_BYTES: usize = 5 * 1024;
const OPERATIONS: [&str; 5] = ["CREATE", "UPDATE", "DELETE", "CONNECT", "*"];

/// Collects the problems of one document.
pub(super) struct Faults<'a> {
    document: &'a Document,
    problems: &'a mut Vec<Problem>,
}

/// The place of a field of `spec`.
pub(super) fn spec_field(name: &str) -> FieldPath {
    FieldPath::of_fields(&["spec", name])
}

/// The keys beside `spec` are listed so that a misplaced one is refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<T> {
    spec: T,
    #[serde(default, rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[serde(default, rename = "kind")]
    _kind: IgnoredAny,
    #[serde(default, rename = "metadata")]
    _metadata: IgnoredAny,
    #[serde(default, rename = "status")]
    _status: IgnoredAny,
}

impl<'a> Faults<'a> {
    pub fn of(document: &'a Document, problems: &'a mut Vec<Problem>) -> Self {
        Self { document, problems }
    }

    pub fn add(&mut self, path: &FieldPath, cause: impl Display) {
        self.problems
            .push(self.document.problem(path, format!("{path}: {cause}")));
    }

    fn add_all(&mut self, path: &FieldPath, causes: impl IntoIterator<Item = impl Display>) {
        causes.into_iter().for_each(|cause| self.add(path, cause));
    }

    fn require(&mut self, holds: bool, path: &FieldPath, cause: &str) {
        self.add_all(path, (!holds).then_some(cause));
    }

    pub fn parse_spec<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut document = self.document.clone();
        drop_nulls(&mut document.value);
        let parsed = document
            .parse::<Envelope<T>>()
            .map_err(|problem| self.problems.push(problem));
        Some(parsed.ok()?.spec)
    }

    /// `earlier` has the same kind and name.
    pub fn check_identity(&mut self, earlier: Option<&Document>) {
        let object = &self.document.value;
        let wrong_version =
            (object.api_version() != API_VERSION).then(|| format!("must be {API_VERSION}"));
        self.add_all(&FieldPath::of_fields(&["apiVersion"]), wrong_version);
        let name = FieldPath::of_fields(&["metadata", "name"]);
        self.add_all(&name, names::dns1123_subdomain(object.name()));
        if let Some(Document { file, line, .. }) = earlier {
            let (kind, taken) = (object.kind(), object.name());
            self.add(
                &name,
                format!(
                    "duplicate name: {kind} {taken:?} is already defined at {}:{line}",
                    file.name
                ),
            );
        }
    }

    pub fn check_policy(&mut self, name: &str, spec: &PolicySpec) {
        let constraints = spec_field("matchConstraints");
        let has_rules = !spec.match_constraints.resource_rules.is_empty();
        self.require(
            has_rules,
            &constraints.clone().field("resourceRules"),
            "is required",
        );
        self.check_match(&constraints, &spec.match_constraints);
        if let Some(kind) = &spec.param_kind {
            self.check_param_kind(kind);
        }
        self.check_validations(spec);
        self.check_names(spec);
        self.check_audit_annotations(name, spec);
    }

    fn check_param_kind(&mut self, kind: &ParamKind) {
        let Gvk {
            group,
            version,
            kind,
        } = Gvk::new(&kind.api_version, &kind.kind);
        let path = |field| spec_field("paramKind").field(field);
        if !group.is_empty() {
            self.add_all(&path("apiVersion"), names::dns1123_subdomain(&group));
        }
        self.add_all(&path("apiVersion"), names::dns1035_label(&version));
        self.add_all(&path("kind"), names::dns1035_label(&kind.to_lowercase()));
    }

    fn check_validations(&mut self, spec: &PolicySpec) {
        let does_something = !spec.validations.is_empty() || !spec.audit_annotations.is_empty();
        let cause = "validations or auditAnnotations must contain at least one item";
        self.require(does_something, &spec_field("validations"), cause);
        for (index, validation) in spec.validations.iter().enumerate() {
            let path = spec_field("validations").index(index).field("message");
            let message = validation.message.trim();
            self.require(
                !message.is_empty() || validation.message.is_empty(),
                &path,
                "must be non-empty if specified",
            );
            self.require(
                !message.contains('\n'),
                &path,
                "must not contain line breaks",
            );
        }
    }

    fn check_names(&mut self, spec: &PolicySpec) {
        for (index, variable) in spec.variables.iter().enumerate() {
            let path = spec_field("variables").index(index).field("name");
            self.require(
                cel::is_identifier(&variable.name),
                &path,
                "must be a valid CEL identifier",
            );
        }
        let conditions = spec_field("matchConditions");
        self.check_count(
            &conditions,
            spec.match_conditions.len(),
            MAX_MATCH_CONDITIONS,
        );
        self.check_distinct(&conditions, spec.match_conditions.iter().map(|it| &it.name));
        for (index, condition) in spec.match_conditions.iter().enumerate() {
            self.add_all(
                &conditions.clone().index(index).field("name"),
                names::qualified_name(&condition.name),
            );
        }
    }

    fn check_audit_annotations(&mut self, policy: &str, spec: &PolicySpec) {
        let list = spec_field("auditAnnotations");
        self.check_count(&list, spec.audit_annotations.len(), MAX_AUDIT_ANNOTATIONS);
        self.check_distinct(&list, spec.audit_annotations.iter().map(|it| &it.key));
        for (index, annotation) in spec.audit_annotations.iter().enumerate() {
            let path = |field| list.clone().index(index).field(field);
            self.add_all(
                &path("key"),
                names::qualified_name(&format!("{policy}/{}", annotation.key)),
            );
            let fits = annotation.value_expression.trim().len() <= MAX_AUDIT_EXPRESSION_BYTES;
            self.require(
                fits,
                &path("valueExpression"),
                "must not exceed 5120 bytes in length",
            );
        }
    }

    pub fn check_binding(&mut self, spec: &BindingSpec) {
        self.add_all(
            &spec_field("policyName"),
            names::dns1123_subdomain(&spec.policy_name),
        );
        let (path, actions) = (spec_field("validationActions"), &spec.validation_actions);
        self.require(
            !actions.is_empty(),
            &path,
            "at least one validation action is required",
        );
        let both = actions.contains(&Action::Deny) && actions.contains(&Action::Warn);
        self.require(!both, &path, "must not contain both Deny and Warn");
        self.check_distinct(&path, actions);
        self.check_match(&spec_field("matchResources"), &spec.match_resources);
        if let Some(ParamRef { name, selector, .. }) = &spec.param_ref {
            let path = spec_field("paramRef");
            self.require(
                name.is_empty() == selector.is_some(),
                &path,
                "needs exactly one of name and selector",
            );
            self.add_all(&path.clone().field("name"), names::path_segment(name));
            if let Some(selector) = selector {
                self.check_selector(&path.field("selector"), selector);
            }
        }
    }

    fn check_match(&mut self, path: &FieldPath, it: &MatchResources) {
        self.check_selector(
            &path.clone().field("namespaceSelector"),
            &it.namespace_selector,
        );
        self.check_selector(&path.clone().field("objectSelector"), &it.object_selector);
        for (list, rules) in [
            ("resourceRules", &it.resource_rules),
            ("excludeResourceRules", &it.exclude_resource_rules),
        ] {
            for (index, rule) in rules.iter().enumerate() {
                self.check_rule(&path.clone().field(list).index(index), rule);
            }
        }
    }

    fn check_selector(&mut self, path: &FieldPath, selector: &Selector) {
        self.add_all(path, selector.fault());
        let requirements = selector.match_expressions.iter();
        let keys = selector
            .match_labels
            .keys()
            .chain(requirements.clone().map(|it| &it.key));
        let values = selector
            .match_labels
            .values()
            .chain(requirements.flat_map(|it| &it.values));
        self.add_all(path, keys.flat_map(|key| names::qualified_name(key)));
        self.add_all(path, values.flat_map(|value| names::label_value(value)));
    }

    fn check_rule(&mut self, rule_path: &FieldPath, rule: &Rule) {
        let path = |field| rule_path.clone().field(field);
        for (field, items, everything) in [
            ("apiGroups", &rule.api_groups, "*"),
            ("apiVersions", &rule.api_versions, "*"),
            ("operations", &rule.operations, "*"),
            ("resources", &rule.resources, "*/*"),
        ] {
            let has = |wanted| items.iter().any(|item| item == wanted);
            self.require(!items.is_empty(), &path(field), "is required");
            self.require(
                field == "apiGroups" || !has(""),
                &path(field),
                "must not hold an empty item",
            );
            self.require(
                items.len() < 2 || !has(everything),
                &path(field),
                &format!("'{everything}' must stand alone"),
            );
        }
        let unknown = rule
            .operations
            .iter()
            .filter(|it| !OPERATIONS.contains(&it.as_str()));
        self.add_all(
            &path("operations"),
            unknown.map(|it| format!("{it:?} is not one of {}", OPERATIONS.join(", "))),
        );
        self.add_all(
            &path("resources"),
            covered_resources(rule).map(|it| format!("a wildcard before it covers {it:?}")),
        );
        self.check_distinct(&path("resourceNames"), &rule.resource_names);
        self.add_all(
            &path("resourceNames"),
            rule.resource_names
                .iter()
                .flat_map(|it| names::path_segment(it)),
        );
    }

    fn check_count(&mut self, path: &FieldPath, count: usize, most: usize) {
        self.require(
            count <= most,
            path,
            &format!("must have at most {most} items"),
        );
    }

    fn check_distinct<T: Ord>(&mut self, list: &FieldPath, items: impl IntoIterator<Item = T>) {
        let mut seen = BTreeSet::new();
        for (index, item) in items.into_iter().enumerate() {
            self.require(
                seen.insert(item),
                &list.clone().index(index),
                "is a duplicate",
            );
        }
    }
}

/// The server looks only backwards, and at a bare `*` only for the last plain resource.
fn covered_resources(rule: &Rule) -> impl Iterator<Item = &String> {
    let last_plain = rule.resources.iter().rposition(|it| !it.contains('/'));
    let mut earlier = BTreeSet::new();
    let items = rule.resources.iter().zip(rule.resources()).enumerate();
    items.filter_map(move |(index, (text, (resource, subresource)))| {
        let covered = match subresource {
            "" => Some(index) == last_plain && resource != "*" && earlier.contains(&("*", "")),
            _ => earlier.contains(&(resource, "*")) || earlier.contains(&("*", subresource)),
        };
        earlier.insert((resource, subresource));
        covered.then_some(text)
    })
}

/// To Go, a null field is one that is not there.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => fields.retain(|_, field| {
            drop_nulls(field);
            !field.is_null()
        }),
        _ => {}
    }
}
