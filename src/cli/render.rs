//! `holdfast render`.

use std::process::ExitCode;

use crate::manifest;
use crate::policy::DEFAULT_NAMESPACE;
use crate::render::{self, Enforce, Target};
use crate::rules::RuleArgs;

#[derive(clap::Args)]
pub struct RenderArgs {
    /// Where holdfast is installed. Built-in kinds there are never judged
    #[arg(long, value_name = "NAME", default_value = DEFAULT_NAMESPACE)]
    namespace: String,

    #[command(flatten)]
    rules: RuleArgs,
}

pub fn run(args: RenderArgs) -> anyhow::Result<ExitCode> {
    let set = args.rules.load_for_cluster()?;
    crate::lint::print_warnings(&set);
    let target = Target {
        enforce: Enforce::Vap,
        own_namespace: Some(args.namespace),
    };
    let rendered = render::admission_policies(&set, &target)
        .into_iter()
        .flat_map(|it| [it.policy, it.binding]);
    let notes = render::webhook_only(&set)
        .into_iter()
        .map(|note| format!("# Stays with the webhook: {}\n", note.escape_debug()));
    super::print(&(notes.collect::<String>() + &manifest::to_yaml(&rendered.collect::<Vec<_>>())))
}
