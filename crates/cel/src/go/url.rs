//! URLs as `net/url` reads them. Unlike a browser it normalizes nothing.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

type Parsed<T> = Result<T, &'static str>;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    /// With the port.
    pub host: String,
    pub escaped_path: String,
    pub user: Option<Vec<u8>>,
    /// What follows the scheme of `mailto:a@b`.
    opaque: String,
    pub raw_query: Option<String>,
    pub fragment: Vec<u8>,
}

impl Url {
    /// As `url.ParseRequestURI`: an absolute URL or path, in which `#` is nothing special.
    pub fn parse_request(text: &str) -> Parsed<Self> {
        Self::parse_without_fragment(text, true)
    }

    /// As `url.Parse`, for a text that `parse_request` accepts.
    pub fn parse(text: &str) -> Parsed<Self> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        Ok(Self {
            fragment: unescape(fragment)?,
            ..Self::parse_without_fragment(text, false)?
        })
    }

    fn parse_without_fragment(text: &str, request: bool) -> Parsed<Self> {
        if text.bytes().any(|b| b.is_ascii_control()) {
            return Err("net/url: invalid control character in URL");
        }
        let (scheme, rest) = split_scheme(text)?;
        let (mut rest, query) = rest
            .split_once('?')
            .map_or((rest, None), |(rest, query)| (rest, Some(query)));
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            raw_query: query.map(String::from),
            ..Self::default()
        };
        match (scheme, rest.starts_with('/')) {
            _ if text.is_empty() => return Err("empty url"),
            ("", false) if text != "*" => return Err("invalid URI for request"),
            (_, false) if text != "*" => {
                return Ok(Self {
                    opaque: rest.into(),
                    ..url
                });
            }
            _ => {}
        }
        let may_have_host = !scheme.is_empty() || !request && !rest.starts_with("///");
        if let Some(after) = rest.strip_prefix("//").filter(|_| may_have_host) {
            let authority;
            (authority, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
            url.read_authority(authority)?;
        }
        url.escaped_path = escaped_path(rest)?;
        Ok(url)
    }

    fn read_authority(&mut self, authority: &str) -> Parsed<()> {
        let (user, host) = authority
            .rsplit_once('@')
            .map_or((None, authority), |(user, host)| (Some(user), host));
        self.host = parse_host(host)?;
        if user.is_some_and(|user| !is_made_of(user, b"!$&'()*+,;=:%@")) {
            return Err("net/url: invalid userinfo");
        }
        self.user = user.map(unescape).transpose()?;
        Ok(())
    }

    pub fn hostname_and_port(&self) -> (&str, &str) {
        let split = self.host.rsplit_once(':').filter(|(_, port)| is_port(port));
        let (host, port) = split.unwrap_or((&self.host, ""));
        (
            host.strip_prefix('[')
                .and_then(|it| it.strip_suffix(']'))
                .unwrap_or(host),
            port,
        )
    }

    /// Leaves out the pairs that are malformed.
    pub fn query(&self) -> BTreeMap<String, Vec<String>> {
        let decode = |text: &str| {
            unescape(&text.replace('+', " ")).map(|it| String::from_utf8_lossy(&it).into_owned())
        };
        let mut query = BTreeMap::<_, Vec<_>>::new();
        let pairs = self.raw_query.iter().flat_map(|query| query.split('&'));
        for pair in pairs.filter(|pair| !pair.is_empty() && !pair.contains(';')) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let (Ok(name), Ok(value)) = (decode(name), decode(value)) {
                query.entry(name).or_default().push(value);
            }
        }
        query
    }
}

fn split_scheme(text: &str) -> Parsed<(&str, &str)> {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b))
    };
    match text.split_once(':') {
        Some(("", _)) => Err("missing protocol scheme"),
        Some((scheme, rest)) if is_scheme(scheme) => Ok((scheme, rest)),
        _ => Ok(("", text)),
    }
}

fn parse_host(host: &str) -> Parsed<String> {
    let Some((_, bracketed)) = host.rsplit_once('[') else {
        return match host.rsplit_once(':') {
            Some((_, port)) if !is_port(port) => Err("invalid port after host"),
            _ => unescape_host(host),
        };
    };
    let (literal, after) = bracketed.rsplit_once(']').ok_or("missing ']' in host")?;
    if !after.is_empty() && !after.strip_prefix(':').is_some_and(is_port) {
        return Err("invalid port after host");
    }
    let literal = unescape_host(literal)?;
    let (address, zone) = literal.split_once('%').unwrap_or((&literal, "none"));
    if address.parse::<Ipv6Addr>().is_err() || zone.is_empty() {
        return Err("invalid IP-literal");
    }
    Ok(format!("[{literal}]{after}"))
}

/// Only `%` and what is beyond ASCII may be escaped.
fn unescape_host(host: &str) -> Parsed<String> {
    let decoded = unescape(host)?;
    let escapes_ascii = |escape: &str| escape.starts_with(|c| c < '8') && !escape.starts_with("25");
    if host.split('%').skip(1).any(escapes_ascii) {
        return Err("invalid URL escape");
    }
    if host
        .bytes()
        .any(|b| b.is_ascii() && !is_plain(b, b"!$&'()*+,;=:[]<>\"%"))
    {
        return Err("invalid character in host name");
    }
    Ok(String::from_utf8_lossy(&decoded).into_owned())
}

/// As it was written, if that is one of the ways to write it.
fn escaped_path(raw: &str) -> Parsed<String> {
    let decoded = unescape(raw)?;
    if is_made_of(raw, b"!$&'()*+,;=:@[]%/") {
        return Ok(raw.into());
    }
    let escape = |byte: u8| match is_plain(byte, b"$&+,/:;=@") {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    Ok(decoded.into_iter().map(escape).collect())
}

fn unescape(text: &str) -> Parsed<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let escape = part
            .split_at_checked(2)
            .filter(|(hex, _)| !hex.starts_with('+'));
        let (hex, rest) = escape.ok_or("invalid URL escape")?;
        bytes.push(u8::from_str_radix(hex, 16).or(Err("invalid URL escape"))?);
        bytes.extend(rest.bytes());
    }
    Ok(bytes)
}

fn is_plain(byte: u8, also: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || also.contains(&byte)
}

fn is_made_of(text: &str, also: &[u8]) -> bool {
    text.bytes().all(|byte| is_plain(byte, also))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_digit())
}
