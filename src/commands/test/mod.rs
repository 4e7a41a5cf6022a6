//! `holdfast test`: runs the cases that an author keeps beside a policy.

mod coverage;
mod format;
mod trial;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use holdfast_core::{Object, Problem};
use holdfast_policy::PolicySet;
use holdfast_source::{self as source, is_policy_test};
use holdfast_yaml::Document;
use serde_json::Value;

use super::flags::RuleArgs;
use crate::load::{Sources, packs};
use crate::report::{self, Severity, count};
use coverage::Coverage;
use format::Suite;
use trial::Trial;

const DEFAULT_PACK: &str = "openmcp";

const RULE_KINDS: [&str; 4] = [
    "FieldPolicy",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "CustomResourceDefinition",
];

#[derive(clap::Args)]
pub struct Args {
    /// PolicyTest files, or folders that hold them. Each tests the policies in its own folder
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Also fail if a rule is covered by no case
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    rules: RuleArgs,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failures: Vec<Problem>,
    errors: Vec<Problem>,
    coverage: Coverage,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut tally = Tally::default();
    let sources = Sources::from(args.rules);
    let given = sources.fact_documents();
    tally.errors.extend(given.problems);
    let facts: Vec<Value> = given.documents.into_iter().map(|it| it.value).collect();
    for (folder, tests) in tests_by_folder(&args.paths, &mut tally.errors) {
        match load(&sources, &folder, &mut tally.errors) {
            Ok(set) => {
                crate::load::print_warnings(&set);
                tally.coverage.expect(&set);
                tests.iter().for_each(|test| tally.run(&set, &facts, test));
            }
            Err(problems) => tally.errors.extend(problems),
        }
    }
    tally.errors.sort();
    tally.errors.dedup();
    report::to_stdout(|out| report::to_terminal(out, |out| tally.write(out)))?;
    let lacks_cases = args.strict && tally.coverage.uncovered().next().is_some();
    Ok(if !tally.errors.is_empty() || tally.cases() == 0 {
        ExitCode::from(2)
    } else {
        ExitCode::from(u8::from(!tally.failures.is_empty() || lacks_cases))
    })
}

/// A folder with FieldPolicies and no test is listed too, so that its rules show as uncovered.
fn tests_by_folder(
    paths: &[PathBuf],
    errors: &mut Vec<Problem>,
) -> BTreeMap<PathBuf, Vec<Document>> {
    let mut folders: BTreeMap<PathBuf, Vec<Document>> = BTreeMap::new();
    for source in source::read_sources(paths) {
        errors.extend(source.parsed.problems);
        let folder = source.path.parent().filter(|it| !it.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        for document in source.parsed.documents {
            if is_policy_test(&document.value) {
                folders.entry(folder.into()).or_default().push(document);
            } else if document.value.kind() == "FieldPolicy" {
                folders.entry(folder.into()).or_default();
            }
        }
    }
    folders
}

/// The folder's own policies, with those that the flags name.
fn load(
    rules: &Sources,
    folder: &Path,
    errors: &mut Vec<Problem>,
) -> Result<PolicySet, Vec<Problem>> {
    let key = |it: &Document| (it.value.kind().to_owned(), it.value.name().to_owned());
    let named: HashSet<_> = crate::load::read_policies(&rules.policies)
        .documents
        .iter()
        .map(key)
        .collect();
    let mut own = Vec::new();
    for source in source::read_folder(folder) {
        errors.extend(source.parsed.problems);
        let documents = source.parsed.documents.into_iter();
        own.extend(documents.filter(|it| RULE_KINDS.contains(&it.value.kind())));
    }
    // The pack's own folder, or a fork of it, is tested in the pack's place.
    let pack = packs::read(DEFAULT_PACK).unwrap_or_default().documents;
    let pack: HashSet<_> = pack.iter().map(key).collect();
    let replaces_pack = own.iter().any(|it| pack.contains(&key(it)));
    own.retain(|it| !named.contains(&key(it)));
    rules.load(if replaces_pack { &[] } else { &[DEFAULT_PACK] }, own)
}

impl Tally {
    fn run(&mut self, set: &PolicySet, facts: &[Value], test: &Document) {
        // A key given twice would silently drop an expectation.
        for remark in test
            .remarks
            .iter()
            .filter(|it| it.message.starts_with("duplicate key"))
        {
            self.errors
                .push(test.problem(&remark.field, format!("{}: duplicate key", remark.field)));
        }
        let suite = match Suite::parse(test) {
            Ok(suite) => suite,
            Err(problem) => return self.errors.push(problem),
        };
        for (index, case) in suite.cases.iter().enumerate() {
            let trial = Trial::run(set, facts, &suite, case);
            match trial.failure(set, case) {
                Some(cause) => {
                    let message = format!("{}: {cause}", case.name);
                    self.failures
                        .push(test.problem(&format::path_of_case(index), message));
                }
                None => {
                    self.passed += 1;
                    self.coverage.record(set, &trial);
                }
            }
        }
    }

    fn cases(&self) -> usize {
        self.passed + self.failures.len()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for problem in self.coverage.uncovered() {
            report::write_problem(Severity::Warning, problem, out)?;
        }
        for problem in self.failures.iter().chain(&self.errors) {
            report::write_problem(Severity::Error, problem, out)?;
        }
        if self.cases() == 0 {
            return writeln!(
                out,
                "No case was run; cases are documents of kind PolicyTest"
            );
        }
        let (passed, failed, rules) = (self.passed, self.failures.len(), self.coverage.rules());
        let covered = rules - self.coverage.uncovered().count();
        write!(
            out,
            "{}: {passed} passed, {failed} failed",
            count(self.cases(), "case")
        )?;
        write!(out, "; {covered} of {} covered", count(rules, "rule"))?;
        if !self.errors.is_empty() {
            write!(out, "; {}", count(self.errors.len(), "error"))?;
        }
        writeln!(out)
    }
}
