//! IP addresses and ranges. Older fields take ambiguous spellings, with a warning, until `StrictIPCIDRValidation`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Errors, Field, names};
use crate::gates::Gate;

pub const PROTOCOLS: &[&str] = &["SCTP", "TCP", "UDP"];

const NO_ADDRESS: &str = "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)";
const NO_RANGE: &str = "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)";

fn decimal<T: std::str::FromStr>(digits: &str) -> Option<T> {
    digits
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| digits.parse().ok())?
}

fn padded_v4(text: &str) -> Option<Ipv4Addr> {
    let mut parts = text.split('.').map(decimal);
    let address = Ipv4Addr::new(
        parts.next()??,
        parts.next()??,
        parts.next()??,
        parts.next()??,
    );
    parts.next().is_none().then_some(address)
}

/// Takes leading zeros too. An IPv4-mapped address stays IPv6.
fn parse_as_written(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| match text.rsplit_once(':') {
        Some((head, tail)) => format!("{head}:{}", padded_v4(tail)?).parse().ok(),
        None => padded_v4(text).map(IpAddr::V4),
    })
}

pub fn parse_address(text: &str) -> Option<IpAddr> {
    parse_as_written(text).map(|address| address.to_canonical())
}

fn is_mapped(address: IpAddr) -> bool {
    address != address.to_canonical()
}

#[derive(Clone, Copy)]
pub struct Range {
    address: IpAddr,
    length: u32,
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/')?;
        let range = Self {
            address: parse_as_written(address)?,
            length: decimal(length)?,
        };
        (range.length <= range.width()).then_some(range)
    }

    fn width(self) -> u32 {
        if self.address.is_ipv4() { 32 } else { 128 }
    }

    pub fn is_ipv4(self) -> bool {
        self.masked().address.is_ipv4()
    }

    /// Without the bits beyond its length, and as IPv4 if it is mapped.
    fn masked(self) -> Self {
        let mask = u128::MAX
            .checked_shl(self.width() - self.length)
            .unwrap_or_default();
        let address: IpAddr = match self.address {
            IpAddr::V4(address) => Ipv4Addr::from(address.to_bits() & mask as u32).into(),
            IpAddr::V6(address) => Ipv6Addr::from(address.to_bits() & mask).into(),
        };
        let length = if is_mapped(address) {
            self.length.saturating_sub(96)
        } else {
            self.length
        };
        Self {
            address: address.to_canonical(),
            length,
        }
    }

    pub fn strictly_contains(self, other: Self) -> bool {
        let (outer, inner) = (self.masked(), other.masked());
        outer.width() == inner.width()
            && outer.length < inner.length
            && Self {
                length: outer.length,
                ..inner
            }
            .masked()
            .address
                == outer.address
    }

    fn has_host_bits(self) -> bool {
        self.masked().address != self.address.to_canonical()
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.address, self.length)
    }
}

fn ambiguity_of_address(text: &str) -> Option<&'static str> {
    match text.parse() {
        Ok(address) => is_mapped(address).then_some("must not be an IPv4-mapped IPv6 address"),
        Err(_) => Some("must not have leading 0s"),
    }
}

fn odd_spelling_of_range(text: &str, range: Range) -> Option<&'static str> {
    let (address, length) = text.split_once('/')?;
    if address.parse::<IpAddr>().is_err() || length.len() > 1 && length.starts_with('0') {
        return Some("must not have leading 0s in IP or prefix length");
    }
    is_mapped(range.address).then_some("must not have an IPv4-mapped IPv6 address")
}

fn ambiguity_of_range(text: &str, range: Range) -> Option<&'static str> {
    odd_spelling_of_range(text, range).or(range
        .has_host_bits()
        .then_some("must not have bits set beyond the prefix length"))
}

/// An update may keep an ambiguous address that the stored object has.
pub fn address(field: Field, errors: &mut Errors) -> Option<IpAddr> {
    let parsed = parse_address(field.text());
    match (parsed, ambiguity_of_address(field.text())) {
        (None, _) => errors.invalid(field, NO_ADDRESS),
        (Some(address), Some(detail)) if errors.has(Gate::StrictIPCIDRValidation) => {
            errors.tolerable(field.text(), |errors| {
                errors.invalid(field, detail);
                errors.hint(format!("write {address}"));
            });
        }
        _ => {}
    }
    parsed
}

/// `text` is the field's, or a part of it.
pub fn range(field: Field, text: &str, errors: &mut Errors) -> Option<Range> {
    let Some(range) = Range::parse(text) else {
        errors.invalid_as(field, text, NO_RANGE);
        return None;
    };
    if let Some(detail) = ambiguity_of_range(text, range)
        && errors.has(Gate::StrictIPCIDRValidation)
    {
        errors.tolerable(text, |errors| {
            errors.invalid_as(field, text, detail);
            errors.hint(format!("the range is {}", range.masked()));
        });
    }
    Some(range)
}

pub fn one_range_of_each_family(list: Field, errors: &mut Errors) {
    let families: Vec<bool> = list
        .texts()
        .filter_map(Range::parse)
        .map(Range::is_ipv4)
        .collect();
    if list.len() > 2 || matches!(families[..], [a, b] if a == b) {
        errors.invalid(list, "may specify no more than one CIDR for each IP family");
    }
}

fn canonical(text: &str, ambiguity: Option<&str>, canonical: String) -> Vec<String> {
    match ambiguity {
        Some(detail) => vec![detail.into()],
        None => names::faults([(
            text != canonical,
            &format!("must be in canonical form ({canonical:?})"),
        )]),
    }
}

pub fn canonical_address(text: &str) -> Vec<String> {
    match parse_address(text) {
        Some(address) => canonical(text, ambiguity_of_address(text), address.to_string()),
        None => vec![NO_ADDRESS.into()],
    }
}

pub fn canonical_range(text: &str) -> Vec<String> {
    match Range::parse(text) {
        Some(range) => canonical(text, ambiguity_of_range(text, range), range.to_string()),
        None => vec![NO_RANGE.into()],
    }
}

/// An address that other machines can send to.
pub fn reachable(field: Field, address: IpAddr, errors: &mut Errors) {
    let (is_link_local, is_local_multicast) = match address {
        IpAddr::V4(address) => (
            address.is_link_local(),
            matches!(address.octets(), [224, 0, 0, _]),
        ),
        IpAddr::V6(address) => (
            address.is_unicast_link_local(),
            address.segments()[0] & 0xff0f == 0xff02,
        ),
    };
    if address.is_unspecified() {
        errors.invalid(field, format!("may not be unspecified ({})", field.text()));
    }
    for detail in names::faults([
        (
            address.is_loopback(),
            "may not be in the loopback range (127.0.0.0/8, ::1/128)",
        ),
        (
            is_link_local,
            "may not be in the link-local range (169.254.0.0/16, fe80::/10)",
        ),
        (
            is_local_multicast,
            "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)",
        ),
    ]) {
        errors.invalid(field, detail);
    }
}

pub fn endpoint(field: Field, errors: &mut Errors) -> Option<IpAddr> {
    address(field, errors).inspect(|address| reachable(field, *address, errors))
}

pub fn warn_of_address(field: Field, errors: &mut Errors) {
    let text = field.text();
    let Some(address) = parse_address(text) else {
        return;
    };
    if ambiguity_of_address(text).is_some() {
        errors.warn(field, format!("non-standard IP address {text:?} will be considered invalid in a future Kubernetes release: use \"{address}\""));
    } else if address.is_ipv6() && address.to_string() != text {
        errors.warn(
            field,
            format!("IPv6 address {text:?} should be in RFC 5952 canonical format (\"{address}\")"),
        );
    }
}

pub fn warn_of_range(field: Field, errors: &mut Errors) {
    let text = field.text();
    let Some(range) = Range::parse(text) else {
        return;
    };
    let network = range.masked();
    if range.has_host_bits() {
        let single = Range {
            address: range.address.to_canonical(),
            length: range.width(),
        };
        errors.warn(field, format!("CIDR value {text:?} is ambiguous in this context (should be \"{network}\" or \"{single}\"?)"));
    }
    if odd_spelling_of_range(text, range).is_some() {
        errors.warn(field, format!("non-standard CIDR value {text:?} will be considered invalid in a future Kubernetes release: use \"{network}\""));
    } else if !range.has_host_bits() && range.to_string() != text {
        errors.warn(
            field,
            format!(
                "IPv6 CIDR value {text:?} should be in RFC 5952 canonical format (\"{range}\")"
            ),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ambiguous_spellings_parse_but_are_not_canonical() {
        for text in ["010.0.0.1", "::ffff:10.0.0.1", "::ffff:10.0.0.01"] {
            assert_eq!(parse_address(text), Some([10, 0, 0, 1].into()), "{text}");
            assert_eq!(canonical_address(text).len(), 1, "{text}");
        }
        assert_eq!(parse_address("10.0.0.+1"), None);
        assert_eq!(
            canonical_range("10.0.0.1/8"),
            ["must not have bits set beyond the prefix length"]
        );
        assert_eq!(canonical_range("::/0"), [""; 0]);
    }

    #[test]
    fn a_range_strictly_contains_only_smaller_ones_of_its_family() {
        let contains = |outer, inner| {
            Range::parse(outer)
                .unwrap()
                .strictly_contains(Range::parse(inner).unwrap())
        };
        assert!(contains("0.0.0.0/0", "10.0.0.0/8") && contains("fd00::/8", "fd00:1::/64"));
        assert!(!contains("10.0.0.0/8", "10.0.0.0/8") && !contains("10.0.0.0/8", "11.0.0.0/16"));
        assert!(!contains("::/0", "10.0.0.0/8"));
    }
}
