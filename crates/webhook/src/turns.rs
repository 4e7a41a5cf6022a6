//! Large reviews take turns, off the threads that answer ordinary ones.

use std::num::NonZero;
use std::thread::available_parallelism;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::body::Refusal;
use super::projected::{MAX_PARSED_BYTES, MOST_GROWTH};

/// The API server has given up by then.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Turns {
    /// A permit for each byte that parsed reviews may take together.
    memory: Semaphore,
    /// The least that a turn takes, so that there are no more turns than processors.
    least: usize,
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
        }
    }
}

impl Turns {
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
