//! Addresses of hosts and mailboxes, as Go's standard library reads them.

use std::net::{IpAddr, Ipv6Addr};

use super::{fits, is_hex};

pub fn is_ipv4(text: &str) -> bool {
    text.contains('.') && lax_ip(text).is_some()
}

pub fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, length)| {
        let bits = lax_ip(address).map(|ip| if ip.is_ipv4() { 32 } else { 128 });
        is_digits(length)
            && (length.parse::<u8>().ok().zip(bits)).is_some_and(|(length, bits)| length <= bits)
    })
}

/// Takes leading zeros, as Go did before 1.17.
fn lax_ip(text: &str) -> Option<IpAddr> {
    let mut tidy = String::new();
    for part in text.split_inclusive(['.', ':']) {
        let mut part = part;
        while let Some(rest) = part.strip_prefix('0')
            && rest.starts_with(|c: char| c.is_ascii_hexdigit())
        {
            part = rest;
        }
        tidy.push_str(part);
    }
    tidy.parse().ok()
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)]
        .into_iter()
        .any(|(separator, width)| {
            [12, 16, 40].contains(&(text.split(separator).count() * width))
                && text.split(separator).all(|group| is_hex(group, &[width]))
        })
}

/// A lone label may have a dash only as its second character; a last label has only letters.
pub fn is_hostname(text: &str) -> bool {
    let is_inner = |label: &str| {
        fits!(label, r"^[-0-9\pS\pL]+$") && !label.starts_with('-') && !label.ends_with('-')
    };
    text.len() <= 255
        && text.split('.').all(|label| label.len() <= 63)
        && match text.rsplit_once('.') {
            None => fits!(text, r"^[0-9\pS\pL]-?[0-9\pS\pL]*$"),
            Some((inner, last)) => inner.split('.').all(is_inner) && fits!(last, r"^\pL{2,}$"),
        }
}

pub fn is_email(text: &str) -> bool {
    fits!(text, &email_pattern())
}

/// One RFC 5322 mailbox, with or without a display name, or a group of one.
fn email_pattern() -> String {
    let atom = r#"[^\x00-\x20\x7f()<>\[\]:;@\\,".]"#;
    let quoted = r#"([^\x00-\x08\x0a-\x1f\x7f"\\]|\\[^\x00-\x08\x0a-\x1f\x7f])"#;
    let comments = r"([ \t]*\(([^()\\]|\\.|\([^()]*\))*\))*[ \t]*";
    let dotted = format!(r"{atom}+(\.{atom}+)*");
    let literal = r"\[([0-9]+(\.[0-9]+){3}|[[:xdigit:].]*:[[:xdigit:]:.]+)\]";
    let address = format!(r#"[ \t]*({dotted}|"{quoted}+")@[ \t]*({dotted}|{literal})"#);
    let phrase = format!(r#"([ \t]*({atom}|\.|"{quoted}*"))+{comments}"#);
    let mailbox = format!(r"({address}|({phrase})?[ \t]*<{address}>){comments}");
    format!("^({mailbox}|{phrase}:{mailbox};{comments})$")
}
