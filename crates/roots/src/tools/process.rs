//! One run of a program on untrusted input: without the environment, and within limits.

use std::fs::Permissions;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use holdfast_yaml::MAX_FILE_BYTES;
use tempfile::TempDir;

use super::complaint::gist;
use super::program::{Program, TIME_LIMIT, search_path};
use crate::failure::{Failure, Result};

const MAX_MEMORY_GIB: u64 = 2;
const MAX_COMPLAINT_BYTES: usize = 64 << 10;

pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    let builder = builder.permissions(Permissions::from_mode(0o700));
    builder.prefix("holdfast-").tempdir()
}

pub fn command(program: Program, folder: &Path) -> Result<Command> {
    let installed = program.find()?;
    let mut command = Command::new(&installed.path);
    command.args(installed.first_args).current_dir(folder);
    let path = std::env::join_paths(search_path()).unwrap_or_default();
    command.env_clear().env("PATH", path);
    command.env("HOME", folder.join("home"));
    command.env("GIT_ALLOW_PROTOCOL", "none");
    Ok(command)
}

/// Its standard output.
pub fn run(program: Program, command: &mut Command, time_limit: Duration) -> Result<Vec<u8>> {
    let name = program.name();
    let failed = |cause: String| Failure::broken(format!("{name} {cause}"));
    let command = command.stdin(Stdio::null());
    let spawned = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.map_err(|error| failed(format!("cannot be run: {error}")))?;
    limit_memory(&child);
    let output = read_aside(child.stdout.take(), MAX_FILE_BYTES, false);
    let complaint = read_aside(child.stderr.take(), MAX_COMPLAINT_BYTES, true);
    let output = match output.recv_timeout(time_limit) {
        Ok(output) if output.len() <= MAX_FILE_BYTES => Ok(output),
        Ok(_) => Err(format!("wrote more than {} MiB", MAX_FILE_BYTES >> 20)),
        Err(_) => Err(format!(
            "did not finish within {} s; if it only needs longer, set {TIME_LIMIT}",
            time_limit.as_secs()
        )),
    };
    if output.is_err() {
        child.kill()?;
    }
    let (status, output) = (child.wait()?, output.map_err(failed)?);
    if status.success() {
        return Ok(output);
    }
    let complaint = complaint.recv_timeout(time_limit).unwrap_or_default();
    let complaint = String::from_utf8_lossy(&complaint);
    let symptoms = ["out of memory", "cannot allocate memory", "stack overflow"];
    if symptoms.iter().any(|it| complaint.contains(it)) {
        let cause = format!("needs more than {MAX_MEMORY_GIB} GiB of memory");
        return Err(failed(cause));
    }
    Err(failed(match gist(&complaint, command.get_current_dir()) {
        gist if gist.is_empty() => format!("failed with {status}"),
        gist => format!("says: {gist}"),
    }))
}

#[cfg(target_os = "linux")]
fn limit_memory(child: &Child) {
    let bytes = MAX_MEMORY_GIB << 30;
    // This fails only if the program has ended, or has a lower limit already.
    let _ = rlimit::prlimit(
        child.id() as _,
        rlimit::Resource::DATA,
        Some((bytes, bytes)),
        None,
    );
}

#[cfg(not(target_os = "linux"))]
fn limit_memory(_: &Child) {}

/// Reads one byte past the limit. The thread is not joined, since a grandchild may hold the pipe.
fn read_aside(
    pipe: Option<impl Read + Send + 'static>,
    limit: usize,
    drains: bool,
) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut pipe, mut bytes) = (pipe?, Vec::new());
        let mut head = pipe.by_ref().take(limit as u64 + 1);
        head.read_to_end(&mut bytes).ok()?;
        if drains {
            io::copy(&mut pipe, &mut io::sink()).ok()?;
        }
        sender.send(bytes).ok()
    });
    receiver
}
