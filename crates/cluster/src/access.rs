//! Finding the cluster.

use std::path::PathBuf;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

/// Unset, each is found as kubectl finds it.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Access {
    pub async fn client(&self) -> anyhow::Result<Client> {
        Client::try_from(self.config().await?).context("cannot use the cluster's credentials")
    }

    pub async fn config(&self) -> anyhow::Result<Config> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        // kube's errors repeat their causes, so only the outermost is kept.
        let brief = |error| anyhow::anyhow!("{error}");
        if let Some(path) = &self.kubeconfig {
            let config = async {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await
            };
            return config
                .await
                .map_err(brief)
                .with_context(|| format!("cannot use the kubeconfig {}", path.display()));
        }
        // A cluster that was asked for by name must never be swapped for the one that the pod runs in.
        let named = self.context.is_some()
            || std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
        match Config::from_kubeconfig(&options).await {
            Ok(config) => Ok(config),
            Err(error) if named => Err(brief(error).context("cannot use the kubeconfig")),
            Err(error) => Config::incluster().map_err(|_| {
                brief(error).context("found no cluster: pass --kubeconfig or set KUBECONFIG")
            }),
        }
    }
}
