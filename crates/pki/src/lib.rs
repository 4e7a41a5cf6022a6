//! Certificates for the webhook: an authority of holdfast's own, and what it signs. No I/O.

mod authority;
mod bundle;
mod certificate;

use std::sync::Arc;

pub use authority::{Authority, Serving};
pub use bundle::Bundle;
pub use certificate::Certificate;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the certificate: {0}")]
    Certificate(String),
    #[error("cannot read the private key: {0}")]
    Key(rcgen::Error),
    #[error("the private key does not belong to the certificate")]
    Mismatch,
    #[error("the certificate is not a certificate authority's")]
    NoAuthority,
    #[error("cannot sign a certificate: {0}")]
    Sign(#[from] rcgen::Error),
}

/// The cryptography behind every TLS connection.
#[expect(
    deprecated,
    reason = "rustls marks ring for lacking post-quantum key exchange, but kube and rcgen here are built on it"
)]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
