//! What the server charges for a call. Reading ten characters costs one unit.

use crate::error::Outcome;
use crate::{Budget, Value};

/// A call, and the list that it makes.
const NEW_LIST: u64 = 11;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cost {
    Free,
    One,
    /// Reading the first argument this many times.
    Scan(u8),
    /// Reading the shorter of two.
    ScanShorter,
    ScanBoth,
    /// Reading one argument for each unit of the other.
    ScanProduct,
    ScanResultTwice,
    LastSize,
    /// Every value inside the first argument.
    Traverse,
    /// Each pair of two lists' items, this many times.
    Pairs(u8),
    /// Making the list that results.
    NewList,
    /// Making a list by comparing each item with each other.
    SelfCompare,
    /// Making a list by reading the first argument as many times as the second says.
    Flatten,
    Search,
    NamedFormat,
    Containment {
        network: bool,
        parses: bool,
    },
}

impl Cost {
    #[inline]
    pub fn of_arguments(self, arguments: &[Value], budget: &Budget) -> Outcome<u64> {
        match (self, arguments) {
            (Self::One, _) => Ok(1),
            (Self::Free | Self::ScanResultTwice, _) | (_, []) => Ok(0),
            (_, [only]) => self.of_sizes(only, only, budget),
            (_, [first, second, ..]) => self.of_sizes(first, second, budget),
        }
    }

    fn of_sizes(self, first: &Value, second: &Value, budget: &Budget) -> Outcome<u64> {
        Ok(match self {
            Self::Free | Self::ScanResultTwice => 0,
            Self::One => 1,
            Self::Scan(times) => scan(size(first) * u64::from(times)),
            Self::ScanShorter => scan(shorter_size(first, second, budget)?),
            Self::ScanBoth => scan(size(first) + size(second)),
            Self::ScanProduct => scan(size(first)) * scan(size(second)),
            Self::LastSize => size(second),
            Self::Traverse => traverse(first, budget)?,
            Self::Pairs(times) => 1 + size(first) * size(second) * u64::from(times),
            Self::NewList => NEW_LIST,
            Self::SelfCompare => {
                let item = match first {
                    Value::List(list) => list.get(0),
                    _ => None,
                };
                let is_text = matches!(item, Some(Ok(Value::String(_) | Value::Bytes(_))));
                let pairs = size(first).pow(2) as f64;
                NEW_LIST + (pairs * if is_text { 2.1 } else { 2.0 }) as u64
            }
            Self::Flatten => match second {
                Value::Int(depth) => (size(first) as f64 * *depth as f64 + NEW_LIST as f64) as u64,
                _ => NEW_LIST + size(first),
            },
            Self::Search => search(size(first), size(second)),
            Self::NamedFormat => match first {
                Value::NamedFormat(format) => search(size(second), format.pattern_size),
                _ => 1,
            },
            Self::Containment { network, parses } => {
                scan(2 * size(first))
                    + u64::from(network) * (scan(size(first)) + 1)
                    + u64::from(parses) * scan(size(second))
            }
        })
    }

    #[inline]
    pub fn of_result(self, result: &Value) -> u64 {
        match self {
            Self::ScanResultTwice => scan(2 * size(result)),
            Self::NewList => size(result),
            _ => 0,
        }
    }
}

/// In floating point, whose rounding shows in the server's figures.
fn scan(size: u64) -> u64 {
    (size as f64 * 0.1).ceil() as u64
}

fn search(text: u64, pattern: u64) -> u64 {
    scan(text + 1) * pattern.div_ceil(4)
}

fn size(value: &Value) -> u64 {
    match value {
        Value::Optional(Some(inner)) => size(inner),
        Value::Cidr(cidr) => u64::from(cidr.prefix_length).div_ceil(8),
        other => other.size().unwrap_or(1) as u64,
    }
}

/// Counts no more of a long string than the other operand can matter for.
fn shorter_size(a: &Value, b: &Value, budget: &Budget) -> Outcome<u64> {
    let bytes = |value: &Value| match value {
        Value::Optional(Some(inner)) => inner.as_str().map_or(0, str::len),
        other => other.as_str().map_or(0, str::len),
    };
    let (short, long) = if bytes(a) <= bytes(b) { (a, b) } else { (b, a) };
    let least = size(short);
    // A character takes at most four bytes.
    if bytes(long) > 0 && bytes(long) as u64 >= 4 * least {
        return Ok(least);
    }
    budget.read(bytes(long))?;
    Ok(least.min(size(long)))
}

fn traverse(value: &Value, budget: &Budget) -> Outcome<u64> {
    budget.step(1)?;
    match value {
        Value::String(text) => Ok((text.len() as f64 * 0.1) as u64),
        Value::Bytes(bytes) => Ok((bytes.len() as f64 * 0.1) as u64),
        Value::List(list) => list.iter().map(|item| traverse(&item?, budget)).sum(),
        Value::Map(map) => (map.iter())
            .map(|(key, value)| Ok(traverse(&key, budget)? + traverse(&value, budget)?))
            .sum(),
        _ => Ok(1),
    }
}
