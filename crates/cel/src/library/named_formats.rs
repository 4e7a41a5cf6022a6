//! `format.dns1123Label().validate(name)` and its like.

use super::signature::*;
use super::{Cost, Function, function, mismatch, only_text};
use crate::error::Outcome;
use crate::go::{Url, names, strfmt};
use crate::{Budget, Opaque, Value as V};

#[derive(Debug)]
pub struct NamedFormat {
    pub(crate) name: &'static str,
    /// The server charges as if for a regular expression of this length.
    pub(super) pattern_size: u64,
    faults: fn(&str) -> Vec<String>,
}

const fn named(
    name: &'static str,
    pattern_size: u64,
    faults: fn(&str) -> Vec<String>,
) -> NamedFormat {
    NamedFormat {
        name,
        pattern_size,
        faults,
    }
}

const FORMATS: &[NamedFormat] = &[
    named("dns1123Label", 30, names::dns1123_label),
    named("dns1123Subdomain", 60, names::dns1123_subdomain),
    named("dns1035Label", 30, names::dns1035_label),
    named("qualifiedName", 60, names::qualified_name),
    named("dns1123LabelPrefix", 30, |it| {
        names::dns1123_label(&completed(it))
    }),
    named("dns1123SubdomainPrefix", 60, |it| {
        names::dns1123_subdomain(&completed(it))
    }),
    named("dns1035LabelPrefix", 30, |it| {
        names::dns1035_label(&completed(it))
    }),
    named("labelValue", 40, names::label_value),
    named("uri", 1103, uri_faults),
    named("uuid", 70, |it| {
        unless(strfmt::is_uuid(it), "does not match the UUID format")
    }),
    named("byte", 84, |it| {
        unless(strfmt::is_base64(it), "invalid base64")
    }),
    named("date", 71, |it| unless(strfmt::is_date(it), "invalid date")),
    named("datetime", 71, |it| {
        unless(strfmt::is_date_time(it), "invalid datetime")
    }),
];

const FORMAT: Shape = Shape::Opaque(Opaque::NamedFormat);
const GET: &[Signature] = &[global(&[], FORMAT)];

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "validate",
        &[method(&[FORMAT, Str], Optional(&List(&Str)))],
        validate,
    )
    .costing(Cost::NamedFormat),
    function(
        "format.named",
        &[global(&[Str], Optional(&FORMAT))],
        |it, budget| Ok(V::optional(get(only_text(it, budget)?).ok())),
    ),
    function("format.dns1123Label", GET, |_, _| get("dns1123Label")),
    function("format.dns1123Subdomain", GET, |_, _| {
        get("dns1123Subdomain")
    }),
    function("format.dns1035Label", GET, |_, _| get("dns1035Label")),
    function("format.qualifiedName", GET, |_, _| get("qualifiedName")),
    function("format.dns1123LabelPrefix", GET, |_, _| {
        get("dns1123LabelPrefix")
    }),
    function("format.dns1123SubdomainPrefix", GET, |_, _| {
        get("dns1123SubdomainPrefix")
    }),
    function("format.dns1035LabelPrefix", GET, |_, _| {
        get("dns1035LabelPrefix")
    }),
    function("format.labelValue", GET, |_, _| get("labelValue")),
    function("format.uri", GET, |_, _| get("uri")),
    function("format.uuid", GET, |_, _| get("uuid")),
    function("format.byte", GET, |_, _| get("byte")),
    function("format.date", GET, |_, _| get("date")),
    function("format.datetime", GET, |_, _| get("datetime")),
];

fn get<'a>(name: &str) -> Outcome<V<'a>> {
    let format = FORMATS.iter().find(|format| format.name == name);
    format.map(V::NamedFormat).map_or_else(mismatch, Ok)
}

fn validate<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    let [V::NamedFormat(format), V::String(text)] = arguments else {
        return mismatch();
    };
    let faults: Vec<_> = (format.faults)(text).into_iter().map(V::owned).collect();
    Ok(V::optional((!faults.is_empty()).then(|| V::list(faults))))
}

fn unless(valid: bool, fault: &str) -> Vec<String> {
    if valid {
        Vec::new()
    } else {
        vec![fault.into()]
    }
}

fn uri_faults(text: &str) -> Vec<String> {
    let fault = Url::parse_request(text).err();
    Vec::from_iter(fault.map(|cause| format!("parse {text:?}: {cause}")))
}

/// A prefix may end in a dash. The server puts one letter in place of it and the byte before.
fn completed(prefix: &str) -> String {
    match prefix.as_bytes() {
        [start @ .., _, b'-'] => String::from_utf8_lossy(start).into_owned() + "a",
        _ => prefix.into(),
    }
}
