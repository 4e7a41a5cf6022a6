//! What expressions and selectors see of a request.

use std::cell::OnceCell;

use holdfast_cel::Value;
use holdfast_core::{FieldPath, Gvk, NAME_LABEL, Operation, Request, User};
use holdfast_facts::{FactSource, Facts};
use serde_json::{Map, Value as Json, json};

use crate::Schemas;

/// One request, and what all policies share while they judge it.
pub(super) struct Context<'a> {
    pub request: &'a Request,
    pub facts: &'a Facts,
    pub schemas: &'a Schemas,
    pub sensitive: &'a dyn Fn() -> Vec<FieldPath>,
    namespace: OnceCell<Option<Json>>,
}

impl<'a> Context<'a> {
    pub fn new(
        request: &'a Request,
        facts: &'a Facts,
        schemas: &'a Schemas,
        sensitive: &'a dyn Fn() -> Vec<FieldPath>,
    ) -> Self {
        Self {
            request,
            facts,
            schemas,
            sensitive,
            namespace: OnceCell::new(),
        }
    }

    pub fn is_for_a_namespace(&self) -> bool {
        self.request.kind.group.is_empty() && self.request.resource == "namespaces"
    }

    pub fn is_namespaced(&self) -> bool {
        !self.request.namespace.is_empty() && !self.is_for_a_namespace()
    }

    /// To the server, a Namespace is in itself.
    pub fn namespace_name(&self) -> &'a str {
        if self.is_for_a_namespace() {
            &self.request.name
        } else {
            &self.request.namespace
        }
    }

    /// The Namespace that the object is in, if it is given.
    pub fn namespace(&self) -> Option<&Json> {
        let given = || {
            self.facts
                .get(&FactSource::namespaces())?
                .get("", &self.request.namespace)
        };
        self.namespace
            .get_or_init(|| given().map(as_stored))
            .as_ref()
    }

    pub fn namespace_not_given(&self) -> String {
        format!(
            "the Namespace {:?} is not known; give it with --facts",
            self.request.namespace
        )
    }

    /// Of a Namespace that is not given, the name is still known.
    pub fn namespace_value(&self) -> Value<'_> {
        if !self.is_namespaced() {
            return Value::Null;
        }
        if let Some(namespace) = self.namespace() {
            return Value::json(namespace);
        }
        let unknown = |field| (field, Value::unknown(self.namespace_not_given()));
        let name = ("name", Value::string(&self.request.namespace));
        let metadata = Value::map(METADATA.into_iter().map(unknown).chain([name]));
        Value::map([("metadata", metadata), unknown("spec"), unknown("status")])
    }
}

/// What `namespaceObject.metadata` shows.
const METADATA: [&str; 11] = [
    "name",
    "generateName",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "labels",
    "annotations",
    "finalizers",
];

/// With what the server adds to a Namespace, and without what it hides from a policy.
fn as_stored(given: &Json) -> Json {
    let shown = |field: &str| Some((field.to_owned(), given["metadata"].get(field)?.clone()));
    let mut metadata: Map<_, _> = METADATA.into_iter().filter_map(shown).collect();
    metadata.insert("labels".into(), namespace_labels(given).into());
    json!({
        "metadata": metadata,
        "spec": {"finalizers": given["spec"].get("finalizers").unwrap_or(&json!(["kubernetes"]))},
        "status": given.get("status").unwrap_or(&json!({"phase": "Active"})),
    })
}

fn namespace_labels(namespace: &Json) -> Map<String, Json> {
    let metadata = &namespace["metadata"];
    let mut labels = metadata["labels"].as_object().cloned().unwrap_or_default();
    labels.insert(NAME_LABEL.into(), metadata["name"].clone());
    labels
}

/// `request`, for a policy that matched the resource in `version`. The server leaves out empty texts.
pub(super) fn request_value<'a>(context: &Context<'a>, version: &'a str) -> Value<'a> {
    let request = context.request;
    let Gvk { group, kind, .. } = &request.kind;
    let (resource_group, sent_version) = request.resource_group_and_version();
    let named = |group, version, name| {
        let texts = [("group", group), ("version", version), name];
        Value::map(texts.map(|(field, text)| (field, Value::string(text))))
    };
    let kind = |version| named(group, version, ("kind", kind.as_str()));
    let resource = |version| named(resource_group, version, ("resource", &request.resource));
    // A subresource's own kind is the same in every version of the resource.
    let kind_version = if request.resource_api.is_some() {
        &request.kind.version
    } else {
        version
    };
    let fields = [
        ("kind", kind(kind_version)),
        ("resource", resource(version)),
        ("requestKind", kind(&request.kind.version)),
        ("requestResource", resource(sent_version)),
        ("userInfo", user_value(&request.user)),
        ("dryRun", Value::Bool(request.dry_run)),
        (
            "options",
            request
                .options
                .as_ref()
                .map_or_else(|| default_options(request.operation), Value::json),
        ),
    ];
    let texts = unless_empty([
        ("operation", request.operation.as_str()),
        ("name", &request.name),
        ("namespace", context.namespace_name()),
        ("subResource", &request.subresource),
        ("requestSubResource", &request.subresource),
    ]);
    Value::map(texts.chain(fields))
}

fn unless_empty<'a, const N: usize>(
    texts: [(&'a str, &'a str); N],
) -> impl Iterator<Item = (&'a str, Value<'a>)> {
    texts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(field, text)| (field, Value::string(text)))
}

fn default_options(operation: Operation) -> Value<'static> {
    let kind = match operation {
        Operation::Create => "CreateOptions",
        Operation::Update => "UpdateOptions",
        Operation::Delete => "DeleteOptions",
        Operation::Connect => return Value::Null,
    };
    Value::map(unless_empty([
        ("apiVersion", "meta.k8s.io/v1"),
        ("kind", kind),
    ]))
}

fn user_value(user: &User) -> Value<'_> {
    fn texts(texts: &[String]) -> Value<'_> {
        Value::list(texts.iter().map(|text| Value::string(text)).collect())
    }
    let unknown = || Value::unknown("the user is not known; name one with --as and --as-group");
    if user.username.is_empty() && user.groups.is_empty() {
        return unknown();
    }
    let extra = user
        .extra
        .iter()
        .map(|(key, values)| (key.as_str(), texts(values)));
    let others = [
        user.username.is_empty().then(|| ("username", unknown())),
        (!user.groups.is_empty()).then(|| ("groups", texts(&user.groups))),
        (!user.extra.is_empty()).then(|| ("extra", Value::map(extra))),
    ];
    Value::map(
        unless_empty([("username", &user.username), ("uid", &user.uid)])
            .chain(others.into_iter().flatten()),
    )
}
