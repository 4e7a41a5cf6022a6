//! Loads the policies that the command line names.

mod cluster;
mod damage;
mod files;
pub mod packs;
mod reload;

use std::path::PathBuf;

use anyhow::{anyhow, bail};
use holdfast_core::Problem;
use holdfast_policy::{Options, PolicySet};
use holdfast_yaml::{Document, Parsed};

pub use cluster::cluster_policies;
pub use files::{each_fact, read_policies};

/// The packs of every command but `check`.
pub const CLUSTER_PACKS: &[&str] = &["openmcp"];

/// Where the rules and facts come from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub policies: Vec<PathBuf>,
    /// `None` leaves the choice to the command.
    pub packs: Option<Vec<String>>,
    pub facts: Vec<PathBuf>,
    /// For facts by name, the namespace to read them from.
    pub fact_namespaces: Vec<(String, String)>,
}

/// For the commands that keep no log.
pub fn print_warnings(set: &PolicySet) {
    for warning in holdfast_policy::lint::load_warnings(set) {
        crate::report::aside(&format!("warning: {warning}"));
    }
}

impl Sources {
    /// The packs' documents, and then the files'.
    pub fn documents(&self, default_packs: &[&str]) -> Parsed {
        let chosen = |name: &&str| match &self.packs {
            Some(packs) => packs.iter().any(|pack| pack == name),
            None => default_packs.contains(name),
        };
        let mut parsed = Parsed::default();
        packs::names()
            .filter(chosen)
            .filter_map(packs::read)
            .for_each(|pack| parsed.append(pack));
        parsed.append(read_policies(&self.policies));
        parsed
    }

    pub fn options(&self) -> Options {
        Options {
            fact_namespaces: self.fact_namespaces.iter().cloned().collect(),
            clock: Some(std::time::SystemTime::now),
            ..Options::default()
        }
    }

    /// `extra` are policies and CRDs from elsewhere. A CRD among them replaces one of its name in the files.
    pub fn load(
        &self,
        default_packs: &[&str],
        extra: Vec<Document>,
    ) -> Result<PolicySet, Vec<Problem>> {
        let mut parsed = self.documents(default_packs);
        parsed.documents.extend(extra);
        compile(parsed, &self.options())
    }

    pub fn refuse_offline_packs(&self) -> anyhow::Result<()> {
        if self.packs.iter().flatten().any(|pack| pack == "kubernetes") {
            bail!(
                "the kubernetes pack is for `check` alone: a cluster enforces those rules itself"
            );
        }
        Ok(())
    }

    /// For the commands that enforce in a cluster.
    pub fn load_for_cluster(&self) -> anyhow::Result<PolicySet> {
        self.refuse_offline_packs()?;
        self.load(CLUSTER_PACKS, Vec::new())
            .map_err(|problems| anyhow!(lines(&problems)))
    }

    pub fn fact_documents(&self) -> Parsed {
        files::read_facts(&self.facts)
    }
}

/// Fails with the problems of the reading too.
pub fn compile(parsed: Parsed, options: &Options) -> Result<PolicySet, Vec<Problem>> {
    let mut problems = parsed.problems;
    match PolicySet::compile(parsed.documents, options) {
        Ok(set) => {
            problems.extend(unknown_facts(&set, options));
            if problems.is_empty() {
                Ok(set)
            } else {
                Err(problems)
            }
        }
        Err(faults) => Err(problems.into_iter().chain(faults).collect()),
    }
}

fn unknown_facts(set: &PolicySet, options: &Options) -> impl Iterator<Item = Problem> {
    let is_declared = |name: &String| {
        set.field_policies()
            .iter()
            .any(|it| it.facts.contains_key(name))
    };
    let unknown = options
        .fact_namespaces
        .keys()
        .filter(move |it| !is_declared(it));
    unknown.map(|name| Problem {
        file: "--fact-namespace".into(),
        line: None,
        message: format!("no policy declares facts called {name:?}"),
    })
}

fn lines(problems: &[Problem]) -> String {
    Vec::from_iter(problems.iter().map(Problem::to_string)).join("\n")
}
