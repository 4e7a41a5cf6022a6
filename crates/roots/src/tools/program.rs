//! The programs that are run, and where they are.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use crate::failure::{Cause, Failure, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Kustomize,
    Helm,
    Git,
    Curl,
}

pub struct Installed {
    pub path: PathBuf,
    pub first_args: &'static [&'static str],
    /// Changes when the program does. Asking it for its version would cost as much as a render.
    pub stamp: String,
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize",
            Self::Helm => "helm",
            Self::Git => "git",
            Self::Curl => "curl",
        }
    }

    pub fn find(self) -> Result<&'static Installed> {
        static FOUND: [OnceLock<Option<Installed>>; 4] = [const { OnceLock::new() }; 4];
        let found = FOUND[self as usize].get_or_init(|| match self {
            Self::Kustomize => {
                installed("kustomize", &["build"]).or_else(|| installed("kubectl", &["kustomize"]))
            }
            _ => installed(self.name(), &[]),
        });
        let missing = || Failure::new(Cause::MissingRenderer, self.how_to_get());
        found.as_ref().ok_or_else(missing)
    }

    fn how_to_get(self) -> &'static str {
        match self {
            Self::Kustomize => {
                "neither kustomize nor kubectl is on the PATH; install one \
                 (https://kubectl.docs.kubernetes.io/installation/kustomize/), or pass --render none"
            }
            Self::Helm => {
                "helm is not on the PATH; install it (https://helm.sh/docs/intro/install/), or pass \
                 --render none"
            }
            Self::Git => "git is not on the PATH; install it (https://git-scm.com/downloads)",
            Self::Curl => "curl is not on the PATH; install it (https://curl.se/download.html)",
        }
    }

    /// A template can loop, while a kustomization can only be large.
    pub fn time_limit(self) -> Duration {
        limit_or(if self == Self::Helm { 20 } else { 60 })
    }
}

pub const TIME_LIMIT: &str = "HOLDFAST_RENDER_TIMEOUT";

pub fn limit_or(seconds: u32) -> Duration {
    let given = std::env::var(TIME_LIMIT).ok();
    Duration::from_secs(
        given
            .and_then(|it| it.parse().ok())
            .unwrap_or(seconds)
            .into(),
    )
}

/// A relative entry could name a folder of the pull request.
pub fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path);
    folders.filter(|it| it.is_absolute()).collect()
}

fn installed(name: &str, first_args: &'static [&'static str]) -> Option<Installed> {
    search_path().into_iter().find_map(|folder| {
        let path = folder.join(name);
        let file = path.metadata().ok()?;
        let real = path.canonicalize().ok()?;
        let stamp = format!("{real:?} {} {:?}", file.len(), file.modified().ok());
        (file.is_file() && file.mode() & 0o111 != 0).then_some(Installed {
            path,
            first_args,
            stamp,
        })
    })
}
