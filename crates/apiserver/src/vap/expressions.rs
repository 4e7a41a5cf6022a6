//! A policy's expressions, checked against the variables that the server declares.

use std::sync::LazyLock;

use holdfast_cel::{CompileError, Env, Opaque, Program, Type};
use holdfast_core::{FieldPath, KubeVersion};

use super::faults::{Faults, spec_field};
use super::spec::PolicySpec;

/// Each list is in the order of the policy's own.
#[derive(Default)]
pub(super) struct Expressions {
    pub conditions: Vec<Program>,
    pub variables: Vec<Program>,
    pub validations: Vec<Program>,
    pub messages: Vec<Option<Program>>,
    pub annotations: Vec<Program>,
    /// Only what is read is built for a request.
    pub reads_request: bool,
    pub reads_namespace: bool,
}

impl Expressions {
    /// Incomplete if it adds to `faults`.
    pub fn compile(spec: &PolicySpec, version: Option<KubeVersion>, faults: &mut Faults) -> Self {
        let mut compiled = Self::default();
        let mut keep = |list: &str, index, field: &str, result: Result<Program, CompileError>| {
            let path: FieldPath = spec_field(list).index(index).field(field);
            result.map_err(|cause| faults.add(&path, cause)).ok()
        };
        let mut plain =
            environment(spec.param_kind.is_some()).on(version.unwrap_or(KubeVersion::NEWEST));
        let mut env = with_authorizer(plain.clone());
        for (index, it) in spec.match_conditions.iter().enumerate() {
            let program = env.compile_to(&it.expression, &Type::Bool);
            compiled
                .conditions
                .extend(keep("matchConditions", index, "expression", program));
        }
        for (index, it) in spec.variables.iter().enumerate() {
            // Its readers would only repeat the fault.
            let Some(program) = keep(
                "variables",
                index,
                "expression",
                env.compile(&it.expression),
            ) else {
                return compiled.with_reads();
            };
            env.define(&it.name, &program);
            plain.define(&it.name, &program);
            compiled.variables.push(program);
        }
        for (index, it) in spec.validations.iter().enumerate() {
            let program = env.compile_to(&it.expression, &Type::Bool);
            compiled
                .validations
                .extend(keep("validations", index, "expression", program));
            let message = Some(&it.message_expression).filter(|source| !source.is_empty());
            let program = message.map(|source| plain.compile_to(source, &Type::String));
            compiled
                .messages
                .push(program.and_then(|it| keep("validations", index, "messageExpression", it)));
        }
        for (index, it) in spec.audit_annotations.iter().enumerate() {
            let program = (env.compile_to(&it.value_expression, &Type::Null))
                .or_else(|_| env.compile_to(&it.value_expression, &Type::String));
            compiled.annotations.extend(keep(
                "auditAnnotations",
                index,
                "valueExpression",
                program,
            ));
        }
        compiled.with_reads()
    }

    fn with_reads(mut self) -> Self {
        self.reads_request = self.reads("request");
        self.reads_namespace = self.reads("namespaceObject");
        self
    }

    fn reads(&self, variable: &str) -> bool {
        let lists = [
            &self.conditions,
            &self.variables,
            &self.validations,
            &self.annotations,
        ];
        let mut programs = lists
            .into_iter()
            .flatten()
            .chain(self.messages.iter().flatten());
        programs.any(|program| program.uses(variable))
    }
}

/// In the order of the values that `evaluate` gives.
fn environment(has_params: bool) -> Env {
    static COMMON: LazyLock<Env> = LazyLock::new(|| {
        Env::new()
            .variable("object", Type::Dyn)
            .variable("oldObject", Type::Dyn)
            .variable("request", request_type())
            .variable("namespaceObject", namespace_type())
    });
    // No expression can spell the empty name, and the later variables keep their places.
    COMMON
        .clone()
        .variable(if has_params { "params" } else { "" }, Type::Dyn)
}

fn with_authorizer(env: Env) -> Env {
    env.variable("authorizer", Type::Opaque(Opaque::Authorizer))
        .variable(
            "authorizer.requestResource",
            Type::Opaque(Opaque::ResourceCheck),
        )
}

fn object(name: &str, texts: &[&str], others: &[(&str, Type)]) -> Type {
    let texts = texts.iter().map(|field| (*field, Type::String));
    let fields = texts.chain(others.iter().cloned());
    Type::object(
        format!("kubernetes.{name}"),
        fields.map(|(field, ty)| (field.into(), ty)),
    )
}

fn request_type() -> Type {
    let texts = Type::list(Type::String);
    let kind = object("GroupVersionKind", &["group", "version", "kind"], &[]);
    let resource = object(
        "GroupVersionResource",
        &["group", "version", "resource"],
        &[],
    );
    let user = object(
        "UserInfo",
        &["username", "uid"],
        &[("groups", texts.clone()), ("extra", Type::map(texts))],
    );
    object(
        "AdmissionRequest",
        &[
            "subResource",
            "requestSubResource",
            "name",
            "namespace",
            "operation",
        ],
        &[
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("userInfo", user),
            ("dryRun", Type::Bool),
            ("options", Type::Dyn),
        ],
    )
}

fn namespace_type() -> Type {
    let finalizers = ("finalizers", Type::list(Type::String));
    let metadata = object(
        "NamespaceMetadata",
        &[
            "name",
            "generateName",
            "namespace",
            "UID",
            "resourceVersion",
        ],
        &[
            ("labels", Type::map(Type::String)),
            ("annotations", Type::map(Type::String)),
            ("creationTimestamp", Type::Timestamp),
            ("deletionTimestamp", Type::Timestamp),
            ("deletionGracePeriodSeconds", Type::Int),
            ("generation", Type::Int),
            finalizers.clone(),
        ],
    );
    let condition = object(
        "NamespaceCondition",
        &["type", "status", "message", "reason"],
        &[("lastTransitionTime", Type::Timestamp)],
    );
    let spec = object("NamespaceSpec", &[], &[finalizers]);
    let status = object(
        "NamespaceStatus",
        &["phase"],
        &[("conditions", Type::list(condition))],
    );
    object(
        "Namespace",
        &[],
        &[("metadata", metadata), ("spec", spec), ("status", status)],
    )
}
