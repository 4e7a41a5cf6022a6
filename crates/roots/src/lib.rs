//! Finds what each sync applies, and renders it as its owner would.

mod config;
mod marks;
mod root;

use std::path::PathBuf;

use holdfast_core::{KubeVersion, Problem};
use holdfast_source::{self as source, History, Source};

pub use config::Config;
pub use marks::{Marks, Recreate};
pub use root::{Cause, Failure, Fix, Object, Owner, Prune, Root};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub earlier: Earlier,
    /// In `.gitignore` syntax, from the top of the repository.
    pub exclude: Vec<String>,
    pub render: Render,
    /// Whether remote bases and charts may be downloaded.
    pub fetch: bool,
    pub kube_version: Option<KubeVersion>,
    /// For a chart that nothing gives one.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Earlier {
    #[default]
    None,
    Files(Vec<PathBuf>),
    /// The merge base of HEAD and this ref.
    Git(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Render {
    #[default]
    Auto,
    /// Every file is read as it stands.
    None,
}

#[derive(Default)]
pub struct Sides {
    pub current: Side,
    pub earlier: Side,
}

#[derive(Default)]
pub struct Side {
    pub roots: Vec<Root>,
    /// The files under the given paths that no root consumed.
    pub loose: Vec<Source>,
    /// Such files outside those paths. An object may have moved from or to one.
    pub elsewhere: Vec<Source>,
    /// Unused files in a root's folder. They pair only with each other, and delete nothing.
    pub left_over: Vec<Source>,
    /// What was found and could not be followed.
    pub notes: Vec<Problem>,
}

pub fn read(options: &Options) -> anyhow::Result<Sides> {
    let mut sides = Sides::default();
    if let Earlier::Git(reference) = &options.earlier {
        let history = History::read(reference, &options.paths)?;
        sides.current.loose = history.current;
        sides.current.elsewhere = history.current_elsewhere;
        sides.earlier.loose = history.earlier;
        sides.earlier.elsewhere = history.earlier_elsewhere;
        return Ok(sides);
    }
    if let Earlier::Files(paths) = &options.earlier {
        sides.earlier.loose = source::read_sources(paths);
    }
    sides.current.loose = source::read_sources(&options.paths);
    Ok(sides)
}
