//! The CEL in a FieldPolicy.

use std::sync::LazyLock;

use holdfast_cel::{Env, Program, Type};

/// In the order in which the engine binds them. Each role sees a prefix.
const VARIABLES: [&str; 5] = ["object", "oldObject", "facts", "self", "oldSelf"];

fn env(variables: &[&str]) -> Env {
    variables
        .iter()
        .fold(Env::new(), |env, name| env.variable(name, Type::Dyn))
}

/// What an expression is about, which settles the variables that it sees.
#[derive(Clone, Copy)]
pub enum Subject {
    /// One version of the object, as both `object` and `self`.
    Version,
    Write,
    Field,
}

pub struct Expression {
    pub source: String,
    pub program: Program,
    /// The names under `facts` that it reads. An empty name is all of them.
    pub facts: Vec<String>,
}

impl Expression {
    pub fn compile(source: &str, subject: Subject, result: Option<Type>) -> Result<Self, String> {
        static VERSION: LazyLock<Env> = LazyLock::new(|| env(&["object", "self"]));
        static WRITE: LazyLock<Env> = LazyLock::new(|| env(&VARIABLES[..3]));
        static FIELD: LazyLock<Env> = LazyLock::new(|| env(&VARIABLES));
        let env = match subject {
            Subject::Version => &VERSION,
            Subject::Write => &WRITE,
            Subject::Field => &FIELD,
        };
        let program = env.compile(source).map_err(|error| {
            format!(
                "bad CEL at {}:{} of the expression: {}",
                error.line, error.column, error.message
            )
        })?;
        let given = program.result_type();
        if let Some(wanted) = result.filter(|wanted| given != wanted && *given != Type::Dyn) {
            return Err(format!("the expression gives {given}, not {wanted}"));
        }
        let facts = program
            .reads("facts")
            .iter()
            .map(|path| path.first().cloned().unwrap_or_default())
            .collect();
        Ok(Self {
            source: source.trim().into(),
            program,
            facts,
        })
    }

    /// As in a CRD, a bare comparison with an earlier value is skipped without one. A rule that has any
    /// means to do without it runs, and denies if it fails.
    pub fn needs(&self, earlier: &str) -> bool {
        const MEANS: [&str; 6] = ["null", "?", "&&", "||", "has(", "type("];
        self.program.uses(earlier) && !MEANS.iter().any(|means| self.source.contains(means))
    }
}
