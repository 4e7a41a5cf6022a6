//! Kubernetes' rules for names. Each check lists what is wrong, in the API server's words.

use std::borrow::Cow;

const DNS_LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const DNS_SUBDOMAIN: &str = r"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const DNS1035_LABEL: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const QUALIFIED_NAME: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const LABEL_VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";

pub fn dns_label(name: &str) -> Vec<String> {
    let complaint = if is_subdomain(name) {
        "must not contain dots"
    } else {
        DNS_LABEL
    };
    faults(name, 63, is_label(name), complaint)
}

pub fn dns_subdomain(name: &str) -> Vec<String> {
    faults(name, 253, is_subdomain(name), DNS_SUBDOMAIN)
}

pub fn dns1035_label(name: &str) -> Vec<String> {
    let valid = is_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase());
    faults(name, 63, valid, DNS1035_LABEL)
}

/// The key of a label or an annotation, or a finalizer.
pub fn qualified_name(key: &str) -> Vec<String> {
    let (mut found, name) = match key.split_once('/') {
        None => (Vec::new(), key),
        Some((_, name)) if name.contains('/') => {
            return vec![format!(
                "a qualified name {QUALIFIED_NAME} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
            )];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".into()], name),
        Some((prefix, name)) => (of_part("prefix", dns_subdomain(prefix)), name),
    };
    if name.is_empty() {
        found.push("name part must be non-empty".into());
    }
    let name_faults = faults(name, 63, is_word(name), QUALIFIED_NAME);
    found.extend(of_part("name", name_faults));
    found
}

pub fn label_value(value: &str) -> Vec<String> {
    faults(value, 63, value.is_empty() || is_word(value), LABEL_VALUE)
}

/// The least that every name must meet: it has to fit into a URL.
pub fn path_segment(name: &str) -> Vec<String> {
    if matches!(name, "." | "..") {
        return vec![format!("may not be '{name}'")];
    }
    ['/', '%']
        .into_iter()
        .filter(|forbidden| name.contains(*forbidden))
        .map(|forbidden| format!("may not contain '{forbidden}'"))
        .collect()
}

/// The name that is checked in place of a `generateName`, which may end in a dash.
pub fn as_prefix(prefix: &str) -> Cow<'_, str> {
    match prefix.strip_suffix('-') {
        // The server replaces the character before the dash as well.
        Some(rest) if !rest.is_empty() => {
            let mut kept = rest.to_owned();
            kept.pop();
            Cow::Owned(kept + "a")
        }
        _ => Cow::Borrowed(prefix),
    }
}

fn faults(name: &str, limit: usize, well_formed: bool, complaint: &str) -> Vec<String> {
    let mut found = Vec::new();
    if name.len() > limit {
        found.push(format!("must be no more than {limit} characters"));
    }
    if !well_formed {
        found.push(complaint.into());
    }
    found
}

fn of_part(part: &str, faults: Vec<String>) -> Vec<String> {
    let of_part = |fault| format!("{part} part {fault}");
    faults.into_iter().map(of_part).collect()
}

fn is_label(name: &str) -> bool {
    let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.starts_with(edge) && name.ends_with(edge) && name.chars().all(|c| edge(c) || c == '-')
}

fn is_subdomain(name: &str) -> bool {
    name.split('.').all(is_label)
}

fn is_word(name: &str) -> bool {
    let edge = |c: char| c.is_ascii_alphanumeric();
    name.starts_with(edge)
        && name.ends_with(edge)
        && name.chars().all(|c| edge(c) || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_names_have_no_faults() {
        assert!(dns_label("1-a").is_empty());
        assert!(dns_subdomain("a.b-c").is_empty());
        assert!(qualified_name("example.com/My_name").is_empty());
        assert!(label_value("").is_empty());
        assert!(dns_subdomain(&as_prefix("web-")).is_empty());
    }

    #[test]
    fn each_fault_is_named() {
        assert_eq!(dns_label("a.b"), ["must not contain dots"]);
        assert_eq!(dns1035_label("1a"), [DNS1035_LABEL]);
        assert_eq!(qualified_name("/a"), ["prefix part must be non-empty"]);
        assert_eq!(
            qualified_name(&"a".repeat(64)),
            ["name part must be no more than 63 characters"]
        );
        assert_eq!(path_segment("a%"), ["may not contain '%'"]);
    }
}
