//! The functions that kube-apiserver accepts in a new expression, as static tables.

mod authorizer;
mod conversions;
mod cost;
pub(super) mod format;
mod lists;
mod named_formats;
mod network;
mod operators;
mod optionals;
mod patterns;
mod quantities;
pub(super) mod reshaping;
mod signature;
mod strings;
mod time;
mod urls;
mod versions;

pub(super) use cost::Cost;
pub(super) use named_formats::NamedFormat;
pub(super) use network::Cidr;
pub(super) use patterns::{PatternFunction, pattern_function};

use holdfast_core::KubeVersion;

use super::error::{ErrorKind, EvalError, Outcome};
use super::{Budget, Value};
pub(super) use signature::Signature;

const TABLES: [&[Function]; 15] = [
    operators::FUNCTIONS,
    conversions::FUNCTIONS,
    optionals::FUNCTIONS,
    strings::FUNCTIONS,
    format::FUNCTIONS,
    patterns::FUNCTIONS,
    lists::FUNCTIONS,
    reshaping::FUNCTIONS,
    time::FUNCTIONS,
    quantities::FUNCTIONS,
    versions::FUNCTIONS,
    network::FUNCTIONS,
    urls::FUNCTIONS,
    named_formats::FUNCTIONS,
    authorizer::FUNCTIONS,
];

type Run = for<'a> fn(&[Value<'a>], &Budget) -> Outcome<Value<'a>>;

/// Where several have one name and a `dyn` argument fits more than one, the first is run.
#[derive(Debug)]
pub(super) struct Function {
    pub name: &'static str,
    pub cost: Cost,
    /// The first version that takes it in a new expression.
    pub since: KubeVersion,
    signatures: &'static [Signature],
    run: Run,
}

#[derive(Clone, Copy)]
pub(super) struct Overload {
    pub function: &'static Function,
    pub signature: &'static Signature,
}

pub(super) fn overloads(name: &str) -> Vec<Overload> {
    let functions = TABLES.into_iter().flatten().filter(|it| it.name == name);
    functions
        .flat_map(|function| {
            function.signatures.iter().map(move |signature| Overload {
                function,
                signature,
            })
        })
        .collect()
}

const fn function(name: &'static str, signatures: &'static [Signature], run: Run) -> Function {
    Function {
        name,
        cost: Cost::One,
        since: KubeVersion::OLDEST,
        signatures,
        run,
    }
}

impl Function {
    const fn costing(mut self, cost: Cost) -> Self {
        self.cost = cost;
        self
    }

    const fn since(mut self, version: KubeVersion) -> Self {
        self.since = version;
        self
    }

    #[inline]
    pub fn call<'a>(&self, arguments: &[Value<'a>], budget: &Budget) -> Outcome<Value<'a>> {
        (self.run)(arguments, budget).map_err(|error| self.explain(error, arguments))
    }

    pub fn explain(&self, error: EvalError, arguments: &[Value]) -> EvalError {
        // The server names the types for a function, but not for an operator.
        if !error.is_no_overload() || !self.name.starts_with(char::is_alphabetic) {
            return error;
        }
        let types: Vec<_> = arguments.iter().map(Value::type_name).collect();
        EvalError::new(
            ErrorKind::Failed,
            format!("{error}: {}({})", self.name, types.join(", ")),
        )
    }
}

/// For arguments of types that a function has no overload for.
fn mismatch<T>() -> Outcome<T> {
    Err(EvalError::no_overload())
}

/// For the functions that the evaluator runs itself, and those that it never reaches.
fn not_called<'a>(_: &[Value<'a>], _: &Budget) -> Outcome<Value<'a>> {
    mismatch()
}

/// The only argument, which must be a string.
fn only_text<'v>(arguments: &'v [Value], budget: &Budget) -> Outcome<&'v str> {
    let [Value::String(text)] = arguments else {
        return mismatch();
    };
    budget.read(text.len())?;
    Ok(text)
}

fn count<'a>(count: usize) -> Value<'a> {
    Value::Int(i64::try_from(count).unwrap_or(i64::MAX))
}

/// A position, or -1.
fn position<'a>(found: Option<usize>) -> Value<'a> {
    found.map_or(Value::Int(-1), count)
}

fn new_text<'a>(text: String, budget: &Budget) -> Outcome<Value<'a>> {
    budget.step(text.len())?;
    Ok(Value::owned(text))
}
