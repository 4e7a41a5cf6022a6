//! The least that a webhook on hyper and rustls can cost: it reads the body and answers a constant.
//!
//! It takes the arguments that `compare.py` gives `holdfast serve`.

use std::sync::Arc;

use anyhow::Context;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

fn flag(name: &str) -> anyhow::Result<String> {
    std::env::args()
        .skip_while(|argument| argument != name)
        .nth(1)
        .with_context(|| format!("{name} is missing"))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let chain = vec![CertificateDer::from_pem_file(flag("--tls-cert")?)?];
    let key = PrivateKeyDer::from_pem_file(flag("--tls-key")?)?;
    #[expect(deprecated, reason = "holdfast itself runs on ring")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let service = hyper::service::service_fn(async |request: hyper::Request<Incoming>| {
        let read = request.into_body().collect().await;
        read.map(|_| hyper::Response::new(String::from("{}")))
    });
    let listener = tokio::net::TcpListener::bind(flag("--listen")?).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let handshake = acceptor.accept(stream);
        tokio::spawn(async move {
            auto::Builder::new(TokioExecutor::new())
                .serve_connection(TokioIo::new(handshake.await?), service)
                .await
        });
    }
}
