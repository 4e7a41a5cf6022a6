//! Finds where a JSON value ends, and checks it on the way.
//!
//! It knows only the compact form that the API server writes. `None` is not a refusal: it leaves the
//! text to serde_json. So all that matters is that it never takes what serde_json would refuse.

/// The position after the value that starts at `at`.
pub fn value(json: &[u8], mut at: usize) -> Option<usize> {
    const OUTSIDE: u64 = 1;
    // Below the leading bit, one for each open container, set for a map.
    let mut open = OUTSIDE;
    loop {
        at = match *json.get(at)? {
            b'"' => string(json, at)?,
            b'{' if json.get(at + 1) != Some(&b'}') => {
                open = open.checked_mul(2)? + 1;
                at = name(json, at + 1)?;
                continue;
            }
            b'[' if json.get(at + 1) != Some(&b']') => {
                open = open.checked_mul(2)?;
                at += 1;
                continue;
            }
            b'{' | b'[' => at + 2,
            b't' => word(json, at, b"true")?,
            b'f' => word(json, at, b"false")?,
            b'n' => word(json, at, b"null")?,
            _ => number(json, at)?,
        };
        at = loop {
            if open == OUTSIDE {
                return Some(at);
            }
            match (*json.get(at)?, open % 2 == 1) {
                (b',', true) => break name(json, at + 1)?,
                (b',', false) => break at + 1,
                (b'}', true) | (b']', false) => (open, at) = (open / 2, at + 1),
                _ => return None,
            }
        };
    }
}

/// The position after a map's key and its colon.
#[inline(always)]
fn name(json: &[u8], at: usize) -> Option<usize> {
    word(json, at, b"\"")?;
    word(json, string(json, at)?, b":")
}

#[inline(always)]
fn word<const N: usize>(json: &[u8], at: usize, word: &[u8; N]) -> Option<usize> {
    (json.get(at..)?.first_chunk() == Some(word)).then_some(at + N)
}

/// The position after a string that has no escapes.
#[inline(always)]
pub fn plain_string(json: &[u8], at: usize) -> Option<usize> {
    word(json, next_special(json, word(json, at, b"\"")?)?, b"\"")
}

#[inline(always)]
fn string(json: &[u8], quote: usize) -> Option<usize> {
    let mut at = quote + 1;
    loop {
        at = next_special(json, at)?;
        match *json.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at = escape(json, at + 1)?,
            _ => return None,
        }
    }
}

/// Finds a quote, a backslash or a control character, eight bytes at a time. On the short strings of
/// Kubernetes objects, sonic-rs and simd-json take more than twice as long to check a review.
#[inline(always)]
fn next_special(json: &[u8], mut at: usize) -> Option<usize> {
    const EACH: u64 = u64::MAX / 0xff;
    loop {
        let Some(bytes) = json.get(at..)?.first_chunk() else {
            return near_the_end(json, at);
        };
        let bytes = u64::from_le_bytes(*bytes);
        let below = |bytes: u64, limit: u64| bytes.wrapping_sub(EACH * limit) & !bytes;
        let equal = |byte: u8| below(bytes ^ (EACH * u64::from(byte)), 1);
        let special = (equal(b'"') | equal(b'\\') | below(bytes, 0x20)) & (EACH << 7);
        if special != 0 {
            return Some(at + special.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
}

#[cold]
fn near_the_end(json: &[u8], at: usize) -> Option<usize> {
    (at..json.len()).find(|at| matches!(json[*at], b'"' | b'\\' | ..0x20))
}

fn escape(json: &[u8], at: usize) -> Option<usize> {
    match json.get(at..)? {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Some(at + 1),
        [b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => Some(at + 5),
        _ => None,
    }
}

fn number(json: &[u8], at: usize) -> Option<usize> {
    let past =
        |at: usize, bytes: &[u8]| json.get(at).filter(|it| bytes.contains(it)).map(|_| at + 1);
    let digits = |at: usize| {
        let count = json
            .get(at..)?
            .iter()
            .take_while(|it| it.is_ascii_digit())
            .count();
        (count > 0).then_some(at + count)
    };
    let start = past(at, b"-").unwrap_or(at);
    let whole = digits(start).filter(|end| json[start] != b'0' || *end == start + 1)?;
    let fraction = past(whole, b".").map_or(Some(whole), digits)?;
    match past(fraction, b"eE") {
        Some(exponent) => digits(past(exponent, b"+-").unwrap_or(exponent)),
        None => Some(fraction),
    }
}
