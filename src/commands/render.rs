//! `holdfast render`.

use std::process::ExitCode;

use holdfast_policy::DEFAULT_NAMESPACE;
use holdfast_policy::render::{self, Enforce, Target};
use holdfast_yaml as yaml;

use super::flags::RuleArgs;
use crate::load::Sources;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// Where holdfast is installed. Built-in kinds there are never judged
    #[arg(long, value_name = "NAME", default_value = DEFAULT_NAMESPACE)]
    namespace: String,

    #[command(flatten)]
    rules: RuleArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let set = Sources::from(args.rules).load_for_cluster()?;
    crate::load::print_warnings(&set);
    let target = Target {
        enforce: Enforce::Vap,
        own_namespace: Some(args.namespace),
        ..Target::default()
    };
    let rendered = render::admission_policies(&set, &target)
        .into_iter()
        .flat_map(|it| [it.policy, it.binding]);
    let notes = render::webhook_only(&set)
        .into_iter()
        .map(|note| format!("# Stays with the webhook: {}\n", note.escape_debug()));
    report::print(&(notes.collect::<String>() + &yaml::to_yaml(&rendered.collect::<Vec<_>>())))
}
