//! `holdfast lint`.

use std::path::PathBuf;
use std::process::ExitCode;

use holdfast_core::{Object, Problem};
use holdfast_policy::PolicySet;
use holdfast_policy::lint::{bypass, ended_exceptions, load_warnings, remedy};
use holdfast_source as source;
use holdfast_yaml as yaml;
use serde::Serialize;
use serde_json::Value;

use super::flags::RuleArgs;
use crate::load::Sources;
use crate::report::{self, one_line};

const KINDS: [&str; 4] = [
    "CustomResourceDefinition",
    "FieldPolicy",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
];

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders with policies and CRDs, or - for standard input. Other objects are passed over [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How to print the findings
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,

    /// Print only the FieldPolicies that close the holes, as --output policy does
    #[arg(long, conflicts_with = "output")]
    fix: bool,

    #[command(flatten)]
    rules: RuleArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Output {
    #[default]
    Text,
    Json,
    /// Only the FieldPolicies that close the holes
    Policy,
}

#[derive(Default, Serialize)]
struct Report {
    findings: Vec<Finding>,
    policies: Vec<Value>,
    errors: Vec<Problem>,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    #[serde(flatten)]
    problem: Problem,
    writes: Vec<String>,
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    if args.paths.is_empty() && args.rules.policies.is_empty() {
        args.paths.push(".".into());
    }
    let mut given = source::read_paths(&args.paths);
    given
        .documents
        .retain(|document| KINDS.contains(&document.value.kind()));
    let nothing_given = given.documents.is_empty() && args.rules.policies.is_empty();
    anyhow::ensure!(
        !nothing_given || !given.problems.is_empty(),
        "nothing to lint: found no policy, binding or CRD"
    );
    // A pack counts only if it is asked for: the CRDs may run where holdfast does not.
    let mut report = match Sources::from(args.rules).load(&[], given.documents) {
        Ok(set) => Report::of(&set),
        Err(errors) => Report {
            errors,
            ..Report::default()
        },
    };
    report.errors.extend(given.problems);
    report.errors.sort();
    report.print(if args.fix {
        Output::Policy
    } else {
        args.output
    })?;
    Ok(
        match (report.errors.is_empty(), report.findings.is_empty()) {
            (false, _) => ExitCode::from(report::FAILED),
            (true, false) => ExitCode::FAILURE,
            (true, true) => ExitCode::SUCCESS,
        },
    )
}

impl Report {
    fn of(set: &PolicySet) -> Self {
        let found = bypass::search(set);
        let plain = |check| {
            move |problem| Finding {
                check,
                problem,
                writes: Vec::new(),
            }
        };
        let unmatched = load_warnings(set).into_iter().map(plain("never-runs"));
        let ended = ended_exceptions(set).into_iter().map(plain("expired"));
        let holes = found.holes.iter().map(|hole| Finding {
            check: "bypass",
            problem: hole.problem(),
            writes: hole.writes().into(),
        });
        let mut findings: Vec<_> = unmatched.chain(ended).chain(holes).collect();
        findings.sort_by(|a, b| a.problem.cmp(&b.problem));
        Self {
            findings,
            policies: remedy::policies(set, &found.holes),
            errors: found.problems,
        }
    }

    fn print(&self, output: Output) -> anyhow::Result<ExitCode> {
        if let Output::Text | Output::Policy = output {
            self.errors
                .iter()
                .for_each(|error| report::aside(&format!("error: {error}")));
        }
        if let Output::Policy = output {
            let unfixed = self.findings.iter().filter(|it| it.writes.is_empty());
            unfixed.for_each(|it| report::aside(&format!("warning: {}", it.problem)));
        }
        report::print(&match output {
            Output::Text => self.text(),
            Output::Json => serde_json::to_string_pretty(self)? + "\n",
            Output::Policy => yaml::to_yaml(&self.policies),
        })
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for finding in &self.findings {
            text += &format!("{}\n", one_line(&finding.problem.to_string()));
            for (number, write) in (1..).zip(&finding.writes) {
                text += &format!("  {number}. {}\n", one_line(write));
            }
            text += "\n";
        }
        if !self.policies.is_empty() {
            text += "To close the holes, add to your policies (--fix prints this alone):\n\n";
            text += &format!("{}\n", yaml::to_yaml(&self.policies));
        }
        text + &match self.findings.len() {
            0 if !self.errors.is_empty() => String::new(),
            0 => "no findings\n".into(),
            1 => "1 finding\n".into(),
            count => format!("{count} findings\n"),
        }
    }
}
