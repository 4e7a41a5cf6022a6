//! Records the fixed defaults of built-in types, by sending each type empty.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Server;
use crate::kubernetes::read::{Kind, Tables};
use crate::{Generated, TABLES};

/// Fields, or whole types, whose defaults depend on something else. Each kind's code works them out.
const COMPUTED: &[&str] = &[
    "apps/v1.DaemonSetUpdateStrategy.rollingUpdate",
    "apps/v1.DeploymentStrategy.rollingUpdate",
    "apps/v1.RollingUpdateStatefulSetStrategy",
    "apps/v1.StatefulSetUpdateStrategy",
    "autoscaling/v1.HorizontalPodAutoscalerSpec.targetCPUUtilizationPercentage",
    "autoscaling/v2.HPAScalingRules",
    "autoscaling/v2.HorizontalPodAutoscalerBehavior",
    "autoscaling/v2.HorizontalPodAutoscalerSpec.metrics",
    "batch/v1.JobSpec",
    "core/v1.Container.imagePullPolicy",
    "core/v1.EphemeralContainer.imagePullPolicy",
    "core/v1.PersistentVolumeSpec",
    "core/v1.PodSpec.enableServiceLinks",
    "core/v1.ServiceSpec.internalTrafficPolicy",
    "core/v1.Volume",
    "networking/v1.NetworkPolicySpec.policyTypes",
    "resource/v1.DeviceSubRequest.count",
    "resource/v1.DeviceTaint.timeAdded",
    "resource/v1.ExactDeviceRequest.count",
];

/// An object that has one type, empty, and nothing else.
#[derive(Clone)]
struct Probe<'a> {
    kind: &'a Kind,
    /// The fields that lead to the type, each with its type in the table's words.
    way: Vec<(&'a str, &'a str)>,
}

pub fn record_defaults(server: &Server) -> Result<Generated> {
    let minor = server.minor()?;
    let tables = Tables::of(minor)?;
    let probes = probes(&tables);
    let objects = probes
        .values()
        .enumerate()
        .map(|(index, probe)| probe.object(index));
    let decoded = server.decoded(&Vec::from_iter(objects))?;
    let mut text = format!(
        "# Recorded by `cargo xtask generate` from kube-apiserver 1.{minor}: each type's fixed defaults.\n"
    );
    for (index, (type_name, probe)) in probes.iter().enumerate() {
        let object = decoded
            .iter()
            .find(|it| it["metadata"]["name"] == name(index));
        let object = object.with_context(|| format!("no answer for {type_name}"))?;
        // The server drops a few types when they are empty.
        let found = object.pointer(&probe.pointer()).and_then(Value::as_object);
        let mut rows = String::new();
        for (field, value) in found.into_iter().flatten() {
            let words = tables.types[*type_name]
                .get(field)
                .map_or(&[][..], Vec::as_slice);
            let is_given = probe.way.is_empty() && matches!(field.as_str(), "apiVersion" | "kind");
            let is_computed = COMPUTED.contains(type_name)
                || COMPUTED.contains(&format!("{type_name}.{field}").as_str());
            if is_default(value, words) && !is_given && !is_computed {
                rows += &format!(" {field} {value}\n");
            }
        }
        if !rows.is_empty() {
            text += &format!("{type_name}\n{rows}");
        }
    }
    Ok(Generated::new(format!("{TABLES}/defaults.txt"), text))
}

/// As opposed to what Go writes for any field that is not set.
fn is_default(value: &Value, words: &[String]) -> bool {
    let zeros = [json!(""), json!(0), json!("0"), json!(false)];
    let is_pointer = words.iter().any(|word| word == "pointer");
    !value.is_null() && (is_pointer || !value.is_object() && !zeros.contains(value))
}

/// By type. A kind that also lies within another is sent there, since the server then adds its name.
fn probes(tables: &Tables) -> BTreeMap<&str, Probe<'_>> {
    let roots = tables.kinds.iter().map(|kind| {
        let probe = Probe {
            kind,
            way: Vec::new(),
        };
        (kind.type_name.as_str(), probe)
    });
    let (mut pending, mut nested) = (VecDeque::from_iter(roots.clone()), BTreeMap::new());
    while let Some((type_name, probe)) = pending.pop_front() {
        for (field, words) in &tables.types[type_name] {
            let inner = words[0].trim_matches(['[', ']']);
            let is_own_metadata = probe.way.is_empty() && field == "metadata";
            if tables.types.contains_key(inner) && !nested.contains_key(inner) && !is_own_metadata {
                let mut probe = probe.clone();
                probe.way.push((field, &words[0]));
                nested.insert(inner, probe.clone());
                pending.push_back((inner, probe));
            }
        }
    }
    roots.chain(nested).collect()
}

fn name(index: usize) -> String {
    format!("probe{index}")
}

impl Probe<'_> {
    fn object(&self, index: usize) -> Value {
        let wrap = |inner, (field, word): &(&str, &str)| match word.starts_with('[') {
            true => json!({*field: [inner]}),
            false => json!({*field: inner}),
        };
        let mut object = self.way.iter().rev().fold(json!({}), wrap);
        object["apiVersion"] = self.kind.api_version.clone().into();
        object["kind"] = self.kind.name.clone().into();
        object["metadata"] = json!({"name": name(index)});
        object
    }

    fn pointer(&self) -> String {
        let step = |(field, word): &(&str, &str)| match word.starts_with('[') {
            true => format!("/{field}/0"),
            false => format!("/{field}"),
        };
        self.way.iter().map(step).collect()
    }
}
