//! Keeping the two webhook configurations, which are first registered only once they would be answered.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use holdfast_cluster::{holds, kinds};
use holdfast_core::Object;
use holdfast_pki::Bundle;
use serde_json::Value;
use tokio::time::Instant;

use super::certificates::{Certificates, registered_in};
use super::handover::judges_everything;
use super::names;
use super::plan::{Address, Plan};
use super::probe::Canary;
use super::replicas::{Answers, Replicas};
use super::writer::Writer;

/// A probe makes writes, so one that fails is not repeated at once.
const PROBE_PAUSE: Duration = Duration::from_secs(10);

/// What answers the webhooks.
pub enum Backend {
    Installed(Box<Installed>),
    /// A server in this process, which is already answering.
    Local {
        socket: SocketAddr,
        trust: Bundle,
    },
}

pub struct Installed {
    certificates: Certificates,
    failed_probe: Option<(Instant, String)>,
}

#[derive(Default)]
pub struct Progress {
    /// The configurations that the cluster should hold and does. `None` if it does not yet.
    pub in_place: Option<Vec<Value>>,
    /// What a later pass must look at again, although no watch may tell of it.
    pub waiting: Option<String>,
    /// Why they are not in place, unless only time is missing.
    pub fault: Option<String>,
    /// What answers them, once they are.
    pub replicas: Option<(Replicas, Bundle)>,
}

impl Progress {
    pub async fn ask_replicas(&self) -> Option<Answers> {
        let (replicas, trust) = self.replicas.as_ref()?;
        Some(replicas.ask(trust).await)
    }
}

/// The configurations are not as they should be, and why, unless only time is missing.
struct Unsynced(Option<String>);

impl From<Unsynced> for Progress {
    fn from(Unsynced(fault): Unsynced) -> Self {
        Self {
            fault,
            ..Self::default()
        }
    }
}

impl Backend {
    pub fn installed(certificates: Certificates) -> Self {
        Self::Installed(Box::new(Installed {
            certificates,
            failed_probe: None,
        }))
    }

    pub async fn sync(&mut self, writer: &mut Writer, plan: &Plan<'_>) -> anyhow::Result<Progress> {
        let mut registered = Vec::new();
        for kind in [kinds::VALIDATING, kinds::MUTATING] {
            let live = writer
                .api
                .get(&kind, "", names::webhooks(&writer.owner))
                .await;
            let live = live.with_context(|| format!("cannot read the {}", kind.name))?;
            registered.extend(live.filter(|it| writer.owner.claim(it).is_ok()));
        }
        match self {
            Self::Installed(installed) => installed.sync(writer, plan, &registered).await,
            Self::Local { socket, trust } => {
                let wanted = plan.webhooks(&Address::Socket(*socket), trust);
                let updated = update(writer, &wanted, &registered).await;
                if let Err(unsynced) = updated.and(create(writer, &wanted, &registered).await) {
                    return Ok(unsynced.into());
                }
                Ok(Progress {
                    in_place: Some(wanted),
                    replicas: Some((Replicas::local(*socket), trust.clone())),
                    ..Progress::default()
                })
            }
        }
    }
}

impl Installed {
    async fn sync(
        &mut self,
        writer: &mut Writer,
        plan: &Plan<'_>,
        registered: &[Value],
    ) -> anyhow::Result<Progress> {
        let waiting = |reason: String| {
            Ok(Progress {
                waiting: Some(reason.clone()),
                fault: Some(reason),
                ..Progress::default()
            })
        };
        let replicas = Replicas::find(&writer.api, &self.certificates.namespace).await;
        let replicas = replicas.context("cannot look up the Service")?;
        let trusted = registered_in(registered.iter());
        let Some(proposal) = self
            .certificates
            .propose(writer, &replicas, &trusted)
            .await?
        else {
            return waiting(format!(
                "no webhook is synced until the Secret {} has a ca.crt",
                names::SECRET
            ));
        };
        let wanted = plan.webhooks(replicas.address(), &proposal.trust);
        if let Err(unsynced) = update(writer, &wanted, registered).await {
            return Ok(unsynced.into());
        }
        if !self.certificates.commit(writer, &proposal).await {
            return Ok(Progress::default());
        }
        if wanted
            .iter()
            .any(|it| counterpart(it, registered).is_none())
            && let Err(reason) = self.answers(writer, &replicas, &proposal.trust).await
        {
            return waiting(format!(
                "no webhook is registered until it answers: {reason}"
            ));
        }
        if let Err(unsynced) = create(writer, &wanted, registered).await {
            return Ok(unsynced.into());
        }
        let changing = "the earlier CA stays trusted until every replica has switched";
        Ok(Progress {
            in_place: Some(wanted),
            waiting: proposal.changing.then(|| changing.into()),
            fault: None,
            replicas: Some((replicas, proposal.trust)),
        })
    }

    /// Ready pods are not enough: a firewall often stands between the API server and them.
    async fn answers(
        &mut self,
        writer: &Writer,
        replicas: &Replicas,
        trust: &Bundle,
    ) -> Result<(), String> {
        if !replicas.seem_up(trust).await {
            return Err(format!(
                "no replica is ready behind the Service {}",
                names::SERVICE
            ));
        }
        if let Some((when, reason)) = &self.failed_probe
            && when.elapsed() < PROBE_PAUSE
        {
            return Err(reason.clone());
        }
        // A mutating webhook is called first, so no VAP can refuse the probe before it.
        let canary = Canary::webhook(&writer.owner, &kinds::MUTATING, replicas.address(), trust);
        let result = canary
            .confirm(&writer.api)
            .await
            .map_err(|error| error.to_string());
        self.failed_probe = result.clone().err().map(|reason| (Instant::now(), reason));
        result
    }
}

async fn update(
    writer: &mut Writer,
    wanted: &[Value],
    registered: &[Value],
) -> Result<(), Unsynced> {
    let pairs = wanted
        .iter()
        .map(|wanted| (wanted, counterpart(wanted, registered)));
    let stale: Vec<_> = pairs
        .filter(|(wanted, live)| live.is_some_and(|live| !holds(live, wanted)))
        .collect();
    // The VAPs that take the rules over may have been written only just now.
    let hands_over = stale
        .iter()
        .any(|(wanted, live)| live.is_some_and(judges_everything) && !judges_everything(wanted));
    if hands_over && !writer.settle().await {
        return Err(Unsynced(None));
    }
    write(writer, stale.into_iter()).await
}

async fn create(
    writer: &mut Writer,
    wanted: &[Value],
    registered: &[Value],
) -> Result<(), Unsynced> {
    let missing = wanted
        .iter()
        .filter(|it| counterpart(it, registered).is_none());
    write(writer, missing.map(|it| (it, None))).await
}

async fn write<'a>(
    writer: &mut Writer,
    objects: impl Iterator<Item = (&'a Value, Option<&'a Value>)>,
) -> Result<(), Unsynced> {
    match writer.ensure(objects).await.pop() {
        Some((object, error)) => Err(Unsynced(Some(format!(
            "cannot write the {}: {error}",
            object.kind()
        )))),
        None => Ok(()),
    }
}

fn counterpart<'a>(wanted: &Value, registered: &'a [Value]) -> Option<&'a Value> {
    registered.iter().find(|it| it.kind() == wanted.kind())
}
