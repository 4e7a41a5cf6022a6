//! Standard error for log lines. A thread of its own writes them, so a reader that stalls holds up nothing else.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::Duration;

/// Lines beyond this are dropped and counted.
const MOST_WAITING_BYTES: usize = 2 << 20;
/// In a flood, a system call for each line would cost as much as judging the write.
const BETWEEN_WRITES: Duration = Duration::from_millis(10);
const LONGEST_FLUSH: Duration = Duration::from_secs(2);

struct Queue {
    lines: Vec<u8>,
    dropped: u64,
    /// The writer has nothing left to write, and waits to be woken.
    is_idle: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    lines: Vec::new(),
    dropped: 0,
    is_idle: true,
});
static IDLENESS: Condvar = Condvar::new();

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Must be called before the process exits.
pub fn flush_logs() {
    drop(IDLENESS.wait_timeout_while(queue(), LONGEST_FLUSH, |queue| !queue.is_idle));
}

fn write_lines() {
    let mut batch = Vec::new();
    loop {
        let woken = IDLENESS.wait_while(queue(), |queue| queue.is_idle);
        let mut queue = woken.unwrap_or_else(PoisonError::into_inner);
        if queue.lines.is_empty() {
            queue.is_idle = true;
            IDLENESS.notify_all();
            continue;
        }
        std::mem::swap(&mut batch, &mut queue.lines);
        let dropped = std::mem::take(&mut queue.dropped);
        drop(queue);
        // There is nowhere left to report a failure to.
        let _ = io::stderr().write_all(&batch);
        batch.clear();
        if dropped > 0 {
            tracing::error!(dropped, "log lines were lost, as nothing read them in time");
        }
        thread::sleep(BETWEEN_WRITES);
    }
}

pub fn write(line: &[u8]) {
    static WRITER: Once = Once::new();
    WRITER.call_once(|| {
        drop(
            thread::Builder::new()
                .name("logs".into())
                .spawn(write_lines),
        )
    });
    let mut queue = queue();
    if queue.lines.len() < MOST_WAITING_BYTES {
        queue.lines.extend_from_slice(line);
    } else {
        queue.dropped += 1;
    }
    if std::mem::take(&mut queue.is_idle) {
        IDLENESS.notify_all();
    }
}
