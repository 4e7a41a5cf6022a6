//! Dates, times and durations.

use std::sync::LazyLock;

use regex::Regex;

use super::fits;

const SECOND: i64 = 1_000_000_000;

/// Short names of each unit, the word that its long names start with, and its nanoseconds.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "µs"], "micro", 1_000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", 60 * SECOND),
    (&["h", "hr"], "hour", 3_600 * SECOND),
    (&["d"], "day", 86_400 * SECOND),
    (&["w", "wk"], "week", 604_800 * SECOND),
];

pub fn is_date(text: &str) -> bool {
    fits!(text, "^[0-9]{4}-[0-9]{2}-[0-9]{2}$") && text.parse::<jiff::civil::Date>().is_ok()
}

pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    parts.next().is_some_and(is_date)
        && parts.next().is_some_and(|time| {
            fits!(
                time,
                "^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$"
            )
        })
}

/// Nanoseconds. Takes Go's spelling, `1h30.5m`, and else any text with amounts such as `3 days`.
pub fn duration(text: &str) -> Option<i64> {
    go_duration(text).or_else(|| spelled_duration(text))
}

fn go_duration(text: &str) -> Option<i64> {
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeral(c))?);
        let (unit, after) = after.split_at(after.find(is_numeral).unwrap_or(after.len()));
        total = total.checked_add(go_amount(number, unit)?)?;
        if after.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
        rest = after;
    }
}

fn go_amount(number: &str, unit: &str) -> Option<i128> {
    let nanos = match unit {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3_600 * SECOND,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let whole: u64 = format!("0{whole}").parse().ok()?;
    let fraction: f64 = format!("0.{fraction}").parse().ok()?;
    Some(i128::from(whole) * i128::from(nanos) + (fraction * nanos as f64) as i128)
}

fn spelled_duration(text: &str) -> Option<i64> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([0-9]+)[\t\n\f\r ]*([A-Za-zµ]+)").expect("a constant pattern")
    });
    let mut total: Option<i64> = None;
    for (_, [count, unit]) in AMOUNT.captures_iter(text).map(|found| found.extract()) {
        let (count, unit) = (count.parse::<i64>().ok()?, unit.to_lowercase());
        for (short, long, nanos) in UNITS {
            if short.contains(&unit.as_str()) || unit.starts_with(long) {
                // Go wraps around too.
                total = Some(total.unwrap_or(0).wrapping_add(count.wrapping_mul(nanos)));
            }
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_in_both_spellings() {
        assert_eq!(duration("-1m30.5s"), Some(-90_500_000_000));
        assert_eq!(duration("1 day, 2hr"), Some(26 * 3_600 * SECOND));
        assert_eq!(duration("0"), Some(0));
        assert_eq!(duration("5"), None);
        assert_eq!(duration(""), None);
    }
}
