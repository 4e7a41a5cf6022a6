//! The replicas of `serve`, and which certificate and policies each of them has.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use holdfast_cluster::{Api, Error, Kind, kinds};
use holdfast_core::Loose;
use holdfast_pki::{self as pki, Bundle};
use holdfast_policy::stored::InForce;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;

use super::names;
use super::plan::Address;

const ENDPOINT_SLICE: Kind = Kind::new("discovery.k8s.io/v1", "EndpointSlice");
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(2);
/// An external name may be a load balancer, which shows one replica at a time.
const EXTERNAL_SAMPLES: usize = 4;

struct Replica {
    socket: SocketAddr,
    /// Known to be in service, so that its silence cannot be taken for its absence.
    ready: bool,
}

pub struct Replicas {
    address: Address,
    /// The name in their certificate.
    host: String,
    replicas: Vec<Replica>,
    external: bool,
}

/// How many replicas present a certificate that a bundle vouches for.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Survey {
    pub trusted: usize,
    pub untrusted: usize,
    /// In service, but out of the manager's reach.
    pub unknown: usize,
}

pub struct Answers {
    pub given: Vec<InForce>,
    /// Why they are not all.
    pub missing: Option<String>,
}

impl Survey {
    pub fn is_unanimous(&self) -> bool {
        self.trusted > 0 && self.untrusted == 0 && self.unknown == 0
    }
}

impl Replicas {
    /// Resolves the Service as the API server does.
    pub async fn find(api: &Api, namespace: &str) -> Result<Self, Error> {
        let service = api
            .get(&kinds::SERVICE, namespace, names::SERVICE)
            .await?
            .unwrap_or_default();
        let port = port_in(&service["spec"]["ports"]).unwrap_or(names::SERVICE_PORT);
        let external = service["spec"]["type"] == "ExternalName";
        let replicas = if external {
            let host = service["spec"]["externalName"].as_str().unwrap_or_default();
            let sockets = lookup_host((host, port)).await.into_iter().flatten();
            sockets
                .flat_map(|socket| [socket; EXTERNAL_SAMPLES])
                .map(|socket| Replica {
                    socket,
                    ready: false,
                })
                .collect()
        } else {
            let selector = format!("kubernetes.io/service-name={}", names::SERVICE);
            api.labelled(&ENDPOINT_SLICE, namespace, &selector)
                .await?
                .iter()
                .flat_map(replicas_in)
                .collect()
        };
        Ok(Self {
            address: Address::Service {
                namespace: namespace.into(),
                port,
            },
            host: names::host(namespace),
            replicas,
            external,
        })
    }

    /// The one in this process.
    pub fn local(socket: SocketAddr) -> Self {
        Self {
            address: Address::Socket(socket),
            host: socket.ip().to_string(),
            replicas: vec![Replica {
                socket,
                ready: true,
            }],
            external: false,
        }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Asks those in service by which of the cluster's policies they judge.
    pub async fn ask(&self, trust: &Bundle) -> Answers {
        let asked = || self.replicas.iter().filter(|it| it.ready || self.external);
        let results =
            futures::future::join_all(asked().map(|it| in_force(it.socket, &self.host, trust)))
                .await;
        let (mut given, mut missing) = (Vec::new(), None);
        for (replica, result) in asked().zip(results) {
            match result {
                Ok(answer) => given.push(answer),
                Err(error) if replica.ready => {
                    missing = Some(format!(
                        "the replica at {} does not say what it enforces: {error}",
                        replica.socket
                    ))
                }
                Err(_) => {}
            }
        }
        let missing = missing.or_else(|| {
            given
                .is_empty()
                .then(|| "no replica of the webhook answers".into())
        });
        Answers { given, missing }
    }

    /// Whether it is worth asking the API server to call them.
    pub async fn seem_up(&self, trust: &Bundle) -> bool {
        match self.external {
            true => self.survey(trust).await.trusted > 0,
            false => self.replicas.iter().any(|it| it.ready),
        }
    }

    pub async fn survey(&self, trust: &Bundle) -> Survey {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trust.iter().map(|it| it.der().clone()));
        let builder = ClientConfig::builder_with_provider(pki::provider());
        let Ok(builder) = builder.with_safe_default_protocol_versions() else {
            return Survey::default();
        };
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        // A resumed session would show no certificate.
        config.resumption = rustls::client::Resumption::disabled();
        let connector = TlsConnector::from(Arc::new(config));
        let handshakes = self
            .replicas
            .iter()
            .map(|it| handshake(&connector, &self.host, it.socket));
        let mut survey = Survey::default();
        for (replica, result) in self
            .replicas
            .iter()
            .zip(futures::future::join_all(handshakes).await)
        {
            match result {
                Ok(()) => survey.trusted += 1,
                Err(error) if is_distrust(&error) => survey.untrusted += 1,
                Err(_) => survey.unknown += usize::from(replica.ready),
            }
        }
        survey
    }
}

async fn in_force(socket: SocketAddr, host: &str, trust: &Bundle) -> anyhow::Result<InForce> {
    let mut config = kube::Config::new(format!("https://{socket}").parse()?);
    config.root_cert = Some(trust.iter().map(|it| it.der().to_vec()).collect());
    config.tls_server_name = Some(host.into());
    config.default_retry = false;
    let (client, request) = (
        kube::Client::try_from(config)?,
        http::Request::get("/policies").body(Vec::new())?,
    );
    let answer = tokio::time::timeout(HANDSHAKE_TIMEOUT, client.request(request)).await?;
    answer.map_err(|error| anyhow::anyhow!("{}", anyhow::Error::new(error).root_cause()))
}

async fn handshake(connector: &TlsConnector, host: &str, socket: SocketAddr) -> io::Result<()> {
    let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
    let connect = async {
        connector
            .connect(name, TcpStream::connect(socket).await?)
            .await
    };
    tokio::time::timeout(HANDSHAKE_TIMEOUT, connect)
        .await?
        .map(drop)
}

fn is_distrust(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|it| it.downcast_ref());
    matches!(cause, Some(rustls::Error::InvalidCertificate(_)))
}

fn port_in(ports: &Value) -> Option<u16> {
    let ports = ports.as_array()?;
    let port = ports
        .iter()
        .find(|it| it["name"] == names::PORT_NAME)
        .or(ports.first())?;
    port["port"].as_u64()?.try_into().ok()
}

fn replicas_in(slice: &Value) -> impl Iterator<Item = Replica> {
    let port = port_in(&slice["ports"]);
    slice["endpoints"]
        .items()
        .iter()
        .filter_map(move |endpoint| {
            Some(Replica {
                socket: SocketAddr::new(endpoint["addresses"][0].as_str()?.parse().ok()?, port?),
                ready: endpoint["conditions"]["ready"] != false,
            })
        })
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::PrivateKeyDer;
    use rustls::pki_types::pem::PemObject;
    use serde_json::json;

    use super::*;
    use holdfast_pki::Authority;

    /// An EndpointSlice for a server on loopback with a certificate of this authority.
    async fn slice_serving(authority: &Authority) -> Value {
        let serving = authority
            .issue(&names::host("ns"), time::OffsetDateTime::now_utc())
            .unwrap();
        let key = PrivateKeyDer::from_pem_slice(serving.key_pem.as_bytes()).unwrap();
        let config = rustls::ServerConfig::builder_with_provider(pki::provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let config = config
            .with_single_cert(vec![serving.certificate.der().clone()], key)
            .unwrap();
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                acceptor.accept(stream).await.ok();
            }
        });
        slice(port, true)
    }

    fn slice(port: u16, ready: bool) -> Value {
        json!({"ports": [{"name": "other", "port": 0}, {"name": "https", "port": port}],
               "endpoints": [{"addresses": ["127.0.0.1"], "conditions": {"ready": ready}}]})
    }

    #[tokio::test]
    async fn every_replica_in_service_must_have_switched() {
        let [old, new] =
            [(); 2].map(|()| Authority::generate(time::OffsetDateTime::now_utc()).unwrap());
        let (behind, switched) = (slice_serving(&old).await, slice_serving(&new).await);
        let closed = tokio::net::TcpSocket::new_v4().unwrap();
        closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let [silent, starting] =
            [true, false].map(|ready| slice(closed.local_addr().unwrap().port(), ready));
        let trust = Bundle::from(new.certificate);
        for (slices, unanimous, up) in [
            (vec![&switched, &starting], true, true),
            (vec![&switched, &behind], false, true),
            (vec![&switched, &silent], false, true),
            (vec![&starting], false, false),
        ] {
            let replicas = slices.iter().flat_map(|it| replicas_in(it)).collect();
            let replicas = Replicas {
                address: Address::Service {
                    namespace: "ns".into(),
                    port: 0,
                },
                host: names::host("ns"),
                replicas,
                external: false,
            };
            assert_eq!(
                replicas.survey(&trust).await.is_unanimous(),
                unanimous,
                "{slices:?}"
            );
            assert_eq!(replicas.seem_up(&trust).await, up, "{slices:?}");
        }
    }
}
