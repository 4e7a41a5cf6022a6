//! Finding the cluster.

use std::path::PathBuf;

use anyhow::Context;
use kube::{Client, Config};

use super::{Error, kubeconfig};

/// Unset, each is found as kubectl finds it.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Access {
    /// Must be called within a runtime.
    pub fn client(&self) -> anyhow::Result<Client> {
        Client::try_from(self.config()?).map_err(|error| match Error::from(error) {
            Error::Unreachable(cause) => Error::Credentials(cause).into(),
            error => error.into(),
        })
    }

    pub fn config(&self) -> anyhow::Result<Config> {
        let mut config = match self.files() {
            // A cluster that was asked for by name must never be swapped for the one that the pod runs in.
            files if files.is_empty() && self.context.is_none() => Config::incluster()
                .ok()
                .context("found no cluster: pass --kubeconfig or set KUBECONFIG")?,
            files => kubeconfig::load(&files, self.context.as_deref())?,
        };
        // kube would try a dead aggregated API again and again.
        config.default_retry = false;
        Ok(config)
    }

    fn files(&self) -> Vec<PathBuf> {
        if let Some(path) = &self.kubeconfig {
            return vec![path.clone()];
        }
        let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
        let listed: Vec<_> = std::env::split_paths(&listed)
            .filter(|it| !it.as_os_str().is_empty())
            .collect();
        let exists = |path: &PathBuf| path.try_exists().unwrap_or(true);
        if listed.is_empty() {
            let default = std::env::home_dir().map(|home| home.join(".kube/config"));
            default.into_iter().filter(|it| it.is_file()).collect()
        } else if listed.iter().any(exists) {
            listed.into_iter().filter(exists).collect()
        } else {
            listed
        }
    }
}
