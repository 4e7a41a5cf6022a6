//! Why an expression is refused, and why one has no value.

use std::borrow::Cow;
use std::fmt;

/// An expression that the API server would refuse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at {line}:{column} of the expression)")]
pub struct CompileError {
    pub message: String,
    /// Counted from 1, within the expression.
    pub line: usize,
    pub column: usize,
}

impl CompileError {
    /// `offset` is in bytes.
    pub(super) fn at(source: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = source.get(..offset).unwrap_or(source);
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            message: message.into(),
            line: before.matches('\n').count() + 1,
            column: last_line.chars().count() + 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An ordinary error, which `&&` and `||` may absorb.
    Failed,
    /// The expression cost more than the server lets one expression cost.
    CostLimit,
    /// The expressions of one request together cost too much; the server runs no more of them.
    OutOfBudget,
    /// The server would have an answer, but holdfast can't tell which.
    Unknown,
}

/// Boxed, so that a `Result` is no larger than a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvalError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: Cow<'static, str>,
    quotes_data: bool,
}

pub(super) type Outcome<T> = Result<T, EvalError>;

const NO_OVERLOAD: &str = "no such overload";

impl EvalError {
    /// The message must hold nothing from the data.
    #[cold]
    pub(super) fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            quotes_data: false,
        }))
    }

    pub(super) fn failed(message: &'static str) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// A failure whose message may show a piece of the data.
    pub(super) fn quoting(message: String) -> Self {
        let mut error = Self::new(ErrorKind::Failed, message);
        error.0.quotes_data = true;
        error
    }

    pub(super) fn no_overload() -> Self {
        Self::failed(NO_OVERLOAD)
    }

    pub(super) fn is_no_overload(&self) -> bool {
        self.0.message == NO_OVERLOAD
    }

    /// A definition has a cost limit of its own, and to its reader that is an ordinary error.
    pub(super) fn in_definition(mut self, name: &str) -> Self {
        if matches!(self.0.kind, ErrorKind::Failed | ErrorKind::CostLimit) {
            self.0.kind = ErrorKind::Failed;
            self.0.message =
                format!("composited variable {name:?} fails to evaluate: {self}").into();
        }
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, unless it may show a piece of the data.
    pub fn redacted(&self) -> &str {
        if self.0.quotes_data {
            "the cause is withheld, as it may show a secret"
        } else {
            &self.0.message
        }
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for EvalError {}
