//! Telling holdfast's objects from everyone else's.

use holdfast_core::Object;
use serde_json::{Value, json};

use super::{Api, Error, kinds};

/// On what holdfast makes and removes. Its value is the installation's namespace.
pub const OWNER_LABEL: &str = "holdfast.dev/owner";

/// In its place, on what must outlast an installation. The value says what the object is for.
pub const LASTING_LABEL: &str = "holdfast.dev/lasting";

/// On canaries, and on the write that they match.
pub const PROBE_LABEL: &str = "holdfast.dev/probe";

/// Whether an admission policy, binding or CRD serves holdfast itself, and holds none of a user's rules.
pub fn is_machinery(object: &Value) -> bool {
    object
        .labels()
        .is_some_and(|it| it.contains_key(LASTING_LABEL) || it.contains_key(PROBE_LABEL))
}

/// No namespace can have this name, because of the dot.
const DEV: &str = "local.dev";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Installation { namespace: String },
    Dev,
}

impl Owner {
    pub fn installed_in(namespace: &str) -> Self {
        Self::Installation {
            namespace: namespace.into(),
        }
    }

    /// Whichever holdfast the object's label names.
    pub fn of(object: &Value) -> Option<Self> {
        match object.labels()?.get(OWNER_LABEL)?.as_str()? {
            DEV => Some(Self::Dev),
            namespace => Some(Self::installed_in(namespace)),
        }
    }

    pub fn label(&self) -> &str {
        match self {
            Self::Installation { namespace } => namespace,
            Self::Dev => DEV,
        }
    }

    pub fn selector(&self) -> String {
        format!("{OWNER_LABEL}={}", self.label())
    }

    /// Writes in this owner's name.
    pub fn api(&self, client: kube::Client) -> Api {
        Api {
            client,
            field_manager: self.field_manager(),
        }
    }

    pub fn owns(&self, object: &Value) -> bool {
        Self::of(object).as_ref() == Some(self)
    }

    pub fn has_written(&self, live: &Value) -> bool {
        writers(live).any(|it| *it == self.field_manager())
    }

    pub fn is_sole_writer(&self, live: &Value) -> bool {
        writers(live).all(|it| *it == self.field_manager())
    }

    /// Whether this owner may overwrite the object.
    pub fn claim(&self, live: &Value) -> Result<(), Error> {
        match Self::of(live) {
            // An installation outranks `dev`, which steps aside to another name.
            Some(Self::Dev) => Ok(()),
            Some(owner) if owner == *self => Ok(()),
            Some(owner) => Err(Error::Foreign(format!("the holdfast in {}", owner.label()))),
            // A label that was taken off is drift like any other.
            None if self.has_written(live) => Ok(()),
            None => Err(Error::Foreign("someone else".into())),
        }
    }

    /// Creates an object, and first its namespace if that is missing, as it is for a manager run by hand.
    pub async fn create_with_namespace(&self, api: &Api, object: &Value) -> Result<Value, Error> {
        match api.create(object).await {
            Err(error) if error.is_not_found() => {}
            answer => return answer,
        }
        match api.create(&self.namespace(object.namespace())).await {
            Err(error) if !error.is_conflict() => Err(error),
            _ => api.create(object).await,
        }
    }

    pub fn namespace(&self, name: &str) -> Value {
        self.object(&kinds::NAMESPACE, "", name)
    }

    /// The start of an object of this owner's. The namespace of a cluster-scoped kind is empty.
    pub fn object(&self, kind: &super::Kind, namespace: &str, name: &str) -> Value {
        let mut metadata = json!({"name": name, "labels": {OWNER_LABEL: self.label()}});
        if !namespace.is_empty() {
            metadata["namespace"] = namespace.into();
        }
        json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata})
    }

    fn field_manager(&self) -> String {
        format!("holdfast/{}", self.label())
    }
}

fn writers(live: &Value) -> impl Iterator<Item = &Value> {
    let entries = live["metadata"]["managedFields"].as_array();
    entries.into_iter().flatten().map(|it| &it["manager"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_claims_only_its_own_and_what_dev_made() {
        let ours = Owner::installed_in("a");
        let made_by = |owner: &Owner| owner.object(&kinds::POLICY, "", "x");
        let unlabelled =
            |writer: &str| json!({"metadata": {"managedFields": [{"manager": writer}]}});
        let refusal = |owner: &Owner, live| owner.claim(&live).unwrap_err().to_string();

        assert!(ours.claim(&made_by(&ours)).is_ok());
        assert!(ours.claim(&made_by(&Owner::Dev)).is_ok());
        assert!(ours.claim(&unlabelled("holdfast/a")).is_ok());
        assert!(refusal(&ours, unlabelled("kubectl")).contains("someone else"));
        assert!(refusal(&ours, made_by(&Owner::installed_in("b"))).contains("the holdfast in b"));
        assert!(refusal(&Owner::Dev, made_by(&ours)).contains("the holdfast in a"));
    }
}
