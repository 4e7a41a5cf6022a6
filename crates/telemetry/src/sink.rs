//! Standard error for log lines. Each is written at once, except in a flood, when they are batched.

use std::io::{self, BufWriter, Stderr, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Above this rate a system call for each line costs as much as judging the write.
const UNBATCHED_PER_SECOND: u32 = 200;
const LONGEST_DELAY: Duration = Duration::from_millis(20);

struct Lines {
    output: BufWriter<Stderr>,
    second: Instant,
    count: u32,
}

static LINES: LazyLock<Mutex<Lines>> = LazyLock::new(|| {
    Mutex::new(Lines {
        output: BufWriter::with_capacity(64 << 10, io::stderr()),
        second: Instant::now(),
        count: 0,
    })
});

static FLUSHER: LazyLock<Option<Thread>> = LazyLock::new(|| {
    let flush_when_woken = || loop {
        thread::park();
        thread::sleep(LONGEST_DELAY);
        flush_logs();
    };
    thread::Builder::new()
        .name("logs".into())
        .spawn(flush_when_woken)
        .ok()
        .map(|it| it.thread().clone())
});

fn lines() -> MutexGuard<'static, Lines> {
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Must be called before the process exits.
pub fn flush_logs() {
    // There is nowhere left to report a failure to.
    let _ = lines().output.flush();
}

pub struct Sink;

impl Write for Sink {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut lines = lines();
        if lines.second.elapsed() >= Duration::from_secs(1) {
            (lines.second, lines.count) = (Instant::now(), 0);
        }
        lines.count += 1;
        lines.output.write_all(line)?;
        match (lines.count > UNBATCHED_PER_SECOND)
            .then(|| FLUSHER.as_ref())
            .flatten()
        {
            Some(flusher) => flusher.unpark(),
            None => lines.output.flush()?,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        lines().output.flush()
    }
}
