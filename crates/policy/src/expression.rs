//! The CEL in a FieldPolicy.

use std::sync::LazyLock;

use holdfast_cel::{self as cel, Env, Program, Type};
use holdfast_core::{KubeVersion, Pattern, Request};

/// In the order in which the engine binds them.
const VARIABLES: [&str; 6] = ["object", "oldObject", "facts", "request", "self", "oldSelf"];

fn env(variables: &[&str]) -> Env {
    variables.iter().fold(Env::new(), |env, name| match *name {
        "request" => env.variable(name, request_type()),
        _ => env.variable(name, Type::Dyn),
    })
}

/// The part of a ValidatingAdmissionPolicy's `request` that means the same for every way to write.
fn request_type() -> Type {
    let object = |name: &str, fields: [(&str, Type); 4]| {
        let fields = fields.map(|(field, declared)| (field.into(), declared));
        Type::object(format!("kubernetes.{name}"), fields)
    };
    let texts = Type::list(Type::String);
    let user = [
        ("username", Type::String),
        ("uid", Type::String),
        ("groups", texts.clone()),
        ("extra", Type::map(texts)),
    ];
    let request = [
        ("userInfo", object("UserInfo", user)),
        ("operation", Type::String),
        ("subResource", Type::String),
        ("dryRun", Type::Bool),
    ];
    object("AdmissionRequest", request)
}

/// As the server has it, which leaves out what is empty.
pub fn request_value(request: &Request) -> cel::Value<'_> {
    fn text(text: &str) -> Option<cel::Value<'_>> {
        (!text.is_empty()).then(|| cel::Value::string(text))
    }
    fn texts(texts: &[String]) -> cel::Value<'_> {
        cel::Value::list(texts.iter().map(|it| cel::Value::string(it)).collect())
    }
    fn object<'a>(fields: [(&'a str, Option<cel::Value<'a>>); 4]) -> cel::Value<'a> {
        cel::Value::map(
            fields
                .into_iter()
                .filter_map(|(name, it)| Some((name, it?))),
        )
    }
    let (user, unknown) = (&request.user, || {
        cel::Value::unknown("the user is not known")
    });
    let extra = user.extra.iter().map(|(key, it)| (key.as_str(), texts(it)));
    let user = match user.username.is_empty() && user.groups.is_empty() {
        true => unknown(),
        false => object([
            (
                "username",
                Some(text(&user.username).unwrap_or_else(unknown)),
            ),
            ("uid", text(&user.uid)),
            (
                "groups",
                (!user.groups.is_empty()).then(|| texts(&user.groups)),
            ),
            (
                "extra",
                (!user.extra.is_empty()).then(|| cel::Value::map(extra)),
            ),
        ]),
    };
    object([
        ("userInfo", Some(user)),
        ("operation", text(request.operation.as_str())),
        ("subResource", text(&request.subresource)),
        ("dryRun", Some(cel::Value::Bool(request.dry_run))),
    ])
}

/// What an expression is about, which settles the variables that it sees.
#[derive(Clone, Copy)]
pub enum Subject {
    /// One version of the object, as both `object` and `self`.
    Version,
    Write,
    Deletion,
    Field,
}

pub struct Expression {
    pub source: String,
    pub program: Program,
    /// The names under `facts` that it reads. An empty name is all of them.
    pub facts: Vec<String>,
    pub(crate) reads_request: bool,
    /// It calls a function that the cluster's CEL lacks.
    is_too_new: bool,
}

impl Expression {
    pub fn compile(source: &str, subject: Subject, result: Option<Type>) -> Result<Self, String> {
        static VERSION: LazyLock<Env> = LazyLock::new(|| env(&["object", "self"]));
        static WRITE: LazyLock<Env> = LazyLock::new(|| env(&VARIABLES[..4]));
        // No expression can spell the empty name, and the later variables keep their places.
        static DELETION: LazyLock<Env> = LazyLock::new(|| env(&[&[""], &VARIABLES[1..4]].concat()));
        static FIELD: LazyLock<Env> = LazyLock::new(|| env(&VARIABLES));
        let env = match subject {
            Subject::Version => &VERSION,
            Subject::Write => &WRITE,
            Subject::Deletion => &DELETION,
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
            is_too_new: false,
            reads_request: program.uses("request"),
            program,
            facts,
        })
    }

    /// For a cluster of that version. One that is not known may be the oldest.
    pub fn on(mut self, version: Option<KubeVersion>) -> Self {
        self.is_too_new = self.program.since() > version.unwrap_or(KubeVersion::OLDEST);
        self
    }

    /// The paths of the object that it reads, if `self` stands at `field`.
    pub fn reads(&self, field: &Pattern) -> Vec<Pattern> {
        let root = Pattern::default();
        let starts = [
            ("object", &root),
            ("oldObject", &root),
            ("self", field),
            ("oldSelf", field),
        ];
        let mut paths = Vec::new();
        for (variable, start) in starts {
            let below = self.program.reads(variable).into_iter();
            paths.extend(below.map(|names| Pattern([start.0.clone(), path_of(&names).0].concat())));
        }
        paths
    }

    pub fn reads_fact(&self, name: &str) -> bool {
        self.facts.iter().any(|it| it.is_empty() || it == name)
    }

    pub fn reads_of_request(&self, field: &str) -> bool {
        let paths = self.program.reads("request");
        paths
            .iter()
            .any(|path| path.first().is_none_or(|it| it == field))
    }

    /// A ValidatingAdmissionPolicy can't hold it.
    pub fn needs_webhook(&self) -> bool {
        !self.facts.is_empty() || self.is_too_new
    }
}

pub fn path_of(names: &[String]) -> Pattern {
    Pattern::of_names(&names.iter().map(String::as_str).collect::<Vec<_>>())
}
