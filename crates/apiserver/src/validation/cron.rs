//! A CronJob's schedule and time zone.

use holdfast_cel::go::duration;
use jiff::tz::TimeZone;

struct Unit {
    least: i64,
    most: i64,
    /// The names of the values from `least` on.
    names: &'static [&'static str],
}

const UNITS: [Unit; 5] = [
    Unit {
        least: 0,
        most: 59,
        names: &[],
    },
    Unit {
        least: 0,
        most: 23,
        names: &[],
    },
    Unit {
        least: 1,
        most: 31,
        names: &[],
    },
    Unit {
        least: 1,
        most: 12,
        names: &[
            "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
        ],
    },
    Unit {
        least: 0,
        most: 6,
        names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
    },
];
const DESCRIPTORS: [&str; 7] = [
    "@yearly",
    "@annually",
    "@monthly",
    "@weekly",
    "@daily",
    "@midnight",
    "@hourly",
];

pub fn schedule(text: &str) -> Vec<String> {
    Vec::from_iter(parse(text).err())
}

pub fn time_zone(name: &str) -> Vec<String> {
    Vec::from_iter(match name {
        "" => Some("timeZone must be nil or non-empty string".into()),
        _ if name.eq_ignore_ascii_case("local") => Some(
            "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"
                .into(),
        ),
        _ => (!is_zone(name)).then(|| format!("unknown time zone {name}")),
    })
}

/// The server looks for a file of that name, so case counts.
fn is_zone(name: &str) -> bool {
    TimeZone::get(name).is_ok_and(|zone| zone.iana_name() == Some(name))
}

fn parse(mut text: &str) -> Result<(), String> {
    if let Some(zoned) = text.strip_prefix("TZ=").or(text.strip_prefix("CRON_TZ=")) {
        let (zone, rest) = zoned.split_once(' ').unwrap_or((zoned, ""));
        if !matches!(zone, "" | "Local") && !is_zone(zone) {
            return Err(format!(
                "provided bad location {zone}: unknown time zone {zone}"
            ));
        }
        text = rest.trim();
    }
    if text.starts_with('@') {
        return match text.strip_prefix("@every ") {
            Some(period) => duration::parse(period)
                .map(drop)
                .ok_or_else(|| format!("failed to parse duration {text}")),
            None if DESCRIPTORS.contains(&text) => Ok(()),
            None => Err(format!("unrecognized descriptor: {text}")),
        };
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    if fields.len() != UNITS.len() {
        return Err(format!(
            "expected exactly 5 fields, found {}: [{}]",
            fields.len(),
            fields.join(" ")
        ));
    }
    fields.iter().zip(&UNITS).try_for_each(|(field, unit)| {
        field
            .split(',')
            .filter(|range| !range.is_empty())
            .try_for_each(|range| unit.check(range))
    })
}

fn number(text: &str) -> Result<i64, String> {
    match text.parse() {
        Ok(number @ ..0) => Err(format!("negative number ({number}) not allowed: {text}")),
        Ok(number) => Ok(number),
        Err(_) => Err(format!("failed to parse int from {text}")),
    }
}

impl Unit {
    fn value(&self, text: &str) -> Result<i64, String> {
        let named = (self.least..)
            .zip(self.names)
            .find(|(_, name)| name.eq_ignore_ascii_case(text));
        named.map_or_else(|| number(text), |(value, _)| Ok(value))
    }

    /// One of `*`, `5`, `1-5`, each with or without a step such as `/2`.
    fn check(&self, range: &str) -> Result<(), String> {
        let Self { least, most, .. } = *self;
        let (span, step) = match range.split_once('/') {
            Some((_, step)) if step.contains('/') => {
                return Err(format!("too many slashes: {range}"));
            }
            Some((span, step)) => (span, Some(number(step)?)),
            None => (range, None),
        };
        let (start, end) = match span.split('-').collect::<Vec<_>>()[..] {
            ["*" | "?", ..] => (least, most),
            [start] if step.is_some() => (self.value(start)?, most),
            [only] => (self.value(only)?, self.value(only)?),
            [start, end] => (self.value(start)?, self.value(end)?),
            _ => return Err(format!("too many hyphens: {range}")),
        };
        let fault = match step {
            _ if start < least => format!("beginning of range ({start}) below minimum ({least})"),
            _ if end > most => format!("end of range ({end}) above maximum ({most})"),
            _ if start > end => format!("beginning of range ({start}) beyond end of range ({end})"),
            Some(0) => "step of range should be a positive number".into(),
            _ => return Ok(()),
        };
        Err(format!("{fault}: {range}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_have_five_fields_in_range() {
        for good in [
            "*/5 1-4,22 ? JAN-jun/2 Sun",
            "5/15 * * * *",
            "@every 1h30m",
            "@daily",
            "TZ=UTC 0 0 * * *",
        ] {
            assert_eq!(schedule(good), [""; 0], "{good}");
        }
        for (bad, fault) in [
            (
                "0 0 * * * *",
                "expected exactly 5 fields, found 6: [0 0 * * * *]",
            ),
            ("0 0 * * 7", "end of range (7) above maximum (6): 7"),
            (
                "*/0 * * * *",
                "step of range should be a positive number: */0",
            ),
            ("0 0 L * *", "failed to parse int from L"),
            ("@reboot", "unrecognized descriptor: @reboot"),
        ] {
            assert_eq!(schedule(bad), [fault]);
        }
    }

    #[test]
    fn a_time_zone_is_spelled_exactly() {
        assert!(
            ["UTC", "Etc/UTC", "Europe/Berlin", "US/Pacific"]
                .iter()
                .all(|it| time_zone(it).is_empty())
        );
        assert_eq!(
            time_zone("europe/berlin"),
            ["unknown time zone europe/berlin"]
        );
    }
}
