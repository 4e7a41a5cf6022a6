//! `holdfast crds`: a cluster's CRDs, as a file for `check --crds`.

use std::process::ExitCode;

use anyhow::Context;
use holdfast_cluster::{self as cluster, Api, Filter, kinds};
use holdfast_core::Object;
use holdfast_yaml as yaml;
use serde_json::{Value, json};

use super::flags::ClusterArgs;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// Only the CRDs of these API groups and their subgroups [default: all]
    #[arg(value_name = "GROUP")]
    groups: Vec<String>,

    /// Keep the schemas' descriptions, which change no verdict and take most of the space
    #[arg(long)]
    descriptions: bool,

    #[command(flatten, next_help_heading = "Cluster")]
    access: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut documents = Vec::new();
    let keep = |page: Vec<Value>| {
        let wanted = page.into_iter().filter(|crd| args.wants(crd));
        documents.extend(wanted.map(|crd| yaml::to_yaml(&[portable(crd, args.descriptions)])));
    };
    cluster::block_on(async {
        let api = Api::reading(args.access.client()?);
        let listed = api.pages(&kinds::CRD, "", Filter::ALL, keep).await;
        listed.context("cannot list the cluster's CRDs")
    })?;
    if documents.is_empty() {
        report::aside("warning: the cluster has no such CRD");
    }
    report::print(&documents.join("---\n"))
}

impl Args {
    fn wants(&self, crd: &Value) -> bool {
        let is_in = |group: &String| crd.name().ends_with(&format!(".{group}"));
        self.groups.is_empty() || self.groups.iter().any(is_in)
    }
}

/// Without what is this cluster's alone, so that the file changes only when a schema does.
fn portable(mut crd: Value, descriptions: bool) -> Value {
    let mut spec = crd["spec"].take();
    if let Some(Value::Object(config)) = spec.pointer_mut("/conversion/webhook/clientConfig") {
        config.remove("caBundle");
    }
    let versions = spec.get_mut("versions").and_then(Value::as_array_mut);
    for version in versions.into_iter().flatten().filter(|_| !descriptions) {
        version
            .pointer_mut("/schema/openAPIV3Schema")
            .into_iter()
            .for_each(drop_descriptions);
    }
    let mut metadata = json!({"name": crd.name()});
    // The server refuses a CRD of Kubernetes' own groups without it.
    let approval = "api-approved.kubernetes.io";
    if let Some(link) = crd.annotation(approval) {
        metadata["annotations"] = json!({approval: link});
    }
    json!({"apiVersion": kinds::CRD.api_version, "kind": kinds::CRD.name, "metadata": metadata, "spec": spec})
}

/// It follows the schema's structure, because a field or a default may be called `description` too.
fn drop_descriptions(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.remove("description");
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(drop_descriptions)
            }
            ("items" | "additionalProperties", inner) => drop_descriptions(inner),
            _ => {}
        }
    }
}
