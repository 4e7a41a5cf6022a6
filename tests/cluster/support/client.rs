//! Plain requests to the API server, which cost a hundredth of a kubectl.

use std::path::Path;
use std::sync::LazyLock;

use http_body_util::BodyExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::eventually;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Client(kube::Client);

#[derive(Debug)]
pub struct Reply {
    /// 0 if the server could not be reached.
    pub code: u16,
    /// JSON, or the text of anything else.
    pub body: Value,
    pub warnings: Vec<String>,
}

impl Client {
    pub fn new(kubeconfig: &Path) -> Self {
        RUNTIME.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).unwrap();
            let options = KubeConfigOptions::default();
            let mut config = kube::Config::from_custom_kubeconfig(file, &options)
                .await
                .unwrap();
            // A retry would hide a failed write from the tests that count them.
            config.default_retry = false;
            Self(config.try_into().unwrap())
        })
    }

    /// A PATCH is a JSON Patch if the body is a list, a server-side apply if the path forces one,
    /// and otherwise a merge patch.
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Reply {
        let content_type = match (method, body) {
            ("PATCH", Some(Value::Array(_))) => "application/json-patch+json",
            ("PATCH", _) if path.contains("force=true") => "application/apply-patch+yaml",
            ("PATCH", _) => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type)
            .body(
                body.map(Value::to_string)
                    .unwrap_or_default()
                    .into_bytes()
                    .into(),
            )
            .unwrap();
        let exchange = async {
            let (head, body) = self.0.send(request).await?.into_parts();
            let bytes = body.collect().await?.to_bytes();
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            Ok::<_, kube::Error>(Reply {
                code: head.status.as_u16(),
                body: serde_json::from_slice(&bytes).unwrap_or_else(|_| text(&bytes).into()),
                warnings: head
                    .headers
                    .get_all("warning")
                    .iter()
                    .map(|it| text(it.as_bytes()))
                    .collect(),
            })
        };
        RUNTIME.block_on(exchange).unwrap_or_else(|error| Reply {
            code: 0,
            body: error.to_string().into(),
            warnings: Vec::new(),
        })
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request("GET", path, None)
    }

    pub fn patch(&self, path: &str, patch: &Value) -> Reply {
        self.request("PATCH", path, Some(patch))
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.request("DELETE", path, None)
    }

    /// A namespaced object must name its namespace.
    pub fn create(&self, object: &Value) -> Reply {
        self.request("POST", &collection_of(object), Some(object))
    }

    /// Replaces the stored object, whatever its version.
    pub fn replace(&self, object: &Value) -> Reply {
        let path = path_of(object);
        let mut object = object.clone();
        object["metadata"]["resourceVersion"] =
            self.get(&path).body["metadata"]["resourceVersion"].take();
        self.request("PUT", &path, Some(&object))
    }

    /// The items of a collection.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path).assert_ok()["items"].take()).unwrap()
    }

    #[track_caller]
    pub fn create_namespace(&self, name: &str) {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        self.create(&namespace).assert_ok();
    }

    /// Installs [`crd`] and waits until it is served.
    pub fn install_crd(&self, group: &str, kind: &str) {
        self.establish(&crd(group, kind));
    }

    /// Creates a CRD and waits until it is served.
    #[track_caller]
    pub fn establish(&self, crd: &Value) {
        self.create(crd).assert_ok();
        self.await_served(crd);
    }

    /// The server answers for a kind before its CRD says so, and its discovery lists it later still.
    #[track_caller]
    pub fn await_served(&self, crd: &Value) {
        let spec = &crd["spec"];
        let [group, version, plural] = [
            &spec["group"],
            &spec["versions"][0]["name"],
            &spec["names"]["plural"],
        ]
        .map(|it| it.as_str().unwrap());
        eventually("the CRD is served", || {
            let has = |path: &str, list: &str, test: &dyn Fn(&Value) -> bool| {
                let body = self.get(path).ok()?;
                let mut items = body
                    .pointer(list)
                    .and_then(Value::as_array)
                    .into_iter()
                    .flatten();
                items.any(test).then_some(()).ok_or(body.to_string())
            };
            has(
                &format!(
                    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}"
                ),
                "/status/conditions",
                &|it| it["type"] == "Established" && it["status"] == "True",
            )?;
            has(&format!("/apis/{group}/{version}"), "/resources", &|it| {
                it["name"] == plural
            })?;
            self.get(&format!("/apis/{group}/{version}/{plural}")).ok()
        });
    }
}

impl Reply {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.code)
    }

    /// The body, or the server's message. Made for [`eventually`].
    pub fn ok(self) -> Result<Value, String> {
        if self.is_ok() {
            Ok(self.body)
        } else {
            Err(self.message())
        }
    }

    /// The whole message, if the request was refused with this text. Made for [`eventually`].
    pub fn refused(self, text: &str) -> Result<String, String> {
        match self.ok() {
            Err(message) if message.contains(text) => Ok(message),
            Err(message) => Err(format!("expected {text:?} in: {message}")),
            Ok(_) => Err(format!("expected {text:?}, but it was allowed")),
        }
    }

    pub fn message(&self) -> String {
        self.body["message"]
            .as_str()
            .map_or_else(|| self.body.to_string(), Into::into)
    }

    #[track_caller]
    pub fn assert_ok(self) -> Value {
        self.ok().unwrap()
    }

    #[track_caller]
    pub fn assert_refused(self, text: &str) -> String {
        self.refused(text).unwrap()
    }
}

/// A namespaced kind of version `v1` with any fields and a status subresource.
pub fn crd(group: &str, kind: &str) -> Value {
    let plural = plural(kind);
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                 "versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
                               "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}})
}

/// The URL path of an object whose plural follows the convention.
pub fn path_of(object: &Value) -> String {
    format!(
        "{}/{}",
        collection_of(object),
        object["metadata"]["name"].as_str().unwrap()
    )
}

fn collection_of(object: &Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap();
    let root = if api_version.contains('/') {
        "apis"
    } else {
        "api"
    };
    let namespace = object["metadata"]["namespace"].as_str();
    let scope = namespace
        .map(|it| format!("/namespaces/{it}"))
        .unwrap_or_default();
    format!(
        "/{root}/{api_version}{scope}/{}",
        plural(object["kind"].as_str().unwrap())
    )
}

fn plural(kind: &str) -> String {
    ApiResource::from_gvk(&GroupVersionKind::gvk("", "", kind)).plural
}
