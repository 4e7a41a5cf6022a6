//! A checked expression, ready to run on any thread.

use std::cell::OnceCell;
use std::sync::Arc;

use holdfast_core::KubeVersion;

use super::error::Outcome;
use super::tree::Node;
use super::{Budget, EvalError, Type, Value, eval, reads};

#[derive(Debug)]
pub struct Program {
    pub(super) source: String,
    pub(super) variables: Vec<Arc<str>>,
    pub(super) root: Node,
    pub(super) result: Type,
    pub(super) height: usize,
    pub(super) since: KubeVersion,
}

impl Program {
    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn result_type(&self) -> &Type {
        &self.result
    }

    /// The oldest server that takes it as a new expression.
    pub fn since(&self) -> KubeVersion {
        self.since
    }

    /// The paths under a variable outside of which nothing can change the result.
    /// An empty path is the whole variable.
    pub fn reads(&self, variable: &str) -> Vec<Vec<String>> {
        self.reads_through(variable, &[])
    }

    /// As [`Self::reads`], with what it reads by way of these definitions.
    pub fn reads_through(&self, variable: &str, definitions: &[Self]) -> Vec<Vec<String>> {
        self.variables
            .iter()
            .rposition(|name| **name == *variable)
            .map_or_else(Vec::new, |slot| reads::paths(&self.root, slot, definitions))
    }

    pub fn uses(&self, variable: &str) -> bool {
        !self.reads(variable).is_empty()
    }

    /// `values` are in the order in which their variables were declared.
    pub fn eval<'a>(
        &'a self,
        values: &[Value<'a>],
        budget: &Budget,
    ) -> Result<Value<'a>, EvalError> {
        Scope::new(values, &[]).eval(self, budget)
    }
}

/// The values of variables, and of definitions, each of which runs at most once and only if read.
pub struct Scope<'s, 'a> {
    pub(super) values: &'s [Value<'a>],
    pub(super) definitions: &'a [Program],
    pub(super) results: Vec<OnceCell<Outcome<Value<'a>>>>,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(values: &'s [Value<'a>], definitions: &'a [Program]) -> Self {
        Self {
            values,
            definitions,
            results: definitions.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub fn eval(&self, program: &'a Program, budget: &Budget) -> Result<Value<'a>, EvalError> {
        eval::run(&program.root, self, budget)
    }
}
