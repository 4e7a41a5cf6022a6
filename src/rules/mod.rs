//! Loads the policies that the command line names.

mod reload;

use std::path::PathBuf;

use anyhow::{anyhow, bail};
pub use reload::Loaded;

use crate::manifest::{Document, Parsed};
use crate::object::Problem;
use crate::policy::{Options, PolicySet, packs};
use crate::source;

/// The packs of every command but `check`.
pub const CLUSTER_PACKS: &[&str] = &["openmcp"];

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleArgs {
    /// A file or folder of FieldPolicies, ValidatingAdmissionPolicies, bindings and CRDs; repeatable
    #[arg(long, value_name = "PATH")]
    pub policies: Vec<PathBuf>,

    /// Built-in packs (openmcp, aws, kubernetes) or `none` [default: all for check, else openmcp]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pack_name)]
    pub packs: Option<Vec<String>>,

    /// A file or folder of objects taken to exist; repeatable. With a cluster, facts come from it
    #[arg(long, value_name = "PATH")]
    pub facts: Vec<PathBuf>,

    /// Read the facts that a policy calls NAME from this namespace, as in scheduler=platform; repeatable
    #[arg(long, value_name = "NAME=NAMESPACE", value_parser = fact_namespace)]
    pub fact_namespace: Vec<(String, String)>,
}

fn pack_name(name: &str) -> Result<String, String> {
    let name = name.trim();
    if name == "none" || packs::names().any(|pack| pack == name) {
        return Ok(name.into());
    }
    Err(format!(
        "the packs are {}, or none",
        packs::names().collect::<Vec<_>>().join(", ")
    ))
}

fn fact_namespace(text: &str) -> Result<(String, String), &'static str> {
    let pair = text
        .split_once('=')
        .filter(|(name, namespace)| !name.is_empty() && !namespace.is_empty());
    pair.map(|(name, namespace)| (name.into(), namespace.into()))
        .ok_or("expected NAME=NAMESPACE")
}

impl RuleArgs {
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
            fact_namespaces: self.fact_namespace.iter().cloned().collect(),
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
        self.fact_namespace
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
