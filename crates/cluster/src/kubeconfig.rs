//! From kubeconfig files to a client's settings. No error here quotes a file, which holds credentials.
//!
//! kube's own loader gives up on a `NO_PROXY` that kubectl takes, and lets it override `proxy-url`.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use http::Uri;
use kube::Config;
use kube::config::{ExecAuthCluster, Kubeconfig, KubeconfigError};

use super::proxy;

/// Of several files, the first to set a value wins.
pub fn load(files: &[PathBuf], context: Option<&str>) -> anyhow::Result<Config> {
    let cannot_use = |files: &[PathBuf]| {
        let names: Vec<_> = files
            .iter()
            .map(|it| format!(" {}", it.display()))
            .collect();
        format!("cannot use the kubeconfig{}", names.join(","))
    };
    let mut merged = Kubeconfig::default();
    for file in files {
        let next = read(file).and_then(|it| Ok(merged.merge(it)?));
        merged = next.with_context(|| cannot_use(std::slice::from_ref(file)))?;
    }
    settings(merged, context).with_context(|| cannot_use(files))
}

fn read(file: &Path) -> anyhow::Result<Kubeconfig> {
    Kubeconfig::read_from(file).map_err(|error| match error {
        KubeconfigError::Parse(error) => match error.location() {
            Some(place) => anyhow!(
                "it is malformed at line {}, column {}",
                place.line(),
                place.column()
            ),
            None => anyhow!("it is malformed"),
        },
        KubeconfigError::ReadConfig(error, _) => error.into(),
        other => anyhow!("{other}"),
    })
}

fn settings(file: Kubeconfig, context: Option<&str>) -> anyhow::Result<Config> {
    let name = context
        .or(file.current_context.as_deref())
        .context("it has no current context; pass --context")?;
    let context = file
        .contexts
        .into_iter()
        .find(|it| it.name == name)
        .and_then(|it| it.context);
    let context = context.with_context(|| format!("it has no context {name:?}"))?;
    let cluster = file
        .clusters
        .into_iter()
        .find(|it| it.name == context.cluster)
        .and_then(|it| it.cluster);
    let cluster = cluster.with_context(|| format!("it has no cluster {:?}", context.cluster))?;
    let user = file
        .auth_infos
        .into_iter()
        .find(|it| Some(&it.name) == context.user.as_ref());

    let server = url(cluster.server.as_deref().unwrap_or_default(), "https")
        .context("its `server` is no URL")?;
    ensure!(
        matches!(server.scheme_str(), Some("http" | "https")),
        "the scheme of its `server` must be https or http"
    );
    let mut config = Config::new(server);
    config.proxy_url = proxy::choose(cluster.proxy_url.as_deref(), &config.cluster_url, |name| {
        std::env::var(name).ok()
    })?;
    let described = ExecAuthCluster::try_from(&cluster).map_err(|error| anyhow!("{error}"))?;
    if let Some(bundle) = &described.certificate_authority_data {
        let blocks = pem::parse_many(bundle)
            .ok()
            .context("its certificate authority is not in PEM form")?;
        let certificates = blocks.into_iter().filter(|it| it.tag() == "CERTIFICATE");
        config.root_cert = Some(certificates.map(pem::Pem::into_contents).collect());
    }
    // Like kubectl, it sends no credentials in the clear.
    if config.cluster_url.scheme_str() == Some("https") {
        config.auth_info = user.and_then(|it| it.auth_info).unwrap_or_default();
    }
    if let Some(plugin) = config
        .auth_info
        .exec
        .as_mut()
        .filter(|it| it.provide_cluster_info)
    {
        plugin.cluster = Some(described);
    }
    if let Some(namespace) = context.namespace.filter(|it| !it.is_empty()) {
        config.default_namespace = namespace;
    }
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
    config.disable_compression = cluster.disable_compression.unwrap_or_default();
    config.tls_server_name = cluster.tls_server_name;
    Ok(config)
}

/// A bare `host:port` gets the scheme.
pub fn url(text: &str, scheme: &str) -> Option<Uri> {
    let url = match text.contains("://") {
        true => text.parse::<Uri>(),
        false => format!("{scheme}://{text}").parse(),
    };
    url.ok()
        .filter(|it| it.host().is_some_and(|host| !host.is_empty()))
}
