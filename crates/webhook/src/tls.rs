//! The webhook's certificate, and the one that it demands of clients.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use arc_swap::ArcSwap;
use holdfast_pki as pki;
use holdfast_telemetry::Metrics;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection};
use tokio_rustls::TlsAcceptor;
use x509_parser::extensions::GeneralName;
use x509_parser::parse_x509_certificate;

const POLL: Duration = Duration::from_millis(500);

pub enum Identity {
    /// Read again whenever they change.
    Files {
        cert: PathBuf,
        key: PathBuf,
    },
    Pem {
        cert: String,
        key: String,
    },
}

/// Which clients are admitted. Without a CA, all are.
#[derive(Clone, Debug, Default)]
pub struct ClientAuth {
    pub client_ca: Option<PathBuf>,
    pub client_name: Vec<String>,
}

pub struct Tls {
    identity: Identity,
    clients: ClientAuth,
    config: ArcSwap<ServerConfig>,
    first: Pems,
}

#[derive(Clone, PartialEq)]
struct Pems {
    cert: Vec<u8>,
    key: Vec<u8>,
    client_ca: Option<Vec<u8>>,
}

impl Tls {
    pub fn load(
        identity: Identity,
        clients: ClientAuth,
        metrics: &Metrics,
    ) -> anyhow::Result<Self> {
        let first = Pems::read(&identity, &clients)?;
        Ok(Self {
            config: ArcSwap::from_pointee(first.config(metrics)?),
            identity,
            clients,
            first,
        })
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.config.load_full().into()
    }

    /// Runs until it is dropped. A pair that doesn't match, as between two writes, keeps the last good one.
    pub async fn follow(&self, metrics: &Metrics) {
        let mut tried = Ok(self.first.clone());
        loop {
            tokio::time::sleep(POLL).await;
            let read =
                Pems::read(&self.identity, &self.clients).map_err(|error| format!("{error:#}"));
            if read == tried {
                continue;
            }
            match read
                .clone()
                .and_then(|pems| pems.config(metrics).map_err(|error| format!("{error:#}")))
            {
                Ok(config) => {
                    self.config.store(Arc::new(config));
                    tracing::info!("certificate reloaded");
                }
                Err(error) => tracing::warn!(
                    error,
                    "cannot reload the certificate; the last good one stays in use"
                ),
            }
            tried = read;
        }
    }

    /// The handshake has checked the signature; this checks whose certificate it is.
    pub fn admits(&self, connection: &ServerConnection) -> bool {
        let allowed = &self.clients.client_name;
        let named = || {
            let (_, certificate) =
                parse_x509_certificate(connection.peer_certificates()?.first()?).ok()?;
            let common = certificate
                .subject()
                .iter_common_name()
                .filter_map(|name| name.as_str().ok());
            let alternative = certificate.subject_alternative_name().ok()?;
            let dns = alternative
                .iter()
                .flat_map(|it| &it.value.general_names)
                .filter_map(|name| match name {
                    GeneralName::DNSName(name) => Some(*name),
                    _ => None,
                });
            Some(
                common
                    .chain(dns)
                    .any(|name| allowed.iter().any(|it| it == name)),
            )
        };
        allowed.is_empty() || named() == Some(true)
    }
}

impl Pems {
    fn read(identity: &Identity, clients: &ClientAuth) -> anyhow::Result<Self> {
        let read =
            |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let (cert, key) = match identity {
            Identity::Files { cert, key } => (read(cert)?, read(key)?),
            Identity::Pem { cert, key } => (cert.clone().into(), key.clone().into()),
        };
        Ok(Self {
            cert,
            key,
            client_ca: clients.client_ca.as_deref().map(read).transpose()?,
        })
    }

    fn config(&self, metrics: &Metrics) -> anyhow::Result<ServerConfig> {
        let chain = certificates(&self.cert).context("--tls-cert")?;
        let leaf = chain
            .first()
            .and_then(|leaf| parse_x509_certificate(leaf).ok());
        let expiry = leaf
            .context("--tls-cert is no X.509 certificate")?
            .1
            .validity()
            .not_after
            .timestamp();
        // Without the parser's error, which may quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .ok()
            .context("--tls-key holds no private key in PEM form")?;
        let builder = ServerConfig::builder_with_provider(pki::provider())
            .with_safe_default_protocol_versions()?;
        let builder = match &self.client_ca {
            None => builder.with_no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                certificates(pem)
                    .context("--client-ca")?
                    .into_iter()
                    .try_for_each(|root| roots.add(root))
                    .context("--client-ca")?;
                let verifier =
                    WebPkiClientVerifier::builder_with_provider(roots.into(), pki::provider());
                builder.with_client_cert_verifier(verifier.build()?)
            }
        };
        let mut config = builder
            .with_single_cert(chain, key)
            .context("--tls-key does not fit --tls-cert")?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        metrics.certificate_expiry("serving", expiry);
        Ok(config)
    }
}

fn certificates(pem: &[u8]) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => bail!("the file holds no certificate in PEM form"),
    }
}
