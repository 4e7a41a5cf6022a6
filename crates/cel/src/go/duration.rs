//! Durations, in nanoseconds.

use super::number::split_digits;

pub(super) const SECOND: i64 = 1_000_000_000;

/// As `time.ParseDuration`: `-1h2.5m`.
pub fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (nanos, after) = term(rest)?;
        total = total.checked_add(nanos)?;
        rest = after;
        if rest.is_empty() {
            return (if text.starts_with('-') { -total } else { total })
                .try_into()
                .ok();
        }
    }
}

fn term(text: &str) -> Option<(i128, &str)> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let (unit, rest) = rest.split_at(
        rest.find(|c: char| c == '.' || c.is_ascii_digit())
            .unwrap_or(rest.len()),
    );
    let unit = match unit {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3600 * SECOND,
        _ => return None,
    };
    let whole: u64 = match (whole, fraction) {
        ("", "") => return None,
        ("", _) => 0,
        _ => whole.parse().ok()?,
    };
    // In floating point, and with Go's order of operations, so that it rounds alike.
    let fraction = fraction.get(..18).unwrap_or(fraction);
    let scale = 10f64.powi(fraction.len() as i32);
    let part = fraction.parse::<u64>().unwrap_or(0) as f64 * (unit as f64 / scale);
    Some((i128::from(whole) * i128::from(unit) + part as i128, rest))
}

/// `1.5s`
pub fn in_seconds(nanos: i64) -> String {
    format!(
        "{}s",
        (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / 1e9
    )
}
