//! Compiles one item of a FieldPolicy's `fields`.

use std::sync::Arc;

use holdfast_cel::Type;
use holdfast_core::{FieldPath, KubeVersion, Pattern, Segment};

use super::format::{Change, FieldSpec, Match, Required, Spec};
use super::own_defaults;
use super::primitives::{self, Primitive};
use super::rule::Visit;
use super::watch::Watch;
use super::wording::one_line;
use super::{DefaultRule, DeleteRule, Entry, Expression, Mask, Rule, Subject, ending, idle};

/// The key at fault, and what is wrong with it.
pub type BadKey = (&'static str, String);

/// A policy as written, for one of its targets.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub spec: &'a Spec,
    pub target: &'a Match,
    pub condition: Option<&'a Expression>,
    pub kube_version: Option<KubeVersion>,
}

pub struct Compiled {
    pub entry: Arc<Entry>,
    pub rules: Vec<Rule>,
    pub default: Option<DefaultRule>,
}

pub fn compile(policy: Source<'_>, index: usize, field: &FieldSpec) -> Result<Compiled, BadKey> {
    let compiler = Compiler { policy, field };
    let path = parse_path("path", &field.path)?;
    idle::refuse(policy.target, field, &path)?;
    let entry = Arc::new(Entry {
        index,
        path,
        action: field.action.unwrap_or(policy.spec.action),
        unset: field.unset,
        when: compiler.cel("when", &field.when, Subject::Write, Some(Type::Bool))?,
        message: message(&field.message),
        message_expression: compiler.cel(
            "messageExpression",
            &field.message_expression,
            Subject::Field,
            Some(Type::String),
        )?,
        hint: field.hint.as_deref().map(one_line),
        sensitive: field.sensitive,
    });
    let mut parts = own_defaults::below(policy.spec, field);
    // One can't be set apart in a map of which `except` takes every value.
    let with = |part: &FieldSpec| [&field.except[..], std::slice::from_ref(&part.path)].concat();
    parts.retain(|it| mask(&entry.path, &with(it)).is_ok());
    let (mut rules, default) = (compiler.rules(&entry, &parts)?, compiler.default(&entry)?);
    for part in &parts {
        rules.extend(compile(policy, index, part)?.rules);
    }
    if rules.is_empty() && default.is_none() && !field.sensitive {
        let keys = "change, transitions, required, writers, unique, rule, changeRule, default or sensitive";
        return Err(("path", format!("the entry does nothing; give it {keys}")));
    }
    Ok(Compiled {
        entry,
        rules,
        default,
    })
}

pub fn parse_path(key: &'static str, text: &str) -> Result<Pattern, BadKey> {
    text.parse()
        .map_err(|cause| (key, format!("malformed path {text:?}: {cause}")))
}

pub fn compile_delete_rule(policy: Source<'_>, index: usize) -> Result<DeleteRule, BadKey> {
    let written = &policy.spec.delete_rules[index];
    let compile = |key, source, result| cel(policy, key, source, Subject::Deletion, Some(result));
    let computed = written.message_expression.as_deref();
    Ok(DeleteRule {
        rule: compile("rule", &written.rule, Type::Bool)?,
        entry: Entry {
            index: policy.spec.fields.len() + index,
            action: policy.spec.action,
            message: message(&written.message),
            message_expression: computed
                .map(|it| compile("messageExpression", it, Type::String))
                .transpose()?,
            hint: written.hint.as_deref().map(one_line),
            ..Entry::default()
        },
        hides_message: false,
    })
}

fn message(written: &Option<String>) -> Option<String> {
    written.as_deref().map(one_line).filter(|it| !it.is_empty())
}

fn cel(
    policy: Source<'_>,
    key: &'static str,
    source: &str,
    subject: Subject,
    result: Option<Type>,
) -> Result<Expression, BadKey> {
    let expression = Expression::compile(source, subject, result).map_err(|cause| (key, cause))?;
    let is_undeclared = |name: &&String| !name.is_empty() && !policy.spec.facts.contains_key(*name);
    match expression.facts.iter().find(is_undeclared) {
        Some(name) => Err((
            key,
            format!("facts.{name} is not declared under spec.facts"),
        )),
        None => Ok(expression.on(policy.kube_version)),
    }
}

/// Whether the path stands for the items of a list, or for the key by which they pair. Neither can be
/// missing from an item, so a rule on them is about the items that come and go.
fn stands_for_items(path: &Pattern) -> bool {
    let Some(list) = path.0.iter().rposition(|it| it.name().is_none()) else {
        return false;
    };
    let below: Vec<_> = path.0[list + 1..]
        .iter()
        .filter_map(Segment::name)
        .collect();
    path.0[list]
        .key_parts()
        .any(|part| below.is_empty() || part.eq(below.iter().copied()))
}

fn mask(path: &Pattern, except: &[String]) -> Result<Mask, BadKey> {
    let mut mask = Mask::Nothing;
    for text in except {
        let except = parse_path("except", text)?;
        let inside = (except.below(path))
            .filter(|rest| rest.iter().any(|it| it.name().is_some()))
            .ok_or_else(|| ("except", format!("{text:?} is not a field below {path}")))?;
        mask.add(inside)
            .map_err(|cause| ("except", cause.to_owned()))?;
    }
    Ok(mask)
}

struct Compiler<'a> {
    policy: Source<'a>,
    field: &'a FieldSpec,
}

impl Compiler<'_> {
    fn cel(
        &self,
        key: &'static str,
        source: &Option<String>,
        subject: Subject,
        result: Option<Type>,
    ) -> Result<Option<Expression>, BadKey> {
        let compile = |source| cel(self.policy, key, source, subject, result);
        source.as_deref().map(compile).transpose()
    }

    /// `parts` are the fields below it whose writers are judged by rules of their own.
    fn rules(&self, entry: &Arc<Entry>, parts: &[FieldSpec]) -> Result<Vec<Rule>, BadKey> {
        let (field, path) = (self.field, &entry.path);
        let mut rules = Vec::new();
        let mut add = |primitive: Arc<dyn Primitive>, visits: &[Visit], except: &[String]| {
            for visit in visits {
                let except = mask(path, except)?;
                rules.push(self.rule(entry, primitive.clone(), *visit, except));
            }
            Ok::<_, BadKey>(())
        };
        let fields = [Visit::Fields];
        let by_item = |exact| match stands_for_items(path) {
            true => vec![Visit::Items, Visit::Lost { exact }],
            false => fields.into(),
        };
        if let Some(change) = field.change {
            let visits = by_item(matches!(change, Change::Never | Change::SetOnce));
            add(
                primitives::of_change(change, field.compare),
                &visits,
                &field.except,
            )?;
        }
        if let Some(written) = &field.transitions {
            let transitions =
                primitives::Transitions::new(written).map_err(|cause| ("transitions", cause))?;
            add(Arc::new(transitions), &by_item(false), &[])?;
        }
        match field.required {
            None | Some(Required::Always(false)) => {}
            Some(Required::Always(true)) => add(Arc::new(primitives::Required), &fields, &[])?,
            Some(Required::Conditionally(_)) => {
                let cause = || {
                    (
                        "required",
                        "WithParent needs a path that ends in a field".to_owned(),
                    )
                };
                let child = path.0.last().and_then(Segment::name).ok_or_else(cause)?;
                add(Arc::new(primitives::HasChild(child.into())), &fields, &[])?;
            }
        }
        if let Some(names) = field.writers.clone() {
            let default = own_defaults::at(self.policy.spec, path);
            let default = self.cel("default", &default, Subject::Write, None)?;
            let visits = [Visit::Fields, Visit::Lost { exact: true }];
            let visits = &visits[..if path.item_levels() > 0 { 2 } else { 1 }];
            let apart = parts.iter().map(|it| &it.path).chain(&field.except);
            let except = Vec::from_iter(apart.cloned());
            add(
                Arc::new(primitives::Writers { names, default }),
                visits,
                &except,
            )?;
        }
        if field.unique {
            add(Arc::new(primitives::Unique), &fields, &[])?;
        }
        if let Some(rule) = self.cel("rule", &field.rule, Subject::Field, Some(Type::Bool))? {
            add(
                Arc::new(primitives::Holds::new(rule, field.always)),
                &fields,
                &[],
            )?;
        }
        if let Some(rule) = self.cel(
            "changeRule",
            &field.change_rule,
            Subject::Field,
            Some(Type::Bool),
        )? {
            add(Arc::new(primitives::ChangeRule(rule)), &fields, &[])?;
        }
        Ok(rules)
    }

    fn rule(
        &self,
        entry: &Arc<Entry>,
        primitive: Arc<dyn Primitive>,
        visit: Visit,
        mut except: Mask,
    ) -> Rule {
        let mut path = entry.path.clone();
        if primitive.child().is_some() {
            path.0.pop();
        }
        match (primitive.compares(), primitive.expression()) {
            (true, _) => except.add_bookkeeping(&path, false),
            // An object that has broken the rule all along must still get and lose its finalizers.
            (false, Some(_)) => except.add_bookkeeping(&path, true),
            (false, None) => {}
        }
        let expressions = primitive.expression().into_iter().chain(&entry.when);
        let of_condition = (self.policy.condition).map(|it| Watch::all_of(it, &["object", "self"]));
        let watches = expressions
            .map(|it| Watch::all_of(it, &["object"]))
            .chain(of_condition);
        let (watches, selector) = match primitive.compares() {
            true => Default::default(),
            false => (
                Vec::from_iter(watches.flatten()),
                self.policy.target.object_selector.clone(),
            ),
        };
        let seen = [&entry.path]
            .into_iter()
            .chain(watches.iter().map(|it| &it.path));
        Rule {
            leeway: ending::leeway(self.policy.target, seen),
            entry: entry.clone(),
            path,
            primitive,
            visit,
            except,
            watches,
            selector,
            hides_values: false,
            hides_message: false,
        }
    }

    fn default(&self, entry: &Arc<Entry>) -> Result<Option<DefaultRule>, BadKey> {
        let Some(value) = self.cel("default", &self.field.default, Subject::Write, None)? else {
            return Ok(None);
        };
        let steps: Option<Vec<_>> = entry.path.0.iter().map(Segment::step).collect();
        let steps = steps.filter(|steps| !steps.is_empty());
        let field = FieldPath(steps.ok_or((
            "default",
            "needs the path of one field, outside any list".to_owned(),
        ))?);
        let warning = self.cel(
            "noDefaultWarning",
            &self.field.no_default_warning,
            Subject::Write,
            Some(Type::String),
        )?;
        Ok(Some(DefaultRule {
            entry: entry.clone(),
            field,
            value,
            warning,
            hides_warning: false,
        }))
    }
}
