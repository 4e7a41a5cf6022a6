//! `holdfast install`.

use std::process::ExitCode;
use std::time::Duration;

use holdfast_cluster as cluster;
use holdfast_core::Identity;
use holdfast_manager::install::{Installation, Rules, deploy, progress};
use holdfast_manager::names;
use holdfast_policy::render::{self, Enforce};
use holdfast_yaml as yaml;

use super::flags::{ClusterArgs, EnforceArg, RuleArgs};
use crate::load::{self, Sources, packs};
use crate::report;

/// What the kustomize base and the chart name, for their users to replace.
const PLACEHOLDER_IMAGE: &str = concat!("holdfast:", env!("CARGO_PKG_VERSION"));

#[derive(clap::Args)]
pub struct Args {
    /// The image of this version of holdfast
    #[arg(long, value_name = "REF", required_unless_present = "dry_run", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    image: Option<String>,

    /// The namespace to run in
    #[arg(long, short, default_value = names::DEFAULT_NAMESPACE, value_parser = names::namespace)]
    namespace: String,

    /// What enforces the rules
    #[arg(long, value_enum, default_value = "both")]
    enforce: EnforceArg,

    /// The port of the webhook's pods, which the API server must reach
    #[arg(long, default_value_t = names::POD_PORT, value_parser = clap::value_parser!(u16).range(1024..))]
    port: u16,

    /// Print the YAML, and touch no cluster
    #[arg(long)]
    dry_run: bool,

    /// How long to wait until the rules are enforced, such as 90s [default: 5m, unless the cluster can run no pod]
    #[arg(long, value_name = "DURATION", value_parser = progress::duration)]
    timeout: Option<Duration>,

    /// Apply the objects, and do not wait
    #[arg(long, conflicts_with = "timeout")]
    no_wait: bool,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    rules: RuleArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let image = args.image.as_deref().unwrap_or(PLACEHOLDER_IMAGE);
    let mut installation = Installation::new(
        rules(args.rules.into())?,
        image,
        &args.namespace,
        args.enforce.into(),
    )?;
    installation.port = args.port;
    if installation.enforce == Enforce::Vap {
        for rule in render::webhook_only(&installation.set) {
            progress::warn(format_args!(
                "not enforced, because --enforce vap runs no webhook: {rule}"
            ));
        }
    }
    if args.dry_run {
        print_cautions(&installation);
        let text = yaml::to_yaml(&installation.manifests());
        report::to_stdout(|out| out.write_all(text.as_bytes()))?;
    } else {
        cluster::block_on(async {
            let api = installation.owner.api(args.cluster.client()?);
            let patience = (!args.no_wait).then_some(progress::Patience(args.timeout));
            deploy(&api, installation, patience).await
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

fn rules(sources: Sources) -> anyhow::Result<Rules> {
    let set = sources.load_for_cluster()?;
    load::print_warnings(&set);
    let default = || load::CLUSTER_PACKS.iter().map(|&it| it.into()).collect();
    let packs: Vec<String> = sources.packs.clone().unwrap_or_else(default);
    let packed = packs
        .iter()
        .filter_map(|name| packs::read(name))
        .flat_map(|pack| pack.documents);
    Ok(Rules {
        set,
        packed: packed.map(|it| Identity::of(&it.value)).collect(),
        packs,
        options: sources.options(),
    })
}

/// What `install` would take care of, and whoever applies the printed manifests must.
fn print_cautions(installation: &Installation) {
    for namespace in installation.other_namespaces() {
        report::aside(&format!(
            "note: the namespace {namespace} must exist, because a rule reads objects there"
        ));
    }
    if installation.namespace != names::DEFAULT_NAMESPACE {
        let namespace = &installation.namespace;
        report::aside(&format!(
            "note: this admits only restricted pods to {namespace}; if others use it too, leave out the Namespace"
        ));
    }
    report::aside(
        "note: this holds CRDs, so deleting it deletes all their objects, your FieldPolicies too; remove holdfast with `holdfast uninstall`",
    );
}
