//! A real API server on loopback, and holdfast as a child process. Everything stops when dropped.

mod client;
mod pod;
mod process;
mod server;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub use client::{Client, Reply, crd, path_of};
pub use pod::{Pod, decoded, project, route_service};
pub use process::{Finished, Process, run};
pub use server::Cluster;

/// Generous, because a busy machine must slow a test rather than fail it.
const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `attempt` succeeds, and fails the test with its last error if it never does.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(last) => assert!(
                start.elapsed() < PATIENCE,
                "gave up waiting until {what}: {last}"
            ),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Polls until the condition holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || {
        condition().then_some(()).ok_or("it never held".into())
    });
}

/// A port below the range that the kernel hands to outgoing connections, so none of them takes it.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let offset = std::process::id() % 100 * 200 + TAKEN.fetch_add(1, Ordering::Relaxed);
        let port = 10_000 + u16::try_from(offset % 20_000).unwrap();
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// A program that `scripts/tools` has chosen, else one from `KUBEBUILDER_ASSETS`, else from `PATH`.
pub fn tool(name: &str) -> Command {
    let assets = std::env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let folders = [repository(".tools/bin")].into_iter().chain(assets);
    let found = folders.map(|it| it.join(name)).find(|it| it.exists());
    Command::new(found.unwrap_or(name.into()))
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
