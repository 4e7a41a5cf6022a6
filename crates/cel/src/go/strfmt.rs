//! OpenAPI's string formats, as the API server checks and reads them.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::duration::{self, SECOND};
use super::number::split_digits;
use super::timestamp::parse_date;
use super::{Pattern, Timestamp, Url};

pub fn is_date(text: &str) -> bool {
    parse_date(text).is_some()
}

pub fn is_date_time(text: &str) -> bool {
    static CLOCK: Pattern = Pattern::translated(
        r"^([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](.[0-9]+)?([zZ]|[+-][0-9]{2}:[0-9]{2})$",
    );
    let mut parts = text.split(['t', 'T']);
    parts.next().is_some_and(is_date)
        && parts
            .next()
            .is_some_and(|it| CLOCK.is_match(it) == Ok(true))
}

/// Each of the four dashes may be left out.
pub fn is_uuid(text: &str) -> bool {
    let mut rest = text;
    for (index, width) in [8, 4, 4, 4, 12].into_iter().enumerate() {
        let undashed = rest.strip_prefix('-').filter(|_| index > 0).unwrap_or(rest);
        match undashed.split_at_checked(width) {
            Some((group, after)) if group.bytes().all(|b| b.is_ascii_hexdigit()) => rest = after,
            _ => return false,
        }
    }
    rest.is_empty()
}

pub fn is_base64(text: &str) -> bool {
    let digits = text
        .strip_suffix("==")
        .or(text.strip_suffix('='))
        .unwrap_or(text);
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && digits
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'+' || b == b'/')
}

pub fn is_uri(text: &str) -> bool {
    Url::parse_request(text).is_ok()
}

pub fn is_duration(text: &str) -> bool {
    parse_duration(text).is_some()
}

/// With the URL alphabet, although `is_base64` demands the standard one.
pub fn parse_base64(text: &str) -> Option<Vec<u8>> {
    const ENGINE: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::URL_SAFE,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    ENGINE.decode(text).ok()
}

/// A `date` or a `date-time`.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{text}T00:00:00Z")))
}

/// Go's form, or any text in which numbers stand before units: `3 days 4h`.
pub fn parse_duration(text: &str) -> Option<i64> {
    duration::parse(text).or_else(|| {
        let mut total = None;
        let mut rest = text;
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let (count, after) = split_digits(&rest[start..]);
            let word = after.trim_start_matches([' ', '\t', '\n', '\x0c', '\r']);
            rest = word.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == 'µ');
            if let Some(unit) = unit_named(&word[..word.len() - rest.len()].to_ascii_lowercase()) {
                total = Some(
                    unit.wrapping_mul(count.parse().ok()?)
                        .wrapping_add(total.unwrap_or(0)),
                );
            }
        }
        total
    })
}

fn unit_named(word: &str) -> Option<i64> {
    const UNITS: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3600 * SECOND),
        (&["d"], "day", 86_400 * SECOND),
        (&["w", "wk"], "week", 7 * 86_400 * SECOND),
    ];
    let unit = UNITS
        .iter()
        .find(|(short, long, _)| short.contains(&word) || word.starts_with(long));
    unit.map(|it| it.2)
}
