//! Kubernetes' rules for names. Each function returns the faults, in the server's words.

const DNS1123_LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const DNS1123_SUBDOMAIN: &str = r"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const DNS1035_LABEL: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const NAME_PART: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const LABEL_VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";

pub fn dns1123_label(name: &str) -> Vec<String> {
    let fault = || {
        if is_subdomain(name) {
            "must not contain dots"
        } else {
            DNS1123_LABEL
        }
    };
    faults(name, 63, (!is_label(name)).then(fault))
}

pub fn dns1123_subdomain(name: &str) -> Vec<String> {
    faults(
        name,
        253,
        (!is_subdomain(name)).then_some(DNS1123_SUBDOMAIN),
    )
}

pub fn dns1035_label(name: &str) -> Vec<String> {
    let valid = is_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase());
    faults(name, 63, (!valid).then_some(DNS1035_LABEL))
}

pub fn label_value(value: &str) -> Vec<String> {
    faults(
        value,
        63,
        (!value.is_empty() && !is_name_part(value)).then_some(LABEL_VALUE),
    )
}

/// The key of a label or annotation: `example.com/name`.
pub fn qualified_name(key: &str) -> Vec<String> {
    let (prefix_faults, name) = match key.split_once('/') {
        None => (Vec::new(), key),
        Some((_, name)) if name.contains('/') => {
            return vec![format!(
                "a qualified name {NAME_PART} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
            )];
        }
        Some(("", name)) => (vec!["must be non-empty".into()], name),
        Some((prefix, name)) => (dns1123_subdomain(prefix), name),
    };
    let name_faults = (name
        .is_empty()
        .then(|| "must be non-empty".into())
        .into_iter())
    .chain(faults(name, 63, (!is_name_part(name)).then_some(NAME_PART)));
    (prefix_faults
        .iter()
        .map(|fault| format!("prefix part {fault}")))
    .chain(name_faults.map(|fault| format!("name part {fault}")))
    .collect()
}

/// The least that every name must meet: it has to fit into a URL.
pub fn path_segment(name: &str) -> Vec<String> {
    if matches!(name, "." | "..") {
        return vec![format!("may not be '{name}'")];
    }
    let forbidden = name
        .matches(['/', '%'])
        .collect::<std::collections::BTreeSet<_>>();
    forbidden
        .iter()
        .rev()
        .map(|it| format!("may not contain '{it}'"))
        .collect()
}

fn faults(text: &str, longest: usize, shape: Option<&str>) -> Vec<String> {
    let length =
        (text.len() > longest).then(|| format!("must be no more than {longest} characters"));
    length.into_iter().chain(shape.map(String::from)).collect()
}

fn is_made_of(text: &str, anywhere: fn(char) -> bool, inside: &[char]) -> bool {
    text.starts_with(anywhere)
        && text.ends_with(anywhere)
        && text.chars().all(|c| anywhere(c) || inside.contains(&c))
}

fn is_label(text: &str) -> bool {
    is_made_of(
        text,
        |c| c.is_ascii_lowercase() || c.is_ascii_digit(),
        &['-'],
    )
}

fn is_subdomain(text: &str) -> bool {
    text.split('.').all(is_label)
}

fn is_name_part(text: &str) -> bool {
    is_made_of(text, |c| c.is_ascii_alphanumeric(), &['-', '_', '.'])
}
