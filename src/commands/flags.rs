//! The flags that several commands share, and the plain options that they stand for.

use std::path::PathBuf;

use holdfast_cluster::{Access, Client};
use holdfast_policy::render::Enforce;

use crate::load::{Sources, packs};
use crate::report::{Delivery, Format};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleArgs {
    /// A file or folder of FieldPolicies, ValidatingAdmissionPolicies, bindings and CRDs; repeatable
    #[arg(long, value_name = "PATH")]
    pub policies: Vec<PathBuf>,

    /// Built-in packs (openmcp, aws, kubernetes) or `none` [default: all for check, else openmcp]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pack_name)]
    pub packs: Option<Vec<String>>,

    /// A file or folder of objects taken to exist; repeatable. With a cluster, facts come from it
    #[arg(long, value_name = "PATH")]
    pub facts: Vec<PathBuf>,

    /// Read the facts that a policy calls NAME from this namespace, as in scheduler=platform; repeatable
    #[arg(long, value_name = "NAME=NAMESPACE", value_parser = fact_namespace)]
    pub fact_namespace: Vec<(String, String)>,
}

fn pack_name(name: &str) -> Result<String, String> {
    let name = name.trim();
    if name == "none" || packs::names().any(|pack| pack == name) {
        return Ok(name.into());
    }
    Err(format!(
        "the packs are {}, or none",
        packs::names().collect::<Vec<_>>().join(", ")
    ))
}

fn fact_namespace(text: &str) -> Result<(String, String), &'static str> {
    let pair = text
        .split_once('=')
        .filter(|(name, namespace)| !name.is_empty() && !namespace.is_empty());
    pair.map(|(name, namespace)| (name.into(), namespace.into()))
        .ok_or("expected NAME=NAMESPACE")
}

impl From<RuleArgs> for Sources {
    fn from(args: RuleArgs) -> Self {
        Self {
            policies: args.policies,
            packs: args.packs,
            facts: args.facts,
            fact_namespaces: args.fact_namespace,
        }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ClusterArgs {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl ClusterArgs {
    pub fn access(&self) -> Access {
        Access {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        }
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        self.access().client()
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct ReportArgs {
    /// The report's format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    /// Also write the report to a file, as in junit=holdfast.xml (repeatable)
    #[arg(long, value_name = "FORMAT=FILE", value_parser = saved_report)]
    save: Vec<(Format, PathBuf)>,

    /// Also fail on warnings, on objects that no rule covers, and if nothing was checked
    #[arg(long)]
    strict: bool,
}

fn saved_report(text: &str) -> Result<(Format, PathBuf), String> {
    let pair = text.split_once('=').filter(|(_, file)| !file.is_empty());
    let (format, file) = pair.ok_or("expected FORMAT=FILE")?;
    Ok((clap::ValueEnum::from_str(format, false)?, file.into()))
}

impl From<ReportArgs> for Delivery {
    fn from(args: ReportArgs) -> Self {
        Self {
            format: args.output,
            files: args.save,
            strict: args.strict,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum EnforceArg {
    /// The webhook judges everything, plain ValidatingAdmissionPolicies included
    Webhook,
    /// No webhook: rules that read facts, and defaults, are not enforced
    Vap,
    /// The API server runs what it can, and the webhook the rest
    Both,
}

impl From<EnforceArg> for Enforce {
    fn from(flag: EnforceArg) -> Self {
        match flag {
            EnforceArg::Webhook => Self::Webhook,
            EnforceArg::Vap => Self::Vap,
            EnforceArg::Both => Self::Both,
        }
    }
}
