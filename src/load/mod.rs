//! Loads the policies that the command line names.

pub mod packs;
mod reload;

use std::path::PathBuf;

use anyhow::{anyhow, bail};
use holdfast_core::Problem;
use holdfast_policy::{Options, PolicySet};
use holdfast_source as source;
use holdfast_yaml::{Document, Parsed};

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
        anstream::eprintln!("warning: {}", crate::report::one_line(&warning.to_string()));
    }
}

impl Sources {
    /// `extra` are policies and CRDs from elsewhere. A CRD among them replaces one of its name in the files.
    pub fn load(
        &self,
        default_packs: &[&str],
        extra: Vec<Document>,
    ) -> Result<PolicySet, Vec<Problem>> {
        let chosen = |name: &&str| match &self.packs {
            Some(packs) => packs.iter().any(|pack| pack == name),
            None => default_packs.contains(name),
        };
        let mut parsed = Parsed::default();
        packs::names()
            .filter(chosen)
            .filter_map(packs::read)
            .for_each(|pack| parsed.append(pack));
        parsed.append(source::read_rules(&self.policies));
        parsed.documents.extend(extra);

        let options = Options {
            fact_namespaces: self.fact_namespaces.iter().cloned().collect(),
            clock: Some(std::time::SystemTime::now),
            ..Options::default()
        };
        let mut problems = parsed.problems;
        match PolicySet::compile(parsed.documents, &options) {
            Ok(set) => {
                problems.extend(self.unknown_facts(&set));
                if problems.is_empty() {
                    Ok(set)
                } else {
                    Err(problems)
                }
            }
            Err(faults) => Err(problems.into_iter().chain(faults).collect()),
        }
    }

    fn unknown_facts(&self, set: &PolicySet) -> impl Iterator<Item = Problem> {
        let declared = |name: &String| {
            set.field_policies()
                .iter()
                .any(|policy| policy.facts.contains_key(name))
        };
        self.fact_namespaces
            .iter()
            .filter(move |(name, _)| !declared(name))
            .map(|(name, _)| Problem {
                file: "--fact-namespace".into(),
                line: None,
                message: format!("no policy declares facts called {name:?}"),
            })
    }

    /// For the commands that enforce in a cluster.
    pub fn load_for_cluster(&self) -> anyhow::Result<PolicySet> {
        if self.packs.iter().flatten().any(|pack| pack == "kubernetes") {
            bail!(
                "the kubernetes pack is for `check` alone: a cluster enforces those rules itself"
            );
        }
        self.load(CLUSTER_PACKS, Vec::new()).map_err(|problems| {
            anyhow!(
                problems
                    .iter()
                    .map(Problem::to_string)
                    .collect::<Vec<_>>()
                    .join("\n")
            )
        })
    }

    pub fn fact_documents(&self) -> Parsed {
        source::read_rules(&self.facts)
    }
}
