//! `holdfast explain`: whether a field may change, why not, and the way out.

mod crd;
mod policies;
mod subject;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use holdfast_core::printable;
use holdfast_policy::PolicySet;

use super::flags::RuleArgs;
use crate::{check, report};
use subject::Subject;

#[derive(clap::Args)]
pub struct Args {
    /// A kind or resource and a path in it, such as deployment.spec.selector
    #[arg(value_name = "KIND[.FIELD]")]
    field: String,

    /// Picks one of several kinds that have the name, or one version, as in example.com/v1
    #[arg(long, value_name = "GROUP/VERSION")]
    api_version: Option<String>,

    /// A file or folder with CRDs; repeatable
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,

    #[command(flatten)]
    rules: RuleArgs,
}

/// One rule that bears on the field.
struct Reason {
    /// The field that the rule is on, which may lie above or below the one in question.
    path: String,
    reach: Reach,
    says: String,
    source: String,
    way_out: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// It refuses every change of the field.
    Freezes,
    /// It refuses some changes, or those of some objects or users.
    Limits,
    /// It refuses nothing.
    Notes,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let options = check::Options {
        paths: vec![".".into()],
        crds: args.crds,
        rules: args.rules.into(),
        ..Default::default()
    };
    let set = match check::rules(options) {
        Ok(set) => set,
        Err(problems) => {
            problems
                .iter()
                .for_each(|it| report::aside(&format!("error: {it}")));
            return Ok(report::FAILED.into());
        }
    };
    let subject = Subject::find(&set, &args.field, args.api_version.as_deref())?;
    let mut reasons = policies::reasons(&set, &subject);
    reasons.extend(crd::reasons(&set, &subject));
    reasons.sort_by_key(|it| it.reach);
    report::print(&text(&set, &subject, &reasons)?)
}

fn text(set: &PolicySet, subject: &Subject, reasons: &[Reason]) -> Result<String, std::fmt::Error> {
    let has_schema = set.schemas().describe(&subject.kind).is_some();
    let verdict = match reasons.first().map(|it| it.reach) {
        Some(Reach::Freezes) => "may not change",
        Some(Reach::Limits) => "may change only as these rules allow",
        _ if has_schema => "may change",
        _ => "may change as far as the policies go",
    };
    let mut text = format!("{} {verdict}.\n", printable(&subject.to_string()));
    for reason in reasons {
        let [path, says, source] =
            [&reason.path, &reason.says, &reason.source].map(|it| printable(it));
        writeln!(text, "\n  {path}: {says}\n    rule of: {source}")?;
        if let Some(way_out) = &reason.way_out {
            writeln!(text, "    way out: {}", printable(way_out))?;
        }
    }
    if !has_schema {
        text += "\nIts CRD may have rules too. Give it with --crds.\n";
    }
    if set
        .admission_policies()
        .may_match(&subject.kind.group, &subject.resource)
    {
        text += "\nValidatingAdmissionPolicies judge this kind too. `holdfast check` runs them on a change.\n";
    }
    Ok(text)
}
