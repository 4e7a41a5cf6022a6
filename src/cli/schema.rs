//! `holdfast schema`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum, default_value_t)]
    of: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    FieldPolicy,
    /// holdfast.yaml
    Config,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let schema = match args.of {
        Format::FieldPolicy => holdfast_policy::json_schema(),
        Format::Config => holdfast_roots::Config::schema(),
    };
    crate::report::print(&format!("{schema:#}\n"))
}
