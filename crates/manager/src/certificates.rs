//! Changing certificates so that the API server trusts every replica at every moment.
//!
//! A new authority enters the `caBundle` first and the Secret afterwards. The old one leaves the
//! bundle once every replica has been seen to switch.

use std::time::Duration;

use anyhow::Context;
use holdfast_cluster::{self as cluster, kinds};
use holdfast_pki::{Bundle, Certificate};
use serde_json::{Value, json};
use time::OffsetDateTime;
use tokio::time::Instant;

use super::journal::Action;
use super::keys::{Keys, decoded, entry};
use super::names;
use super::replicas::Replicas;
use super::writer::Writer;

/// How long all replicas must agree. One that is just starting is not yet in any list.
const AGREEMENT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Issuer {
    Holdfast,
    /// Something else keeps the Secret, such as cert-manager.
    External,
}

pub struct Certificates {
    pub namespace: String,
    issuer: Issuer,
    /// Since when every replica presents a certificate of these authorities.
    agreed: Option<(Bundle, Instant)>,
    /// The Secret's data, and the keys that are to replace it. If each failed write were tried again
    /// with a new authority, the registered bundle would grow without end.
    unstored: Option<(Value, Value)>,
}

/// The next step: register `trust`, and only then [`Certificates::commit`] it.
pub struct Proposal {
    pub trust: Bundle,
    /// Whether an earlier authority is still trusted.
    pub changing: bool,
    secret: Option<Value>,
    /// The Secret's new data, if it changes.
    data: Option<Value>,
}

impl Certificates {
    pub fn new(namespace: &str, issuer: Issuer) -> Self {
        Self {
            namespace: namespace.into(),
            issuer,
            agreed: None,
            unstored: None,
        }
    }

    /// `None` until an external issuer has filled the Secret.
    pub async fn propose(
        &mut self,
        writer: &Writer,
        replicas: &Replicas,
        registered: &Bundle,
    ) -> anyhow::Result<Option<Proposal>> {
        let secret = writer
            .api
            .get(&kinds::SECRET, &self.namespace, names::SECRET)
            .await;
        let secret = secret.with_context(|| format!("cannot read the Secret {}", names::SECRET))?;
        let stored = secret.as_ref().unwrap_or(&Value::Null);
        let (current, earlier, data) = match self.issuer {
            Issuer::External => {
                let current = Bundle::from_pem(&entry(stored, "ca.crt"));
                if current.is_empty() {
                    return Ok(None);
                }
                let earlier = registered
                    .iter()
                    .filter(|it| !current.contains(it))
                    .cloned()
                    .collect();
                let earlier = self.still_needed(earlier, &current, replicas).await;
                (current, earlier, None)
            }
            Issuer::Holdfast => {
                if let Some(secret) = &secret {
                    writer.owner.claim(secret).with_context(|| {
                        format!(
                            "cannot keep the Secret {} (pass --external-certs to only read it, or delete it if its issuer is gone)",
                            names::SECRET
                        )
                    })?;
                }
                let unstored = self
                    .unstored
                    .take()
                    .filter(|(before, _)| *before == stored["data"]);
                let mut keys = Keys::renewed(
                    &json!({"data": unstored.as_ref().map_or(&stored["data"], |(_, after)| after)}),
                    &names::host(&self.namespace),
                    OffsetDateTime::now_utc(),
                )?;
                let current = Bundle::from(keys.authority.certificate.clone());
                let reissued = keys.data()["tls.crt"] != stored["data"]["tls.crt"];
                // The Secret may have been deleted or swapped under running replicas. Any other
                // stranger in the registered bundle is drift.
                let known = current.and(&keys.earlier);
                for stranger in registered.iter().filter(|it| !known.contains(it)) {
                    let stranger = Bundle::from(stranger.clone());
                    if reissued || replicas.survey(&stranger).await.trusted > 0 {
                        keys.earlier = keys.earlier.and(&stranger);
                    }
                }
                keys.earlier = self.still_needed(keys.earlier, &current, replicas).await;
                let data = Some(keys.data()).filter(|data| *data != stored["data"]);
                self.unstored = data.clone().map(|data| (stored["data"].clone(), data));
                (current, keys.earlier, data)
            }
        };
        report_expiry(writer, stored);
        Ok(Some(Proposal {
            trust: current.and(&earlier),
            changing: !earlier.is_empty(),
            secret,
            data,
        }))
    }

    /// Writes the Secret, on condition that it is still as it was read.
    pub async fn commit(&mut self, writer: &mut Writer, proposal: &Proposal) -> bool {
        let Some(data) = &proposal.data else {
            return true;
        };
        if proposal.changing {
            writer.pause().await;
        }
        let (api, owner) = (&writer.api, &writer.owner);
        let mut wanted = owner.object(&kinds::SECRET, &self.namespace, names::SECRET);
        // A Secret's type cannot change.
        let type_ = proposal
            .secret
            .as_ref()
            .map_or(json!("kubernetes.io/tls"), |it| it["type"].clone());
        json_patch::merge(&mut wanted, &json!({"type": type_, "data": data}));
        let (action, result) = match &proposal.secret {
            None => (
                Action::Create,
                owner.create_with_namespace(api, &wanted).await,
            ),
            live => (
                Action::Update,
                cluster::ensure(api, owner, &wanted, live.as_ref())
                    .await
                    .map(|it| it.1),
            ),
        };
        match &result {
            Ok(stored) => {
                self.unstored = None;
                report_expiry(writer, stored);
                writer.journal.done(action, stored).await;
            }
            Err(error) => writer.fail(action, &wanted, &error.to_string()).await,
        }
        result.is_ok()
    }

    async fn still_needed(
        &mut self,
        earlier: Bundle,
        current: &Bundle,
        replicas: &Replicas,
    ) -> Bundle {
        if earlier.is_empty() || !replicas.survey(current).await.is_unanimous() {
            self.agreed = None;
            return earlier;
        }
        self.agreed.take_if(|(on, _)| on != current);
        let (_, since) = self
            .agreed
            .get_or_insert_with(|| (current.clone(), Instant::now()));
        if since.elapsed() < AGREEMENT {
            earlier
        } else {
            Bundle::default()
        }
    }
}

/// Every authority in these webhook configurations.
pub fn registered_in<'a>(configurations: impl Iterator<Item = &'a Value>) -> Bundle {
    let webhooks = configurations
        .filter_map(|it| it["webhooks"].as_array())
        .flatten();
    let bundles = webhooks.map(|it| Bundle::from_pem(&decoded(&it["clientConfig"]["caBundle"])));
    bundles.fold(Bundle::default(), |all, one| all.and(&one))
}

fn report_expiry(writer: &Writer, secret: &Value) {
    for (which, name) in [("ca", "ca.crt"), ("serving", "tls.crt")] {
        if let Ok(certificate) = Certificate::from_pem(&entry(secret, name)) {
            writer
                .journal
                .metrics
                .certificate_expiry(which, certificate.expiry().unix_timestamp());
        }
    }
}
