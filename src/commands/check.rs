//! `holdfast check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use holdfast_core::{ApplyMode, KubeVersion, User};
use holdfast_roots::Render;

use super::flags::{ClusterArgs, ReportArgs, RuleArgs};
use crate::check::{self, Earlier, Options};

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders of manifests, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Take earlier versions from this file or folder, or - for standard input (repeatable)
    #[arg(long, value_name = "PATH", group = "earlier")]
    old: Vec<PathBuf>,

    /// Take earlier versions from the merge base of HEAD and this Git ref
    #[arg(long, value_name = "REF", group = "earlier")]
    git_base: Option<String>,

    /// Take earlier versions, CRDs, policies and facts from the live cluster
    #[arg(long, group = "earlier")]
    cluster: bool,

    /// Judge earlier objects that are gone as DELETEs, even if their root is not known to prune
    #[arg(long, requires = "earlier")]
    prune: bool,

    /// Whether kustomizations, charts and what Flux or Argo CD apply are rendered
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    render: RenderArg,

    /// Let renderers download remote bases and charts, into a cache
    #[arg(long)]
    fetch: bool,

    /// Pass over the files that match, in .gitignore syntax (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Take CRDs from this file or folder, and pass over its other objects (repeatable)
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,

    /// The version of Kubernetes, 1.33 to 1.37 [default: the newest, with warnings about the others; the server's with --cluster]
    #[arg(long, value_name = "1.N", env = "HOLDFAST_KUBE_VERSION")]
    kube_version: Option<KubeVersion>,

    /// How an update is merged: `client` or `server` [default: as its root applies it, else client]
    #[arg(long, value_name = "SIDE")]
    apply: Option<ApplyMode>,

    /// The namespace of objects that name none [default: default, or the context's with --cluster]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,

    /// Judge updates as writes to this subresource
    #[arg(long, value_parser = ["status"], requires = "earlier")]
    subresource: Option<String>,

    /// The user who writes, for rules that read request.userInfo or exempt someone
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,

    /// A group of that user (repeatable)
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,

    #[command(flatten)]
    report: ReportArgs,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten, next_help_heading = "With --cluster")]
    access: ClusterArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RenderArg {
    Auto,
    /// Read every file as it stands
    None,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.refuse_contradictions()?;
    let options = Options {
        user: args.user(),
        earlier: match args.git_base {
            Some(reference) => Earlier::Git(reference),
            None if args.cluster => Earlier::Cluster(args.access.access()),
            None if args.old.is_empty() => Earlier::Nothing,
            None => Earlier::Files(args.old),
        },
        paths: args.paths,
        prune: args.prune,
        namespace: args.namespace,
        subresource: args.subresource.unwrap_or_default(),
        rules: args.rules.into(),
        crds: args.crds,
        exclude: args.exclude,
        render: match args.render {
            RenderArg::Auto => Render::Auto,
            RenderArg::None => Render::None,
        },
        fetch: args.fetch,
        kube_version: args.kube_version,
        apply: args.apply,
    };
    check::run(options).deliver(args.report.into())
}

impl Args {
    fn refuse_contradictions(&self) -> anyhow::Result<()> {
        let is_piped = |paths: &[PathBuf]| paths.iter().any(|path| path.as_os_str() == "-");
        let inputs = [
            &self.paths,
            &self.old,
            &self.crds,
            &self.rules.policies,
            &self.rules.facts,
        ];
        ensure!(
            inputs.into_iter().filter(|paths| is_piped(paths)).count() < 2,
            "standard input can be read only once; pass the other as a file, such as --old <(helm template ...)"
        );
        ensure!(
            self.git_base.is_none() || !is_piped(&self.paths),
            "standard input has no history for --git-base; render the base too and pass it with --old"
        );
        ensure!(
            self.cluster || (self.access.kubeconfig.is_none() && self.access.context.is_none()),
            "--kubeconfig and --context do nothing without --cluster"
        );
        Ok(())
    }

    /// With the groups that the API server adds when it impersonates.
    fn user(&self) -> User {
        let (username, mut groups) = (self.user.clone().unwrap_or_default(), self.groups.clone());
        let account = username.strip_prefix("system:serviceaccount:");
        if let Some((namespace, _)) = account.and_then(|it| it.split_once(':'))
            && groups.is_empty()
        {
            groups.push("system:serviceaccounts".into());
            groups.push(format!("system:serviceaccounts:{namespace}"));
        }
        let [known, unknown] = ["system:authenticated", "system:unauthenticated"];
        if self.user.is_some()
            && !groups
                .iter()
                .any(|group| group == known || group == unknown)
        {
            groups.push(
                if username == "system:anonymous" {
                    unknown
                } else {
                    known
                }
                .into(),
            );
        }
        User {
            username,
            groups,
            ..User::default()
        }
    }
}
