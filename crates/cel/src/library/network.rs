//! IP addresses and CIDR ranges.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::signature::*;
use super::{Cost, Function, function, mismatch, only_text};
use crate::error::{EvalError, Outcome};
use crate::{Opaque, Value as V};

pub(super) const IP: Shape = Shape::Opaque(Opaque::Ip);
pub(super) const CIDR: Shape = Shape::Opaque(Opaque::Cidr);
const TEXT_TEST: &[Signature] = &[global(&[Str], Bool)];
const IP_TEST: &[Signature] = &[method(&[IP], Bool)];

pub(super) const FUNCTIONS: &[Function] = &[
    function("ip", &[global(&[Str], IP)], |it, budget| {
        parse_ip(only_text(it, budget)?).map(V::Ip)
    })
    .costing(Cost::Scan(1)),
    function("isIP", TEXT_TEST, |it, budget| {
        Ok(V::Bool(parse_ip(only_text(it, budget)?).is_ok()))
    })
    .costing(Cost::Scan(1)),
    function("ip.isCanonical", TEXT_TEST, |it, budget| {
        let text = only_text(it, budget)?;
        Ok(V::Bool(parse_ip(text)?.to_string() == text))
    })
    .costing(Cost::Scan(2)),
    function("family", &[method(&[IP], Int)], |it, _| {
        Ok(V::Int(if only_ip(it)?.is_ipv4() { 4 } else { 6 }))
    }),
    function("isUnspecified", IP_TEST, |it, _| {
        Ok(V::Bool(only_ip(it)?.is_unspecified()))
    }),
    function("isLoopback", IP_TEST, |it, _| {
        Ok(V::Bool(only_ip(it)?.is_loopback()))
    }),
    function("isLinkLocalMulticast", IP_TEST, |it, _| {
        Ok(V::Bool(is_link_local_multicast(only_ip(it)?)))
    }),
    function("isLinkLocalUnicast", IP_TEST, |it, _| {
        Ok(V::Bool(is_link_local_unicast(only_ip(it)?)))
    }),
    function("isGlobalUnicast", IP_TEST, |it, _| {
        Ok(V::Bool(is_global_unicast(only_ip(it)?)))
    }),
    function("cidr", &[global(&[Str], CIDR)], |it, budget| {
        Cidr::parse(only_text(it, budget)?).map(V::Cidr)
    })
    .costing(Cost::Scan(1)),
    function("isCIDR", TEXT_TEST, |it, budget| {
        Ok(V::Bool(Cidr::parse(only_text(it, budget)?).is_ok()))
    })
    .costing(Cost::Scan(1)),
    function("ip", &[method(&[CIDR], IP)], |it, _| {
        Ok(V::Ip(only_cidr(it)?.address))
    }),
    function("prefixLength", &[method(&[CIDR], Int)], |it, _| {
        Ok(V::Int(only_cidr(it)?.prefix_length.into()))
    }),
    function("masked", &[method(&[CIDR], CIDR)], |it, _| {
        let cidr = only_cidr(it)?;
        Ok(V::Cidr(Cidr {
            address: cidr.mask(cidr.address),
            ..cidr
        }))
    }),
    function(
        "containsIP",
        &[
            method(&[CIDR, IP], Bool),
            method(&[CIDR, Str], Bool).costing(Cost::Containment {
                network: false,
                parses: true,
            }),
        ],
        |it, _| match it {
            [V::Cidr(cidr), V::Ip(ip)] => Ok(V::Bool(cidr.contains(*ip))),
            [V::Cidr(cidr), V::String(text)] => Ok(V::Bool(cidr.contains(parse_ip(text)?))),
            _ => mismatch(),
        },
    )
    .costing(Cost::Containment {
        network: false,
        parses: false,
    }),
    function(
        "containsCIDR",
        &[
            method(&[CIDR, CIDR], Bool),
            method(&[CIDR, Str], Bool).costing(Cost::Containment {
                network: true,
                parses: true,
            }),
        ],
        |it, _| match it {
            [V::Cidr(cidr), V::Cidr(other)] => Ok(V::Bool(cidr.covers(*other))),
            [V::Cidr(cidr), V::String(text)] => Ok(V::Bool(cidr.covers(Cidr::parse(text)?))),
            _ => mismatch(),
        },
    )
    .costing(Cost::Containment {
        network: true,
        parses: false,
    }),
];

/// The address keeps its host bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    address: IpAddr,
    pub(super) prefix_length: u8,
}

impl Cidr {
    fn parse(text: &str) -> Outcome<Self> {
        let parse = || {
            let (address, length) = text.rsplit_once('/')?;
            let address = parse_ip(address).ok()?;
            let prefix_length: u8 = length.parse().ok()?;
            let fits = prefix_length <= if address.is_ipv4() { 32 } else { 128 };
            (fits && prefix_length.to_string() == length).then_some(Self {
                address,
                prefix_length,
            })
        };
        parse().ok_or_else(|| {
            EvalError::quoting(format!(
                "network address parse error during conversion from string: {text:?}"
            ))
        })
    }

    fn mask(self, address: IpAddr) -> IpAddr {
        let host_bits = u128::MAX.unbounded_shr(self.prefix_length.into());
        match address {
            IpAddr::V4(ip) => Ipv4Addr::from_bits(ip.to_bits() & !(host_bits >> 96) as u32).into(),
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & !host_bits).into(),
        }
    }

    fn contains(self, address: IpAddr) -> bool {
        self.mask(address) == self.mask(self.address)
    }

    fn covers(self, other: Self) -> bool {
        self.prefix_length <= other.prefix_length && self.contains(other.address)
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address, self.prefix_length)
    }
}

fn parse_ip(text: &str) -> Outcome<IpAddr> {
    match text.parse() {
        Ok(IpAddr::V6(ip)) if ip.to_ipv4_mapped().is_some() => Err(EvalError::quoting(format!(
            "IPv4-mapped IPv6 address {text:?} is not allowed"
        ))),
        Ok(ip) => Ok(ip),
        Err(_) => Err(EvalError::quoting(format!(
            "IP Address {text:?} parse error during conversion from string"
        ))),
    }
}

fn only_ip(arguments: &[V]) -> Outcome<IpAddr> {
    match arguments {
        [V::Ip(ip)] => Ok(*ip),
        _ => mismatch(),
    }
}

fn only_cidr(arguments: &[V]) -> Outcome<Cidr> {
    match arguments {
        [V::Cidr(cidr)] => Ok(*cidr),
        _ => mismatch(),
    }
}

fn is_link_local_multicast(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => matches!(ip.octets(), [224, 0, 0, _]),
        IpAddr::V6(ip) => ip.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    }
}

fn is_global_unicast(ip: IpAddr) -> bool {
    let special =
        ip.is_unspecified() || ip.is_loopback() || ip.is_multicast() || ip == Ipv4Addr::BROADCAST;
    !special && !is_link_local_unicast(ip)
}
