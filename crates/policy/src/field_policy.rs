//! One FieldPolicy, compiled.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use holdfast_cel::Type;
use holdfast_core::{BUILT_IN_GROUPS, FieldPath, Gvk, Operation, Pattern, Problem, User};
use holdfast_facts::{FactSource, View};
use holdfast_yaml::Document;

use super::entry::{self, BadKey, parse_path};
use super::exceptions::Exception;
use super::format::{Deletion, FactSpec, Match, Names, PolicyFile, Spec, Targets};
use super::primitives::deletion::DeleteRule;
use super::target::{self, selector_fault};
use super::{Action, DefaultRule, Entry, Expression, Options, Rule, Subject};

/// Leaves room for what a rendered policy adds to the name.
const MAX_NAME: usize = 200;
const MAX_RESOURCE_IN_NAME: usize = 20;

/// A policy whose `match` is a list compiles to one of these for each item.
pub struct FieldPolicy {
    pub name: String,
    pub document: Document,
    pub target: Match,
    /// The target's place in `match`.
    pub position: usize,
    /// An earlier target is for the same resource, and may select the same object.
    pub(crate) repeats_resource: bool,
    vap_name: String,
    pub condition: Option<Expression>,
    pub exempt: Names,
    pub exceptions: Vec<Exception>,
    pub(crate) clock: Option<fn() -> SystemTime>,
    /// What a DELETE meets if it breaks the guard or a rule. `None` if there is neither.
    pub deletion: Option<Action>,
    pub deletion_guard: Option<Deletion>,
    pub delete_rules: Vec<DeleteRule>,
    /// The fields whose defaults are made from secrets.
    pub(crate) derived_secrets: Vec<Pattern>,
    /// Its kind has secrets, which an expression's error could quote.
    pub(crate) has_secrets: bool,
    pub check_only: bool,
    pub facts: BTreeMap<String, Fact>,
    pub entries: Vec<Arc<Entry>>,
    pub rules: Vec<Rule>,
    pub defaults: Vec<DefaultRule>,
    /// Those that carry the whole object, and through which some rule can be broken.
    pub(crate) subresources: Vec<&'static str>,
}

pub struct Fact {
    pub source: FactSource,
    pub view: View,
}

impl FieldPolicy {
    pub fn compile(document: Document, options: &Options) -> Result<Vec<Self>, Vec<Problem>> {
        let PolicyFile { metadata, spec, .. } =
            document.parse().map_err(|problem| vec![problem])?;
        let (mut policies, mut problems) = (Vec::new(), Vec::new());
        for position in 0..spec.targets.as_slice().len() {
            match Self::for_target(&document, &metadata.name, &spec, position, options) {
                Ok(policy) => policies.push(policy),
                Err(mut found) => {
                    found.retain(|it| !problems.contains(it));
                    problems.extend(found);
                }
            }
        }
        if spec.targets.as_slice().is_empty() {
            let place = FieldPath::of_fields(&["spec", "match"]);
            problems.push(document.problem(&place, format!("{place}: must name a kind")));
        }
        if problems.is_empty() {
            Ok(policies)
        } else {
            Err(problems)
        }
    }

    fn for_target(
        document: &Document,
        name: &str,
        spec: &Spec,
        position: usize,
        options: &Options,
    ) -> Result<Self, Vec<Problem>> {
        let target = &spec.targets.as_slice()[position];
        let mut problems = Vec::new();
        let mut note = |parent: FieldPath, (key, cause): BadKey| {
            let path = parent.field(key);
            problems.push(document.problem(&path, format!("{path}: {cause}")));
        };
        let under = FieldPath::of_fields;

        if let Some(cause) = name_fault(name) {
            note(under(&["metadata"]), ("name", cause));
        }
        let matching = || place_of_target(document, position);
        target::faults(target).for_each(|fault| note(matching(), fault));
        let condition = target.condition.as_ref().and_then(|source| {
            let compiled = Expression::compile(source, Subject::Version, Some(Type::Bool));
            compiled
                .map(|it| it.on(options.kube_version))
                .map_err(|cause| note(matching(), ("condition", cause)))
                .ok()
        });
        let mut facts = BTreeMap::new();
        for (name, fact) in &spec.facts {
            match compile_fact(
                fact,
                options
                    .fact_namespaces
                    .get(name)
                    .filter(|_| document.has_text()),
            ) {
                Ok(fact) => facts.extend([(name.clone(), fact)]),
                Err(fault) => note(under(&["spec", "facts", name]), fault),
            }
        }
        let mut exceptions = Vec::new();
        for (index, exception) in spec.exceptions.iter().enumerate() {
            match Exception::compile(exception) {
                Ok(exception) => exceptions.push(exception),
                Err(fault) => note(under(&["spec", "exceptions"]).index(index), fault),
            }
        }
        let source = entry::Source {
            spec,
            target,
            condition: condition.as_ref(),
            kube_version: options.kube_version,
        };
        let (mut entries, mut rules, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
        for (index, field) in spec.fields.iter().enumerate() {
            match entry::compile(source, index, field) {
                Ok(compiled) => {
                    entries.push(compiled.entry);
                    rules.extend(compiled.rules);
                    defaults.extend(compiled.default);
                }
                Err(fault) => note(under(&["spec", "fields"]).index(index), fault),
            }
        }
        let mut delete_rules = Vec::new();
        for index in 0..spec.delete_rules.len() {
            match entry::compile_delete_rule(source, index) {
                Ok(rule) => delete_rules.push(rule),
                Err(fault) => note(under(&["spec", "deleteRules"]).index(index), fault),
            }
        }
        if let Some(cause) = spec.exempt.fault() {
            note(under(&["spec"]), ("exempt", cause));
        }
        let guards_deletion = spec.deletion.is_some() || !spec.delete_rules.is_empty();
        if spec.fields.is_empty() && !guards_deletion {
            let cause = "the policy guards nothing; give it fields, deletion or deleteRules";
            note(FieldPath::default(), ("spec", cause.into()));
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self {
            name: name.into(),
            document: document.clone(),
            position,
            repeats_resource: spec.targets.as_slice()[..position]
                .iter()
                .any(|it| (&it.group, &it.resource) == (&target.group, &target.resource)),
            vap_name: vap_name(name, &spec.targets, position),
            subresources: Vec::new(),
            target: target.clone(),
            condition,
            exempt: spec.exempt.clone(),
            exceptions,
            clock: options.clock,
            deletion: guards_deletion.then_some(spec.action),
            deletion_guard: spec.deletion,
            delete_rules,
            derived_secrets: Vec::new(),
            has_secrets: false,
            check_only: spec.check_only,
            facts,
            entries,
            rules,
            defaults,
        })
    }

    /// Where the document names the target.
    pub fn place_of_target(&self) -> FieldPath {
        place_of_target(&self.document, self.position)
    }

    /// The name of the ValidatingAdmissionPolicy that denies.
    pub fn vap_name(&self) -> &str {
        &self.vap_name
    }

    pub fn is_built_in(&self) -> bool {
        BUILT_IN_GROUPS.contains(&self.target.group.as_str())
    }

    pub fn exempts(&self, user: &User) -> bool {
        self.exempt.includes(user)
    }

    /// Whether a default lies in `status`, and so is carried forward on writes to `/status`.
    pub fn defaults_status(&self) -> bool {
        self.defaults
            .iter()
            .any(|default| default.entry.path.leading_names().next() == Some("status"))
    }

    /// The operations on the main resource that a rule or the deletion guard can refuse.
    pub fn operations<'a>(
        &self,
        rules: impl Iterator<Item = &'a Rule> + Clone,
        deletion: bool,
    ) -> Vec<Operation> {
        let needed = [
            (Operation::Create, rules.clone().any(Rule::judges_create)),
            (Operation::Update, rules.count() > 0),
            (Operation::Delete, deletion && self.deletion.is_some()),
        ];
        needed
            .into_iter()
            .filter_map(|(operation, needed)| needed.then_some(operation))
            .collect()
    }
}

fn place_of_target(document: &Document, position: usize) -> FieldPath {
    let place = FieldPath::of_fields(&["spec", "match"]);
    match document.value["spec"]["match"] {
        serde_json::Value::Array(_) => place.index(position),
        _ => place,
    }
}

/// Several targets go by their resources, so that reordering them rewrites nothing. The dot keeps
/// such a name apart from that of any other policy.
fn vap_name(name: &str, targets: &Targets, position: usize) -> String {
    let targets = targets.as_slice();
    if targets.len() == 1 {
        return format!("holdfast-{name}");
    }
    let label = |target: &Match| -> String {
        let plain = target.resource.chars().filter(char::is_ascii_alphanumeric);
        plain.take(MAX_RESOURCE_IN_NAME).collect()
    };
    let own = label(&targets[position]);
    match targets[..position]
        .iter()
        .filter(|it| label(it) == own)
        .count()
    {
        0 => format!("holdfast.{own}.{name}"),
        earlier => format!("holdfast.{own}-{}.{name}", earlier + 1),
    }
}

fn name_fault(name: &str) -> Option<String> {
    let is_label = |label: &str| {
        let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !label.is_empty() && label.bytes().all(allowed) && label.trim_matches('-') == label
    };
    if name.len() > MAX_NAME || !name.split('.').all(is_label) {
        return Some(format!(
            "{name:?} is not a DNS subdomain (a-z, 0-9, - and .) of at most {MAX_NAME} characters"
        ));
    }
    let reserved = name.ends_with(".warn") || name.ends_with(".audit");
    reserved.then(|| "the endings .warn and .audit are kept for rendered policies".into())
}

fn compile_fact(spec: &FactSpec, namespace: Option<&String>) -> Result<Fact, BadKey> {
    let path = |key, text: &Option<String>| -> Result<Option<Pattern>, BadKey> {
        text.as_deref()
            .map(|text| parse_path(key, text))
            .transpose()
    };
    if let Some(cause) = selector_fault(&spec.selector) {
        return Err(("selector", cause));
    }
    let view = match (
        spec.merge_data,
        path("keyedBy", &spec.keyed_by)?,
        path("select", &spec.select)?,
    ) {
        (true, None, None) => View::MergedData,
        (true, ..) => {
            return Err((
                "mergeData",
                "can't be combined with keyedBy or select".into(),
            ));
        }
        (false, Some(key), select) => View::Keyed { key, select },
        (false, None, select) => View::List { select },
    };
    let kind = Gvk::new(&spec.api_version, &spec.kind);
    let source = FactSource {
        resource: spec
            .resource
            .clone()
            .unwrap_or_else(|| kind.conventional_resource()),
        kind,
        namespace: namespace.or(spec.namespace.as_ref()).cloned(),
        selector: spec.selector.clone(),
    };
    Ok(Fact { source, view })
}
