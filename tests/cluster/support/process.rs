//! Child processes.

use std::io::{Seek, Write};
use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;

use super::eventually;

/// A running program whose output is kept. It is killed when dropped, and a failing test shows its log.
pub struct Process {
    name: String,
    child: Child,
    last_signal: Option<&'static str>,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self::spawn_reading(command, Stdio::null())
    }

    fn spawn_reading(command: &mut Command, stdin: Stdio) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let first = command.get_args().next().unwrap_or_default();
        let name = format!("{} {}", command.get_program().display(), first.display());
        let child = command
            .stdin(stdin)
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {name}: {error}; `make test` finds it"));
        Self {
            name,
            child,
            last_signal: None,
            stdout,
            stderr,
        }
    }

    /// Has a drop send this signal and wait, for a program that must stop children of its own.
    pub fn stopped_by(mut self, signal: &'static str) -> Self {
        self.last_signal = Some(signal);
        self
    }

    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        read(&self.stderr)
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits until either stream holds the text.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        eventually(&format!("{} prints {text:?}", self.name), || {
            let running = self.is_running();
            if self.stdout().contains(text) || self.log().contains(text) {
                return Ok(());
            }
            assert!(running, "{} exited without printing {text:?}", self.name);
            Err("it did not".into())
        });
    }

    /// `name` is `TERM`, `INT`, `KILL`, `STOP` and so on.
    pub fn signal(&mut self, name: &str) {
        assert!(self.is_running(), "{} has already exited", self.name);
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn wait(&mut self) -> Finished {
        let status = eventually(&format!("{} exits", self.name), || {
            self.child.try_wait().unwrap().ok_or("it still runs".into())
        });
        Finished {
            code: status.code(),
            stdout: self.stdout(),
            stderr: self.log(),
        }
    }

    /// Sends the signal and waits for the exit.
    #[track_caller]
    pub fn stop(&mut self, signal: &str) -> Finished {
        self.signal(signal);
        self.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let last_signal = self.last_signal;
        match last_signal {
            Some(signal) if self.is_running() => self.signal(signal),
            _ => drop(self.child.kill()),
        }
        self.child.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().map(|line| format!("{line:.600}")).collect();
            let tail = lines[lines.len().saturating_sub(25)..].join("\n");
            eprintln!("--- the end of the log of {}\n{tail}", self.name);
        }
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).into_owned()
}

#[derive(Debug)]
pub struct Finished {
    /// `None` after a fatal signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Returns standard output.
    #[track_caller]
    pub fn assert_ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts a failure whose standard error holds the text, and returns all of that.
    #[track_caller]
    pub fn assert_fails_with(self, text: &str) -> String {
        assert!(
            self.code != Some(0) && self.stderr.contains(text),
            "expected {text:?} in {self:#?}"
        );
        self.stderr
    }
}

/// Runs a program to its end.
#[track_caller]
pub fn run(command: &mut Command, stdin: &str) -> Finished {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_bytes()).unwrap();
    input.rewind().unwrap();
    Process::spawn_reading(command, input.into()).wait()
}
