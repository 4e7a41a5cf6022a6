//! HorizontalPodAutoscaler, the one built-in kind that is served in two versions with different fields.

use holdfast_core::{Loose, Object, Request};
use serde_json::{Value, json};

use super::reach::{lies_in, overlap};
use crate::FieldPolicy;

const V1_CPU: &str = "targetCPUUtilizationPercentage";
const ONLY_IN_V1: [[&str; 2]; 2] = [
    ["spec", V1_CPU],
    ["status", "currentCPUUtilizationPercentage"],
];
const ONLY_IN_V2: [[&str; 2]; 4] = [
    ["spec", "metrics"],
    ["spec", "behavior"],
    ["status", "currentMetrics"],
    ["status", "conditions"],
];
/// v1 keeps these fields of `spec` in annotations of their name, in a form of their own.
const CARRIED: [&str; 2] = ["metrics", "behavior"];
const CARRIER: &str = "autoscaling.alpha.kubernetes.io/";

pub fn is_target_of(policy: &FieldPolicy) -> bool {
    policy.target.group == "autoscaling" && policy.target.resource == "horizontalpodautoscalers"
}

/// Unless the policy names one version, it sees v2, which shows everything, or the one that has its fields.
pub fn settle_versions(policy: &mut FieldPolicy) {
    if !is_target_of(policy)
        || policy.check_only
        || !["v1", "v2"].iter().all(|it| policy.lists_version(it))
    {
        return;
    }
    let named = policy.named_fields();
    let names_any = |fields: &[[&str; 2]]| {
        fields
            .iter()
            .any(|field| named.iter().any(|it| lies_in(it, field)))
    };
    let versions: &[&str] = match (names_any(&ONLY_IN_V1), names_any(&ONLY_IN_V2)) {
        (false, _) => &["v2"],
        (true, false) => &["v1"],
        (true, true) => &["v2", "v1"],
    };
    policy.target.versions = versions.iter().map(|&it| it.into()).collect();
}

/// An earlier manifest may be in the other version, which a server would have converted.
pub fn align_versions(request: &mut Request) {
    if (&*request.kind.group, &*request.kind.kind) == ("autoscaling", "HorizontalPodAutoscaler")
        && let Some(old) = &mut request.old_object
    {
        convert(old, &request.kind.version);
    }
}

/// Converts what a manifest sets, which is `spec`.
pub fn convert(autoscaler: &mut Value, version: &str) {
    let api_version = format!("autoscaling/{version}");
    if autoscaler.api_version() == api_version {
        return;
    }
    autoscaler["apiVersion"] = api_version.into();
    let Some(spec) = autoscaler.get_mut("spec").and_then(Value::as_object_mut) else {
        return;
    };
    if version == "v1" {
        spec.remove("behavior");
        let metrics = spec.remove("metrics").unwrap_or_default();
        let resources = metrics.items().iter().map(|it| &it["resource"]);
        let mut cpu = resources.filter(|it| it["name"] == "cpu");
        let target = cpu.find_map(|it| it["target"].get("averageUtilization"));
        spec.extend(target.map(|it| (V1_CPU.into(), it.clone())));
    } else if let Some(percent) = spec.remove(V1_CPU) {
        let target = json!({"type": "Utilization", "averageUtilization": percent});
        let cpu = json!({"type": "Resource", "resource": {"name": "cpu", "target": target}});
        spec.insert("metrics".into(), json!([cpu]));
    }
}

/// False where the field is carried in an annotation, which [`convert`] does not read.
pub fn can_show(request: &Request, path: &[String]) -> bool {
    let is_carried = |field: &str| {
        let mut objects = request.object.iter().chain(&request.old_object);
        objects.any(|it| it.annotation(&format!("{CARRIER}{field}")).is_some())
    };
    !CARRIED
        .iter()
        .any(|field| overlap(path, &["spec", field]) && is_carried(field))
}
