//! The variables that the server declares for a policy's expressions.

use std::sync::LazyLock;

use holdfast_cel::{Env, Opaque, Type};

/// In the order of the values that `evaluate` gives.
pub fn plain(has_params: bool) -> Env {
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

pub fn with_authorizer(env: Env) -> Env {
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
