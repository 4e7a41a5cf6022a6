//! Reads request bodies within limits on each and on all together.

use std::pin::pin;
use std::time::Duration;

use futures::FutureExt;
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Incoming};
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

/// An object may have 3 MiB, and a review holds two.
pub const MAX_BODY_BYTES: usize = 8 << 20;
/// These have a pool of their own, so that a flood of large bodies can't shut out ordinary ones.
const SMALL_BODY_BYTES: usize = 32 << 10;
/// For all bodies that are being read or judged at once.
const SMALL_POOL_BYTES: usize = 16 << 20;
const LARGE_POOL_BYTES: usize = 48 << 20;
/// An upload that has had its room for this long gives it up as soon as another waits for room.
const STALLED: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_millis(1500);
const REMINDER: Duration = Duration::from_millis(50);

/// An answer that is no verdict.
pub struct Refusal {
    pub status: StatusCode,
    /// A metric's label.
    pub reason: &'static str,
    pub cause: String,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: &'static str, cause: impl Into<String>) -> Self {
        Self {
            status,
            reason,
            cause: cause.into(),
        }
    }

    pub fn busy() -> Self {
        let cause = "too many reviews at once; try again";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", cause)
    }

    pub fn malformed(cause: String) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "malformed", cause)
    }

    fn too_slow(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::REQUEST_TIMEOUT, "too_slow", cause)
    }

    fn too_large() -> Self {
        let cause = format!("the body is over the limit of {} MiB", MAX_BODY_BYTES >> 20);
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", cause)
    }
}

pub struct Buffered<'a> {
    pub bytes: Bytes,
    _room: SemaphorePermit<'a>,
}

pub struct Buffers {
    small: Pool,
    large: Pool,
}

struct Pool {
    /// A permit for each byte.
    room: Semaphore,
    wanted: Notify,
}

impl Default for Buffers {
    fn default() -> Self {
        let pool = |bytes| Pool {
            room: Semaphore::new(bytes),
            wanted: Notify::new(),
        };
        Self {
            small: pool(SMALL_POOL_BYTES),
            large: pool(LARGE_POOL_BYTES),
        }
    }
}

impl Buffers {
    /// Takes all the room at the start, so that no two uploads wait for each other's.
    pub async fn read(&self, mut body: Incoming, limit: Duration) -> Result<Buffered<'_>, Refusal> {
        let declared = body.size_hint().exact();
        let size = declared
            .map_or(Some(MAX_BODY_BYTES), |size| size.try_into().ok())
            .filter(|size| *size <= MAX_BODY_BYTES)
            .ok_or_else(Refusal::too_large)?;
        let pool = match size {
            ..=SMALL_BODY_BYTES => &self.small,
            _ => &self.large,
        };
        // Most bodies come in one piece with their headers, and need neither a timer nor a copy.
        let first = next_piece(&mut body)
            .now_or_never()
            .transpose()?
            .flatten()
            .unwrap_or_default();
        if declared == Some(first.len() as u64)
            && let Ok(_room) = pool.room.try_acquire_many(size as u32)
        {
            return Ok(Buffered {
                bytes: first,
                _room,
            });
        }
        let too_slow =
            |_| Refusal::too_slow(format!("the body did not arrive in {} s", limit.as_secs()));
        Box::pin(timeout(limit, pool.receive(first, body, size)))
            .await
            .map_err(too_slow)?
    }
}

async fn next_piece(body: &mut Incoming) -> Result<Option<Bytes>, Refusal> {
    let unreadable = |error| Refusal::malformed(format!("cannot read the body: {error}"));
    let frame = body.frame().await.transpose().map_err(unreadable)?;
    Ok(frame.map(|it| it.into_data().unwrap_or_default()))
}

impl Pool {
    async fn receive(
        &self,
        mut piece: Bytes,
        mut body: Incoming,
        most: usize,
    ) -> Result<Buffered<'_>, Refusal> {
        let _room = self.reserve(most as u32).await?;
        let mut bytes = Vec::with_capacity(body.size_hint().exact().map_or(0, |_| most));
        let started = Instant::now();
        loop {
            if bytes.len() + piece.len() > most {
                return Err(Refusal::too_large());
            }
            // Taken, because the connection reuses its buffer only if no piece of it is held.
            bytes.extend_from_slice(&std::mem::take(&mut piece));
            let next = tokio::select! {
                biased;
                next = next_piece(&mut body) => next?,
                () = self.wanted_after(started + STALLED) => {
                    return Err(Refusal::too_slow("the body stalled while others waited for its memory"));
                }
            };
            match next {
                Some(next) => piece = next,
                None => {
                    return Ok(Buffered {
                        bytes: bytes.into(),
                        _room,
                    });
                }
            }
        }
    }

    async fn reserve(&self, bytes: u32) -> Result<SemaphorePermit<'_>, Refusal> {
        if let Ok(room) = self.room.try_acquire_many(bytes) {
            return Ok(room);
        }
        let deadline = Instant::now() + LONGEST_WAIT;
        let mut room = pin!(self.room.acquire_many(bytes));
        while Instant::now() < deadline {
            self.wanted.notify_waiters();
            if let Ok(room) = timeout(REMINDER, room.as_mut()).await {
                return room.map_err(|_| Refusal::busy());
            }
        }
        Err(Refusal::busy())
    }

    async fn wanted_after(&self, moment: Instant) {
        loop {
            self.wanted.notified().await;
            if moment <= Instant::now() {
                return;
            }
        }
    }
}
