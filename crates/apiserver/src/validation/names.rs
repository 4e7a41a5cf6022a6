//! Formats of texts. Each function returns the faults in the server's words, and allocates nothing if there is none.

use holdfast_cel::go::names as go;
pub use holdfast_cel::go::names::{
    dns1035_label as letter_first_label, dns1123_label as label, dns1123_subdomain as subdomain,
    label_value, path_segment, qualified_name as qualified,
};

pub type Format = fn(&str) -> Vec<String>;

const CONFIG_KEY: &str = "a valid config key must consist of alphanumeric characters, '-', '_' or '.' (e.g. 'key.name',  or 'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+')";
const HEADER: &str = "a valid HTTP header must consist of alphanumeric characters or '-' (e.g. 'X-Header-Name', regex used for validation is '[-A-Za-z0-9]+')";
const WILDCARD: &str = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character (e.g. '*.example.com')";
const SEARCH_DOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com')";
const LONG: &str = "must be no more than 253 characters";

/// The details of the conditions that hold.
pub fn faults<const N: usize>(checks: [(bool, &str); N]) -> Vec<String> {
    let failed = checks.into_iter().filter(|(failed, _)| *failed);
    failed.map(|(_, detail)| detail.into()).collect()
}

fn consists_of(text: &str, signs: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

fn is_lower_alphanumeric(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit()
}

/// A DNS label of any length that may have underscores inside.
pub fn is_underscored_label(text: &str) -> bool {
    text.starts_with(is_lower_alphanumeric)
        && text.ends_with(is_lower_alphanumeric)
        && text
            .chars()
            .all(|c| is_lower_alphanumeric(c) || c == '-' || c == '_')
}

pub fn port_name(name: &str) -> Vec<String> {
    faults([
        (name.len() > 15, "must be no more than 15 characters"),
        (
            name.is_empty() || !name.chars().all(|c| is_lower_alphanumeric(c) || c == '-'),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (
            !name.contains(|c: char| c.is_ascii_lowercase()),
            "must contain at least one letter (a-z)",
        ),
        (name.contains("--"), "must not contain consecutive hyphens"),
        (
            name.starts_with('-') || name.ends_with('-'),
            "must not begin or end with a hyphen",
        ),
    ])
}

/// A key of a ConfigMap or Secret.
pub fn config_key(key: &str) -> Vec<String> {
    faults([
        (key.len() > 253, LONG),
        (!consists_of(key, "-._"), CONFIG_KEY),
        (key == ".", "must not be '.'"),
        (key == "..", "must not be '..'"),
        (
            key != ".." && key.starts_with(".."),
            "must not start with '..'",
        ),
    ])
}

pub fn variable(name: &str) -> Vec<String> {
    faults([(
        !name
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
        "a valid environment variable name must consist only of printable ASCII characters other than '='",
    )])
}

pub fn header(name: &str) -> Vec<String> {
    faults([(!consists_of(name, "-"), HEADER)])
}

/// An annotation's key or a provisioner, whose prefix may have capitals.
pub fn qualified_in_any_case(name: &str) -> Vec<String> {
    match name.contains(char::is_uppercase) {
        true => qualified(&name.to_lowercase()),
        false => qualified(name),
    }
}

/// The name of a CSI or device driver.
pub fn driver(name: &str) -> Vec<String> {
    let mut found = faults([(name.len() > 63, "may not be more than 63 bytes")]);
    found.extend(subdomain(&name.to_lowercase()));
    found
}

/// A subdomain that may end in a dash, as a `generateName` may.
pub fn subdomain_prefix(name: &str) -> Vec<String> {
    match name.strip_suffix('-').filter(|stem| !stem.is_empty()) {
        Some(stem) => subdomain(&format!("{stem}a")),
        None => subdomain(name),
    }
}

/// A subdomain whose first label may be `*`.
pub fn host(name: &str) -> Vec<String> {
    if !name.contains('*') {
        return subdomain(name);
    }
    let is_wildcard = name
        .strip_prefix("*.")
        .is_some_and(|rest| subdomain(rest).is_empty());
    faults([(name.len() > 253, LONG), (!is_wildcard, WILDCARD)])
}

pub fn search_domain(name: &str) -> Vec<String> {
    let domain = name.strip_suffix('.').unwrap_or(name);
    let is_label = |label: &str| is_underscored_label(label.strip_prefix('_').unwrap_or(label));
    faults([
        (domain.len() > 253, LONG),
        (
            name != "." && !domain.split('.').all(is_label),
            SEARCH_DOMAIN,
        ),
    ])
}

/// A name of at least two labels, with or without the final dot.
pub fn domain(name: &str) -> Vec<String> {
    let name = name.strip_suffix('.').unwrap_or(name);
    let mut found = subdomain(name);
    if found.is_empty() {
        found = faults([(
            !name.contains('.'),
            "should be a domain with at least two segments separated by dots",
        )]);
        found.extend(name.split('.').flat_map(go::dns1123_label));
    }
    found
}

/// A controller's name, such as `acme.io/foo`.
pub fn domain_prefixed_path(text: &str) -> Vec<String> {
    match text.split_once('/') {
        Some((host, path)) if !host.is_empty() && !path.is_empty() => {
            let detail =
                r"Invalid path (regex used for validation is '[A-Za-z0-9/\-._~%!$&'()*+,;=:]+')";
            [
                subdomain(host),
                faults([(!consists_of(path, "/-._~%!$&'()*+,;=:"), detail)]),
            ]
            .concat()
        }
        _ => vec![r#"must be a domain-prefixed path (such as "acme.io/foo")"#.into()],
    }
}

pub fn signer(name: &str) -> Vec<String> {
    let Some((host, path)) = name.split_once('/').filter(|(_, path)| !path.contains('/')) else {
        return vec![
            "must be a fully qualified domain and path of the form 'example.com/signer-name'"
                .into(),
        ];
    };
    let mut found = faults([
        (host.len() > 253, "may not be more than 253 bytes"),
        (
            !host.contains('.'),
            "should be a domain with at least two segments separated by dots",
        ),
        (name.len() > 571, "may not be more than 571 bytes"),
    ]);
    for (part, format) in [(host, label as Format), (path, subdomain)] {
        let first = part.split('.').find_map(|it| Some((it, format(it).pop()?)));
        found.extend(first.map(|(it, fault)| format!("validating label {it:?}: {fault}")));
    }
    found
}

pub fn path_without_backsteps(path: &str) -> Vec<String> {
    faults([(
        path.split('/').any(|part| part == ".."),
        "must not contain '..'",
    )])
}

pub fn descending_path(path: &str) -> Vec<String> {
    let mut found = faults([(path.starts_with('/'), "must be a relative path")]);
    found.extend(path_without_backsteps(path));
    found
}

/// A file in a volume that the kubelet writes, which keeps the names that start with `..` for itself.
pub fn volume_file(path: &str) -> Vec<String> {
    let mut found = descending_path(path);
    found.extend(faults([(
        path.starts_with("..") && !path.starts_with("../"),
        "must not start with '..'",
    )]));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_its_edge() {
        let cases: [(Format, &str, &str); 10] = [
            (port_name, "h2-c", "8080"),
            (config_key, ".env", "..env"),
            (variable, "1 a.b", "a=b"),
            (host, "*.example.com", "a.*.com"),
            (search_domain, "_sip._tcp.example.com.", "a_.com"),
            (domain, "example.com.", "localhost"),
            (domain_prefixed_path, "acme.io/a/b", "acme.io/"),
            (signer, "example.com/a.b", "example/a"),
            (volume_file, "a/..b", "..b"),
            (subdomain_prefix, "web-", "-"),
        ];
        for (format, good, bad) in cases {
            assert_eq!(format(good), [""; 0], "{good}");
            assert!(!format(bad).is_empty(), "{bad}");
        }
    }
}
