//! Finds what each sync applies, and renders it as its owner would.

mod argo;
mod compare;
mod config;
mod declared;
mod failure;
mod flux;
pub mod fuzzing;
mod helm;
mod inputs;
mod kustomize;
mod listing;
mod locate;
mod marks;
mod pins;
mod read;
mod root;
mod scope;
mod side;
mod survey;
mod tools;
mod unknown;
mod values;
mod work;

use std::path::PathBuf;

use holdfast_core::KubeVersion;

pub use config::Config;
pub use failure::{Cause, Failure};
pub use listing::{Listed, list};
pub use locate::Fix;
pub use marks::{Marks, Recreate};
pub use read::read;
pub use root::{Object, Owner, Prune, Root};
pub use side::Side;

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
