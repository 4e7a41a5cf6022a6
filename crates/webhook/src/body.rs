//! Reads request bodies within limits on each and on all together.

use std::pin::pin;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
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

    pub fn too_slow(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::REQUEST_TIMEOUT, "too_slow", cause)
    }

    fn too_large() -> Self {
        let cause = format!("the body is over the limit of {} MiB", MAX_BODY_BYTES >> 20);
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", cause)
    }
}

pub struct Buffered<'a> {
    pub bytes: Vec<u8>,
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
    pub async fn read(&self, mut body: Body) -> Result<Buffered<'_>, Refusal> {
        let declared = body.size_hint().exact();
        let size = declared
            .map_or(Some(MAX_BODY_BYTES), |size| size.try_into().ok())
            .filter(|size| *size <= MAX_BODY_BYTES)
            .ok_or_else(Refusal::too_large)?;
        let pool = match size {
            ..=SMALL_BODY_BYTES => &self.small,
            _ => &self.large,
        };
        let room = pool.reserve(size as u32).await?;
        let mut bytes = Vec::with_capacity(declared.map_or(0, |_| size));
        let started = Instant::now();
        while !body.is_end_stream() {
            let frame = tokio::select! {
                biased;
                frame = body.frame() => frame,
                () = pool.wanted_after(started + STALLED) => {
                    return Err(Refusal::too_slow("the body stalled while others waited for its memory"));
                }
            };
            let frame = frame.transpose();
            let unreadable = |error| Refusal::malformed(format!("cannot read the body: {error}"));
            let Some(frame) = frame.map_err(unreadable)? else {
                break;
            };
            let data = frame.data_ref().map_or(&[][..], |data| data);
            if bytes.len() + data.len() > size {
                return Err(Refusal::too_large());
            }
            bytes.extend_from_slice(data);
        }
        Ok(Buffered { bytes, _room: room })
    }
}

impl Pool {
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
