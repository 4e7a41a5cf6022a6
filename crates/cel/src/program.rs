//! A checked expression, ready to run on any thread.

use std::cell::OnceCell;
use std::sync::Arc;

use holdfast_core::KubeVersion;

use super::error::Outcome;
use super::tree::Node;
use super::{Budget, Dependency, EvalError, Type, Value, eval, reads};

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
        self.slot(variable)
            .map_or_else(Vec::new, |slot| reads::paths(&self.root, slot, definitions))
    }

    /// Narrower than [`Self::reads`], for deciding whether a write can have changed the result.
    pub fn dependencies(&self, variable: &str) -> Vec<Dependency> {
        self.slot(variable)
            .map_or_else(Vec::new, |slot| reads::dependencies(&self.root, slot))
    }

    /// Whether the expression says what holds if the variable is null.
    pub fn expects_null(&self, variable: &str) -> bool {
        self.slot(variable)
            .is_some_and(|slot| reads::expects_null(&self.root, slot))
    }

    /// Whether the outermost operator is `&&`.
    pub fn is_conjunction(&self) -> bool {
        matches!(
            self.root,
            Node::Logic {
                decided_by: false,
                ..
            }
        )
    }

    fn slot(&self, variable: &str) -> Option<usize> {
        self.variables.iter().rposition(|name| **name == *variable)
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
