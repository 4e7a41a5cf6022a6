//! Compiles one item of a FieldPolicy's `fields`.

use std::collections::BTreeMap;
use std::sync::Arc;

use holdfast_cel::Type;
use holdfast_core::{FieldPath, Pattern, Segment};
use serde_json::Value;

use super::format::{FieldSpec, Required, Spec};
use super::rule::Runs;
use super::wording::one_line;
use super::{Check, DefaultRule, Entry, Expression, Mask, Rule, Subject};

/// The key at fault, and what is wrong with it.
pub type BadKey = (&'static str, String);

pub struct Compiled {
    pub entry: Arc<Entry>,
    pub rules: Vec<Rule>,
    pub default: Option<DefaultRule>,
}

pub fn compile(policy: &Spec, index: usize, field: &FieldSpec) -> Result<Compiled, BadKey> {
    let compiler = Compiler { policy, field };
    let path = parse_path("path", &field.path)?;
    compiler.refuse_idle_keys(&path)?;
    let entry = Arc::new(Entry {
        index,
        path,
        action: field.action.unwrap_or(policy.action),
        unset: field.unset,
        when: compiler.cel("when", &field.when, Subject::Write, Some(Type::Bool))?,
        message: field
            .message
            .as_deref()
            .map(one_line)
            .filter(|message| !message.is_empty()),
        message_expression: compiler.cel(
            "messageExpression",
            &field.message_expression,
            Subject::Field,
            Some(Type::String),
        )?,
        hint: field.hint.as_deref().map(one_line),
        sensitive: field.sensitive,
    });
    let (rules, default) = (compiler.rules(&entry)?, compiler.default(&entry)?);
    if rules.is_empty() && default.is_none() && !field.sensitive {
        let keys = "change, transitions, required, rule, changeRule, default or sensitive";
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

/// The text by which `transitions` knows a value.
pub fn state_name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

struct Compiler<'a> {
    policy: &'a Spec,
    field: &'a FieldSpec,
}

impl Compiler<'_> {
    /// A key that can have no effect is a mistake that would leave a field unguarded.
    fn refuse_idle_keys(&self, path: &Pattern) -> Result<(), BadKey> {
        let field = self.field;
        let compares =
            field.change.is_some() || field.transitions.is_some() || field.change_rule.is_some();
        let idle = [
            (
                !field.except.is_empty() && field.change.is_none(),
                "except",
                "needs `change`",
            ),
            (
                field.always && field.rule.is_none(),
                "always",
                "needs `rule`",
            ),
            (
                field.no_default_warning.is_some() && field.default.is_none(),
                "noDefaultWarning",
                "needs `default`",
            ),
            (
                compares && path.0.contains(&Segment::AllItems),
                "path",
                "[*] can't pair an item with its earlier self; name the list's key, as in [name]",
            ),
        ];
        idle.into_iter()
            .find(|(idle, ..)| *idle)
            .map_or(Ok(()), |(_, key, cause)| Err((key, cause.into())))
    }

    fn cel(
        &self,
        key: &'static str,
        source: &Option<String>,
        subject: Subject,
        result: Option<Type>,
    ) -> Result<Option<Expression>, BadKey> {
        let Some(source) = source else {
            return Ok(None);
        };
        let expression =
            Expression::compile(source, subject, result).map_err(|cause| (key, cause))?;
        match expression
            .facts
            .iter()
            .find(|name| !name.is_empty() && !self.policy.facts.contains_key(*name))
        {
            Some(name) => Err((
                key,
                format!("facts.{name} is not declared under spec.facts"),
            )),
            None => Ok(Some(expression)),
        }
    }

    fn rules(&self, entry: &Arc<Entry>) -> Result<Vec<Rule>, BadKey> {
        let field = self.field;
        let at = |path: Pattern, check: Check| Rule {
            entry: entry.clone(),
            path,
            check,
            except: Mask::Nothing,
            hides_values: false,
        };
        let here = |check: Check| at(entry.path.clone(), check);
        let mut rules = Vec::new();
        if let Some(change) = field.change {
            rules.push(Rule {
                except: self.mask(&entry.path)?,
                ..here(Check::Change(change))
            });
        }
        if let Some(transitions) = &field.transitions {
            rules.push(here(Check::Transitions(successors(transitions)?)));
        }
        match field.required {
            None | Some(Required::Always(false)) => {}
            Some(Required::Always(true)) => rules.push(here(Check::Required)),
            Some(Required::Conditionally(_)) => {
                let (child, parent) = (entry.path.0.split_last())
                    .and_then(|(last, parent)| Some((last.step()?, parent)))
                    .ok_or((
                        "required",
                        "WithParent needs a path that ends in a field".to_owned(),
                    ))?;
                rules.push(at(Pattern(parent.to_vec()), Check::HasChild(child)));
            }
        }
        if let Some(rule) = self.cel("rule", &field.rule, Subject::Field, Some(Type::Bool))? {
            let without_old_value = !rule.needs("oldSelf");
            let on_create = without_old_value && !rule.needs("oldObject");
            let runs = Runs {
                if_unchanged: field.always,
                without_old_value,
                on_create,
            };
            rules.push(here(Check::Holds { rule, runs }));
        }
        let change_rule = self.cel(
            "changeRule",
            &field.change_rule,
            Subject::Field,
            Some(Type::Bool),
        )?;
        rules.extend(change_rule.map(|rule| here(Check::ChangeHolds(rule))));
        rules.iter_mut().try_for_each(ignore_bookkeeping)?;
        Ok(rules)
    }

    fn mask(&self, path: &Pattern) -> Result<Mask, BadKey> {
        let mut mask = Mask::Nothing;
        for text in &self.field.except {
            let except = parse_path("except", text)?;
            let inside = except
                .0
                .get(path.0.len()..)
                .filter(|rest| rest.iter().any(|it| it.name().is_some()));
            let same_start = path
                .0
                .iter()
                .zip(&except.0)
                .all(|(a, b)| a.name() == b.name());
            let inside = inside
                .filter(|_| same_start)
                .ok_or_else(|| ("except", format!("{text:?} is not a field below {path}")))?;
            mask.add(inside)
                .map_err(|cause| ("except", cause.to_owned()))?;
        }
        Ok(mask)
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
        }))
    }
}

/// A rule on the whole object, or on all of `metadata`, would otherwise find a change in every write.
fn ignore_bookkeeping(rule: &mut Rule) -> Result<(), BadKey> {
    const EVERY_WRITE: [&str; 3] = ["managedFields", "resourceVersion", "generation"];
    const DELETION: [&str; 3] = [
        "finalizers",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
    ];
    let keys = match rule.check {
        Check::Change(_) | Check::ChangeHolds(_) | Check::Transitions(_) => EVERY_WRITE.to_vec(),
        // An old object that breaks the rule must still be able to go.
        Check::Holds { .. } => [EVERY_WRITE, DELETION].concat(),
        _ => Vec::new(),
    };
    for key in keys {
        if let Some(inside @ [_, ..]) = Pattern::of_names(&["metadata", key])
            .0
            .strip_prefix(&rule.path.0[..])
        {
            rule.except
                .add(inside)
                .map_err(|cause| ("except", cause.to_owned()))?;
        }
    }
    Ok(())
}

fn successors(
    transitions: &BTreeMap<String, Vec<Value>>,
) -> Result<BTreeMap<String, Vec<String>>, BadKey> {
    let names = |state: &String, next: &[Value]| {
        let names: Option<Vec<String>> = next.iter().map(state_name).collect();
        names.ok_or_else(|| {
            (
                "transitions",
                format!("the successors of {state:?} must be strings, numbers or booleans"),
            )
        })
    };
    transitions
        .iter()
        .map(|(state, next)| Ok((state.clone(), names(state, next)?)))
        .collect()
}
