//! Reads request bodies within limits on each and on all together.

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};

/// An object may have 3 MiB, and a review holds two.
pub const MAX_BODY_BYTES: usize = 8 << 20;
/// For all bodies that are being read or judged at once.
pub const MAX_BUFFERED_BYTES: usize = 64 << 20;
/// Counted against no shared limit, so that a flood of large bodies can't shut out ordinary ones.
const SMALL_BODY_BYTES: usize = 32 << 10;
/// A length that a client merely claims earns no more memory than this.
const MOST_RESERVED_BYTES: usize = 256 << 10;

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
}

pub struct Buffered<'a> {
    pub bytes: Vec<u8>,
    _share: Vec<SemaphorePermit<'a>>,
}

/// `memory` has a permit for each of [`MAX_BUFFERED_BYTES`].
pub async fn read(mut body: Body, memory: &Semaphore) -> Result<Buffered<'_>, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("the body is over the limit of {} MiB", MAX_BODY_BYTES >> 20),
        )
    };
    let busy = || {
        Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "busy",
            "too many large reviews at once; try again",
        )
    };
    let declared = usize::try_from(body.size_hint().lower())
        .ok()
        .filter(|size| *size <= MAX_BODY_BYTES)
        .ok_or_else(too_large)?;
    let (mut bytes, mut share) = (
        Vec::with_capacity(declared.min(MOST_RESERVED_BYTES)),
        Vec::new(),
    );
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| {
            Refusal::new(
                StatusCode::BAD_REQUEST,
                "malformed",
                format!("cannot read the body: {error}"),
            )
        })?;
        let Some(data) = frame.data_ref() else {
            continue;
        };
        let size = bytes.len() + data.len();
        if size > MAX_BODY_BYTES {
            return Err(too_large());
        }
        if size > SMALL_BODY_BYTES {
            let permits = u32::try_from(data.len()).map_err(|_| too_large())?;
            share.push(memory.try_acquire_many(permits).map_err(|_| busy())?);
        }
        bytes.extend_from_slice(data);
    }
    Ok(Buffered {
        bytes,
        _share: share,
    })
}
