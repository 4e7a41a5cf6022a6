//! Compiles the CEL of a policy or a webhook, and reports what the server refuses in it.

use std::collections::HashSet;

use holdfast_cel::{Env, Program, Type};
use holdfast_core::{KubeVersion, Loose};
use serde_json::Value;

use crate::validation::{Errors, Field, names};
use crate::vap::environment;

const MOST_CONDITIONS: usize = 64;

pub struct Compiler<'a> {
    /// For messages, which may not ask the authorizer.
    plain: Env,
    full: Env,
    /// The earlier object's expressions, which may use functions that new ones may not yet.
    stored: HashSet<&'a str>,
}

impl<'a> Compiler<'a> {
    pub fn new(has_params: bool, old: Option<Field<'a>>) -> Self {
        let (plain, mut stored) = (environment::plain(has_params), HashSet::new());
        collect_texts(old.map_or(&Value::Null, Field::value), &mut stored);
        Self {
            full: environment::with_authorizer(plain.clone()),
            plain,
            stored,
        }
    }

    pub fn conditions(&self, list: Field, errors: &mut Errors) -> Vec<Program> {
        errors.at_most_items(list, MOST_CONDITIONS);
        errors.unique(list.each("name").filter_map(Field::filled));
        for name in list.each("name") {
            errors.require_format(name, names::qualified);
        }
        let programs = list
            .each("expression")
            .map(|it| self.expression(it, &[Type::Bool], errors));
        programs.flatten().collect()
    }

    /// Declares each for the expressions that follow.
    pub fn variables(&mut self, list: Field, errors: &mut Errors) -> Vec<Program> {
        let mut programs = Vec::new();
        for variable in list.items() {
            let (name, source) = (variable.at("name"), variable.at("expression"));
            if name.text().trim().is_empty() {
                errors.required(name, "name is not specified");
            } else if !holdfast_cel::is_identifier(name.text()) {
                errors.invalid(name, "must be a valid CEL identifier");
            }
            // A stand-in keeps its readers from repeating the fault.
            let stand_in = || {
                self.full
                    .compile("dyn(null)")
                    .ok()
                    .filter(|_| !is_blank(source))
            };
            if let Some(program) = self.expression(source, &[], errors).or_else(stand_in) {
                self.full.define(name.text(), &program);
                self.plain.define(name.text(), &program);
                programs.push(program);
            }
        }
        programs
    }

    /// Its result must be of one of the types, if any is given.
    pub fn expression(
        &self,
        source: Field,
        results: &[Type],
        errors: &mut Errors,
    ) -> Option<Program> {
        self.compile(&self.full, source, results, errors)
    }

    pub fn message(&self, source: Field, errors: &mut Errors) -> Option<Program> {
        self.compile(&self.plain, source.filled()?, &[Type::String], errors)
    }

    fn compile(
        &self,
        env: &Env,
        source: Field,
        results: &[Type],
        errors: &mut Errors,
    ) -> Option<Program> {
        if is_blank(source) {
            errors.required(source, "expression is not specified");
            return None;
        }
        let (text, release) = (source.text(), errors.release());
        let compiled = env.compile(text).and_then(|program| {
            let is_new = program.since() > KubeVersion::OLDEST && !self.stored.contains(text);
            match results.last() {
                _ if is_new && !release.is_at_least(program.since()) => {
                    env.clone().on(release.version()).compile(text)
                }
                Some(wanted) if !results.contains(program.result_type()) => {
                    env.compile_to(text, wanted)
                }
                _ => Ok(program),
            }
        });
        compiled
            .map_err(|cause| {
                errors.invalid_unquoted(source, format!("compilation failed: {cause}"))
            })
            .ok()
    }
}

pub fn is_blank(text: Field) -> bool {
    text.text().trim().is_empty()
}

fn collect_texts<'a>(value: &'a Value, texts: &mut HashSet<&'a str>) {
    texts.extend(value.as_str());
    let parts = value
        .items()
        .iter()
        .chain(value.entries().map(|(_, it)| it));
    parts.for_each(|part| collect_texts(part, texts));
}
