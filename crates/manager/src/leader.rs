//! Lets one manager of several write at a time.

use std::time::Duration;

use holdfast_cluster::Lease;
use holdfast_policy::Loaded;
use tokio::sync::watch;

use super::{Controller, Reconciler};

const RELEASE_TIMEOUT: Duration = Duration::from_secs(5);

/// Takes turns with the other managers until `stop`, and then hands the Lease on.
pub async fn lead_until(
    stop: impl Future<Output = ()>,
    mut lease: Lease,
    reconciler: impl Fn() -> Reconciler,
    policies: watch::Receiver<Loaded>,
) {
    tokio::select! {
        () = stop => {}
        () = lead(&mut lease, reconciler, policies) => {}
    }
    if !matches!(
        tokio::time::timeout(RELEASE_TIMEOUT, lease.release()).await,
        Ok(Ok(()))
    ) {
        tracing::warn!("cannot release the Lease, so the next manager waits until it expires");
    }
}

/// Runs the controller whenever this process holds the Lease. Never returns.
async fn lead(
    lease: &mut Lease,
    reconciler: impl Fn() -> Reconciler,
    policies: watch::Receiver<Loaded>,
) {
    loop {
        lease.acquire().await;
        tracing::info!("leading");
        let mut controller = Controller::new(reconciler(), policies.clone());
        let passes = async {
            loop {
                controller.next_pass().await;
            }
        };
        tokio::select! {
            biased;
            () = lease.keep() => tracing::warn!("lost the Lease"),
            () = passes => {}
        }
    }
}
