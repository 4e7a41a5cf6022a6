//! Points in time, from year 1 to 9999.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};

use super::number::split_digits;

const NANOS: i128 = 1_000_000_000;
const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// After 400 years the calendar repeats, weekdays and all.
const CYCLE_SECONDS: i64 = 146_097 * 86_400;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Copy, Debug)]
pub struct Timestamp {
    seconds: i64,
    nanos: i32,
    /// As it was written, in seconds east of UTC. It shows only in the text.
    offset: i32,
}

/// What a clock shows. `civil` has the right day but not the right century, since the calendar
/// library stops short of the last time that Go has.
pub struct WallClock {
    pub year: i64,
    pub civil: DateTime,
}

impl Timestamp {
    pub fn from_unix(seconds: i64) -> Option<Self> {
        SECONDS.contains(&seconds).then_some(Self {
            seconds,
            nanos: 0,
            offset: 0,
        })
    }

    /// As `time.Parse` reads RFC 3339, which lets an hour have one digit and a fraction follow a comma.
    pub fn parse(text: &str) -> Option<Self> {
        let (date, rest) = text.split_once('T')?;
        let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
        let (time, offset) = (parse_clock(clock)?, parse_offset(zone)?);
        let since_epoch = parse_date(date)?
            .to_datetime(time.with().subsec_nanosecond(0).build().ok()?)
            .duration_since(EPOCH);
        Some(Self {
            seconds: since_epoch.as_secs() - i64::from(offset),
            nanos: time.subsec_nanosecond(),
            offset,
        })
    }

    pub fn unix_seconds(self) -> i64 {
        self.seconds
    }

    pub fn unix_nanos(self) -> i128 {
        i128::from(self.seconds) * NANOS + i128::from(self.nanos)
    }

    pub fn is_earliest(self) -> bool {
        (self.seconds, self.nanos) == (*SECONDS.start(), 0)
    }

    /// `None` if the result is out of range.
    pub fn shifted(self, by_nanos: i128) -> Option<Self> {
        let total = self.unix_nanos() + by_nanos;
        Some(Self {
            nanos: total.rem_euclid(NANOS) as i32,
            offset: self.offset,
            ..Self::from_unix(total.div_euclid(NANOS).try_into().ok()?)?
        })
    }

    /// `zone` is a name such as `Europe/Berlin`, or an offset such as `-05:30`.
    pub fn in_zone(self, zone: &str) -> Option<WallClock> {
        let offset = match zone.split_once(':') {
            Some((hours, minutes)) => {
                let (hours, minutes): (i32, i32) = (hours.parse().ok()?, minutes.parse().ok()?);
                let sign = if zone.starts_with('-') { -1 } else { 1 };
                (i64::from(hours) * 60 + sign * i64::from(minutes)) * 60
            }
            // An API server's container runs in UTC.
            None if matches!(zone, "" | "UTC" | "Local") => 0,
            None => {
                let rules = TimeZone::get(zone)
                    .ok()
                    .filter(|it| it.iana_name() == Some(zone))?;
                let instant =
                    jiff::Timestamp::from_second(self.seconds).unwrap_or(jiff::Timestamp::MAX);
                rules.to_offset(instant).seconds().into()
            }
        };
        self.at_offset(offset)
    }

    fn at_offset(self, offset: i64) -> Option<WallClock> {
        let local = self.seconds + offset;
        let in_cycle = jiff::Timestamp::new(local.rem_euclid(CYCLE_SECONDS), self.nanos).ok()?;
        let civil = Offset::UTC.to_datetime(in_cycle);
        let year = i64::from(civil.year()) + 400 * local.div_euclid(CYCLE_SECONDS);
        Some(WallClock { year, civil })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(WallClock { year, civil }) = self.at_offset(self.offset.into()) {
            write!(
                f,
                "{year:04}-{:02}-{:02}T{}",
                civil.month(),
                civil.day(),
                civil.time()
            )?;
        }
        let minutes = self.offset.abs() / 60;
        match self.offset.signum() {
            0 => f.write_str("Z"),
            sign => write!(
                f,
                "{}{:02}:{:02}",
                if sign < 0 { '-' } else { '+' },
                minutes / 60,
                minutes % 60
            ),
        }
    }
}

fn digits<T: std::str::FromStr>(text: &str, widths: RangeInclusive<usize>) -> Option<T> {
    let fits = widths.contains(&text.len()) && split_digits(text).1.is_empty();
    text.parse().ok().filter(|_| fits)
}

pub(super) fn parse_date(text: &str) -> Option<Date> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    Date::new(
        digits(year, 4..=4)?,
        digits(month, 2..=2)?,
        digits(day, 2..=2)?,
    )
    .ok()
}

fn parse_clock(text: &str) -> Option<Time> {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    if fraction.is_empty() || !split_digits(fraction).1.is_empty() {
        return None;
    }
    let (hour, rest) = clock.split_once(':')?;
    let (minute, second) = rest.split_once(':')?;
    let nanos = format!("{fraction:0<9.9}").parse().ok()?;
    Time::new(
        digits(hour, 1..=2)?,
        digits(minute, 2..=2)?,
        digits(second, 2..=2)?,
        nanos,
    )
    .ok()
}

fn parse_offset(text: &str) -> Option<i32> {
    if text == "Z" {
        return Some(0);
    }
    let (hours, minutes) = text.strip_prefix(['+', '-'])?.split_once(':')?;
    let (hours, minutes): (i32, i32) = (digits(hours, 2..=2)?, digits(minutes, 2..=2)?);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (hours <= 24 && minutes <= 60).then_some(sign * (hours * 60 + minutes) * 60)
}
