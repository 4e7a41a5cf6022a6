//! Policies and objects that the tests of dev, the manager and install share.

use serde_json::{Value, json};

use crate::support::{Cluster, Reply, eventually, path_of, repository, run};

pub const HOME: &str = "holdfast-system";
const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";
pub const POLICIES: &str = "validatingadmissionpolicies";
pub const BINDINGS: &str = "validatingadmissionpolicybindings";
pub const VALIDATING: &str = "validatingwebhookconfigurations";
pub const MUTATING: &str = "mutatingwebhookconfigurations";

pub fn admission(resource: &str, name: &str) -> String {
    format!("{ADMISSION}/{resource}/{name}")
}

/// The names of the admission objects of one resource, but for those that outlast holdfast.
pub fn names(cluster: &Cluster, resource: &str) -> Vec<String> {
    let objects = cluster.list(&format!(
        "{ADMISSION}/{resource}?labelSelector=!holdfast.dev/lasting"
    ));
    objects
        .iter()
        .map(|it| it["metadata"]["name"].as_str().unwrap().into())
        .collect()
}

pub fn all_registered(cluster: &Cluster) -> Vec<String> {
    [POLICIES, BINDINGS, VALIDATING, MUTATING]
        .map(|it| names(cluster, it))
        .concat()
}

/// Freezes `data.NAME` of ConfigMaps, a kind that needs no CRD.
pub fn freezing(name: &str) -> Value {
    json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": name},
           "spec": {"match": {"group": "", "kind": "ConfigMap", "resource": "configmaps"},
                    "fields": [{"path": format!("data.{name}"), "change": "Never"}]}})
}

/// A plain VAP and its binding, which refuse ConfigMaps that have the key `NAME`.
pub fn forbidding(name: &str) -> [Value; 2] {
    let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["configmaps"]});
    let validation = json!({"expression": format!("!object.?data.?{name}.hasValue()"), "message": format!("{name} is forbidden")});
    [
        object(
            "ValidatingAdmissionPolicy",
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}),
        ),
        object(
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": name, "validationActions": ["Deny"]}),
        ),
    ]
}

pub fn list_of(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// A ConfigMap to try writes on.
pub struct Subject(String);

impl Subject {
    pub fn create(cluster: &Cluster, namespace: &str) -> Self {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "subject", "namespace": namespace}});
        cluster.create(&object).assert_ok();
        Self(path_of(&object))
    }

    /// Adds `data.KEY` in a dry run, which passes through admission as any write does.
    pub fn set(&self, cluster: &Cluster, key: &str) -> Reply {
        cluster.patch(
            &format!("{}?dryRun=All", self.0),
            &json!({"data": {key: "new"}}),
        )
    }

    #[track_caller]
    pub fn await_refusal(&self, cluster: &Cluster, key: &str, text: &str) -> String {
        eventually("the write is refused", || {
            self.set(cluster, key).refused(text)
        })
    }

    /// Runs `disturbance` under a stream of writes. Each to these keys must be denied, and each other must pass.
    pub fn keep_writing(
        &self,
        cluster: &Cluster,
        guarded: &[&str],
        disturbance: impl FnOnce() + Send,
    ) {
        std::thread::scope(|scope| {
            let disturbance = scope.spawn(disturbance);
            let mut rounds = 0;
            while !disturbance.is_finished() {
                self.set(cluster, "free").assert_ok();
                for key in guarded {
                    self.set(cluster, key).assert_refused(&format!("{key} is "));
                }
                rounds += 1;
                std::thread::sleep(std::time::Duration::from_millis(30));
            }
            disturbance.join().unwrap();
            assert!(rounds > 20, "only {rounds} rounds of writes");
        });
    }

    #[track_caller]
    pub fn await_passage(&self, cluster: &Cluster, key: &str) {
        eventually("the write passes", || self.set(cluster, key).ok());
    }
}

pub const FIELD_POLICIES: &str = "/apis/holdfast.dev/v1alpha1/fieldpolicies";

/// Waits until the stored policy's `Ready` condition has this reason, and returns its message.
#[track_caller]
pub fn await_reason(cluster: &Cluster, name: &str, reason: &str) -> String {
    eventually(&format!("{name} is {reason}"), || {
        let policy = cluster.get(&format!("{FIELD_POLICIES}/{name}")).ok()?;
        let mut conditions = policy["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        let ready = conditions.find(|it| {
            it["type"] == "Ready"
                && it["reason"] == reason
                && it["observedGeneration"] == policy["metadata"]["generation"]
        });
        ready
            .map(|it| it["message"].as_str().unwrap().into())
            .ok_or(policy["status"].to_string())
    })
}

/// A ClusterRole of this name, bound to a service account.
pub fn grant(cluster: &Cluster, name: &str, (namespace, account): (&str, &str), rules: Value) {
    let object = |kind| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": name}});
    let (mut role, mut binding) = (object("ClusterRole"), object("ClusterRoleBinding"));
    role["rules"] = rules;
    binding["roleRef"] = json!({"kind": "ClusterRole", "name": name});
    binding["subjects"] =
        json!([{"kind": "ServiceAccount", "name": account, "namespace": namespace}]);
    cluster.create(&role).assert_ok();
    cluster.create(&binding).assert_ok();
}

/// Refuses `data.NAME` unless it names a ServiceAccount in `default`.
pub fn reading_facts(name: &str) -> Value {
    let mut policy = freezing(name);
    policy["spec"]["facts"] = json!({"accounts": {"apiVersion": "v1", "kind": "ServiceAccount", "namespace": "default", "select": "metadata.name"}});
    policy["spec"]["fields"] = json!([{"path": format!("data.{name}"), "rule": "self in facts.accounts", "message": "no such account"}]);
    policy
}

pub fn example(path: &str) -> String {
    repository("examples").join(path).to_str().unwrap().into()
}

/// The examples' CRDs, and the objects that the openmcp pack reads.
pub fn install_openmcp(cluster: &Cluster) {
    cluster
        .kubectl(&["apply", "-f", &example("crds")])
        .assert_ok();
    for crd in cluster.list("/apis/apiextensions.k8s.io/v1/customresourcedefinitions") {
        cluster.await_served(&crd);
    }
    cluster
        .kubectl(&["apply", "-f", &example("facts.yaml")])
        .assert_ok();
}

/// Runs holdfast to its end, and returns what it printed.
#[track_caller]
pub fn holdfast(cluster: &Cluster, args: &[&str]) -> String {
    run(&mut cluster.holdfast(args), "").assert_ok()
}

/// The objects in some YAML, ordered by kind, namespace and name.
pub fn objects_in(yaml: &str) -> Vec<Value> {
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    objects.retain(|it| !it.is_null());
    objects.sort_by_key(|it| {
        json!([
            it["kind"],
            it["metadata"]["namespace"],
            it["metadata"]["name"]
        ])
        .to_string()
    });
    objects
}

/// Each write from the `skip`th on that changed or could have changed something, as `verb resource/name`.
pub fn writes_since(cluster: &Cluster, skip: usize) -> Vec<String> {
    let describe = |it: &Value| {
        let [verb, resource, name] = [
            &it["verb"],
            &it["objectRef"]["resource"],
            &it["objectRef"]["name"],
        ]
        .map(|it| it.as_str().unwrap_or_default());
        format!("{verb} {resource}/{name}")
    };
    let is_real = |it: &&Value| !it["requestURI"].as_str().unwrap().contains("dryRun");
    cluster
        .writes()
        .iter()
        .skip(skip)
        .filter(is_real)
        .map(describe)
        .collect()
}

#[track_caller]
pub fn assert_in_order(writes: &[String], expected: &[&str]) {
    let positions: Vec<_> = expected
        .iter()
        .map(|it| writes.iter().position(|write| write == it))
        .collect();
    assert!(
        positions.iter().all(Option::is_some) && positions.is_sorted(),
        "expected {expected:?} in this order in {writes:#?}"
    );
}

/// Every object of every kind that holdfast may make, but namespaces and what outlasts it.
pub fn inventory(cluster: &Cluster) -> Vec<String> {
    let kinds = format!(
        "{POLICIES},{BINDINGS},{VALIDATING},{MUTATING},clusterroles,clusterrolebindings,roles,rolebindings,\
         serviceaccounts,configmaps,secrets,services,deployments,poddisruptionbudgets,leases"
    );
    let listed = cluster
        .kubectl(&[
            "get",
            &kinds,
            "--selector=!holdfast.dev/lasting",
            "--all-namespaces",
            "-o",
            "name",
        ])
        .assert_ok();
    // The API server reports on a new Service whose address it has not yet seen in its own cache.
    let others = "--field-selector=reportingComponent!=ipallocator-repair-controller";
    let events = cluster
        .kubectl(&["get", "events", others, "--all-namespaces", "-o", "name"])
        .assert_ok();
    // The API server makes some of its own after it is ready.
    let is_its_own = |name: &&str| {
        ["/apiserver-", "/kubernetes", "/kube-", "/extension-"]
            .iter()
            .any(|it| name.contains(it))
    };
    listed
        .lines()
        .chain(events.lines())
        .filter(|name| !is_its_own(name))
        .map(Into::into)
        .collect()
}
