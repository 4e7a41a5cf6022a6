//! One thread answers ordinary reviews, since waking a second costs more than judging one. Large
//! and costly reviews take turns beside it.

use std::io;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::body::Refusal;
use super::projected::{MAX_PARSED_BYTES, MOST_GROWTH};

/// The API server has given up by then.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// After judging one review has taken this long, all take turns for a while, so that a flood of its
/// like can't hold up the connections.
const COSTLY: Duration = Duration::from_millis(20);
const WARINESS: Duration = Duration::from_secs(2);

/// Runs the connections.
pub struct Thread(Option<Runtime>, Handle);

impl Thread {
    pub fn start() -> io::Result<Self> {
        // A current-thread runtime could not hand its tasks on while it works on a heavy turn.
        let mut builder = Builder::new_multi_thread();
        let runtime = builder
            .worker_threads(1)
            .thread_name("reviews")
            .enable_all()
            .build()?;
        let handle = runtime.handle().clone();
        Ok(Self(Some(runtime), handle))
    }

    pub fn handle(&self) -> &Handle {
        &self.1
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        // Waiting for it is not allowed within another runtime.
        self.0
            .take()
            .into_iter()
            .for_each(Runtime::shutdown_background);
    }
}

pub struct Turns {
    /// A permit for each byte that parsed reviews may take together.
    memory: Semaphore,
    /// The least that a turn takes, so that there are no more turns than processors.
    least: usize,
    born: Instant,
    /// In milliseconds from `born`.
    wary_until: AtomicU64,
}

/// The right to work on one review.
pub enum Turn<'a> {
    Light,
    Heavy { _memory: SemaphorePermit<'a> },
}

impl Default for Turns {
    fn default() -> Self {
        let processors = available_parallelism().map_or(1, NonZero::get);
        Self {
            memory: Semaphore::new(MAX_PARSED_BYTES),
            least: MAX_PARSED_BYTES / processors.max(2),
            born: Instant::now(),
            wary_until: AtomicU64::new(0),
        }
    }
}

impl Turns {
    pub fn is_wary(&self, now: Instant) -> bool {
        self.millis(now) < self.wary_until.load(Ordering::Relaxed)
    }

    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let (started, result, ended) = (Instant::now(), work(), Instant::now());
        if ended - started > COSTLY {
            let until = self.millis(ended + WARINESS);
            self.wary_until.store(until, Ordering::Relaxed);
        }
        result
    }

    fn millis(&self, moment: Instant) -> u64 {
        moment.duration_since(self.born).as_millis() as u64
    }

    pub async fn wait(&self, body_bytes: usize) -> Result<Turn<'_>, Refusal> {
        let bytes = (body_bytes * MOST_GROWTH).clamp(self.least, MAX_PARSED_BYTES);
        match timeout(LONGEST_WAIT, self.memory.acquire_many(bytes as u32)).await {
            Ok(Ok(_memory)) => Ok(Turn::Heavy { _memory }),
            _ => Err(Refusal::busy()),
        }
    }
}

impl Turn<'_> {
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        match self {
            Self::Light => work(),
            Self::Heavy { .. } => block_in_place(work),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_costly_review_makes_others_take_turns_for_a_while() {
        let turns = Turns::default();
        assert!(!turns.is_wary(Instant::now()));
        let began = Instant::now();
        turns.time(|| std::thread::sleep(2 * COSTLY));
        assert!(turns.is_wary(began + WARINESS));
        assert!(!turns.is_wary(Instant::now() + WARINESS));
    }
}
