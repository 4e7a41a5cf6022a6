//! What a run is asked to do.

use std::path::PathBuf;

use holdfast_cluster::Access;
use holdfast_core::{ApplyMode, KubeVersion, Problem, User};
use holdfast_roots::{Config, Render};

use crate::load::{Sources, packs};

#[derive(Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub earlier: Earlier,
    /// Whether earlier objects that are gone are DELETEs, whatever their root says.
    pub prune: bool,
    /// For objects that name none.
    pub namespace: Option<String>,
    /// Empty for the object itself.
    pub subresource: String,
    pub user: User,
    pub rules: Sources,
    /// Files and folders of which only the CRDs count.
    pub crds: Vec<PathBuf>,
    /// In `.gitignore` syntax.
    pub exclude: Vec<String>,
    pub render: Render,
    pub fetch: bool,
    /// `None` is the newest, with warnings about the others.
    pub kube_version: Option<KubeVersion>,
    /// `None` leaves it to each root.
    pub apply: Option<ApplyMode>,
}

/// Where the objects' earlier versions come from.
#[derive(Default)]
pub enum Earlier {
    /// Every object is new.
    #[default]
    Nothing,
    Files(Vec<PathBuf>),
    /// The merge base of HEAD and this ref.
    Git(String),
    Cluster(Access),
}

impl Options {
    /// A flag replaces its default in `holdfast.yaml`, but `--crds` and `--exclude` add to theirs.
    pub fn with_defaults(mut self) -> Result<Self, Problem> {
        let config = Config::find(&self.paths)?;
        let mut named = config.packs.iter().flatten();
        if let Some(unknown) =
            named.find(|name| *name != "none" && !packs::names().any(|it| it == *name))
        {
            let known = Vec::from_iter(packs::names()).join(", ");
            return Err(Problem {
                file: "holdfast.yaml".into(),
                line: None,
                message: format!("packs: there is no pack {unknown:?}; the packs are {known}"),
            });
        }
        let Sources {
            policies,
            facts,
            packs,
            ..
        } = &mut self.rules;
        for (flag, default) in [(policies, config.policies), (facts, config.facts)] {
            if flag.is_empty() {
                *flag = default;
            }
        }
        *packs = packs.take().or(config.packs);
        self.kube_version = self.kube_version.or(config.kube_version);
        self.crds.splice(..0, config.crds);
        self.exclude.splice(..0, config.exclude);
        Ok(self)
    }

    /// Whether the verdict is on a change alone, and not on what the base has too.
    pub(super) fn has_base(&self) -> bool {
        matches!(self.earlier, Earlier::Git(_))
    }
}
