//! `change: GrowOnly`, and the orders that `compare` names.

use std::cmp::Ordering;

use holdfast_core::Quantity;
use serde_json::Value;

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::format::Compare;
use crate::render::rule::FieldInCel;
use crate::render::syntax::{bind, quote};
use crate::render::variables::Variables;

/// A number in a version is padded to this many digits, so that versions sort as texts.
const DIGITS: usize = 20;
const PARTS: usize = 4;

pub struct GrowOnly(pub Option<Compare>);

impl Primitive for GrowOnly {
    /// A value that has no place in the order can't be shown to have grown.
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        let order = |old: &Value, new: &Value| match self.0 {
            Some(Compare::Version) => as_versions(old, new),
            None if needs_compare(old, new) => None,
            _ => as_quantities(old, new),
        };
        let update = field.update().filter(|(old, _)| !old.is_null());
        Ok(update.is_some_and(|(old, new)| order(&old, &new).is_none_or(Ordering::is_gt)))
    }

    fn is_broken_in_cel(&self, _: &FieldInCel<'_>, _: &mut Variables) -> String {
        let grows = match self.0 {
            Some(Compare::Version) => format!("{} <= 0", as_versions_in_cel()),
            Some(Compare::Quantity) => format!("{AS_QUANTITIES} <= 0"),
            None => format!("{AS_QUANTITIES} <= 0 && !({})", needs_compare_in_cel()),
        };
        format!("was != null && was != now && !({grows})")
    }

    fn message(&self, name: &str) -> String {
        match self.0 {
            Some(Compare::Version) => format!("{name} may only move to a later version"),
            _ => format!("{name} may only grow"),
        }
    }

    fn closer_message(&self, field: &Field<'_, '_>) -> Option<String> {
        let (old, new) = field.update().filter(|_| self.0.is_none())?;
        needs_compare(&old, &new).then(|| ambiguous(field.rule.name()))
    }

    fn closer_message_in_cel(&self, field: &FieldInCel<'_>, usual: String) -> String {
        match self.0 {
            None => format!(
                "{} ? {} : {usual}",
                needs_compare_in_cel(),
                quote(&ambiguous(field.rule.name()))
            ),
            Some(_) => usual,
        }
    }

    fn looks_inside(&self) -> bool {
        false
    }

    fn forbids_removal(&self) -> bool {
        true
    }
}

fn ambiguous(name: &str) -> String {
    format!(
        "{name} may only grow, and the policy must say in which order, with compare: Version or Quantity"
    )
}

/// Two strings that are versions, and that as quantities rank differently or not at all.
fn needs_compare(old: &Value, new: &Value) -> bool {
    old.is_string()
        && new.is_string()
        && as_versions(old, new).is_some_and(|order| as_quantities(old, new) != Some(order))
}

fn needs_compare_in_cel() -> String {
    let differently = bind(
        "order",
        &as_versions_in_cel(),
        &format!("order != 2 && order != {AS_QUANTITIES}"),
    );
    format!("type(was) == string && type(now) == string && {differently}")
}

fn as_quantities(old: &Value, new: &Value) -> Option<Ordering> {
    if let (Some(old), Some(new)) = (old.as_i64(), new.as_i64()) {
        return Some(old.cmp(&new));
    }
    if let (Some(old), Some(new)) = (old.as_f64(), new.as_f64()) {
        return old.partial_cmp(&new);
    }
    // An exponent of a billion would keep the API server computing.
    let is_huge = |text: &str| {
        let exponent = text.rsplit_once(['e', 'E']);
        exponent.is_some_and(|(_, exponent)| exponent.trim_start_matches(['+', '-']).len() > 3)
    };
    let quantity = |value| Quantity::parse(&spelt(value).filter(|text| !is_huge(text))?).ok();
    Some(quantity(old)?.cmp(&quantity(new)?))
}

/// -1, 0 or 1 as `was` is less than, equal to or more than `now`, and 2 if they have no order.
const AS_QUANTITIES: &str = "([was, now].all(v, type(v) == int || type(v) == double) ? (was < now ? -1 : was == now ? 0 : 1) \
    : [was, now].all(v, (type(v) == int || type(v) == double || type(v) == string) && !string(v).matches('[eE][-+]?[0-9]{4}') && isQuantity(string(v))) \
    ? quantity(string(was)).compareTo(quantity(string(now))) : 2)";

fn spelt(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn as_versions(old: &Value, new: &Value) -> Option<Ordering> {
    Some(sort_key(&spelt(old)?)?.cmp(&sort_key(&spelt(new)?)?))
}

/// The padded numbers, then `~` for a release, which sorts after any pre-release's identifiers.
fn sort_key(version: &str) -> Option<String> {
    let is_label = |text: &&str| {
        !text.is_empty()
            && text
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b".-".contains(&it))
    };
    let padded = |text: &str| {
        let is_number =
            (1..=DIGITS).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_digit());
        is_number.then(|| format!("{text:0>DIGITS$}"))
    };
    let version = version.strip_prefix('v').unwrap_or(version);
    let (version, build) = version.split_once('+').unwrap_or((version, "0"));
    let (numbers, pre_release) = match version.split_once('-') {
        Some((numbers, rest)) => (numbers, Some(Some(rest).filter(is_label)?)),
        None => (version, None),
    };
    let numbers: String = numbers.split('.').map(padded).collect::<Option<_>>()?;
    let identifier =
        |text: &str| padded(text).map_or_else(|| format!(" 1{text}"), |it| format!(" 0{it}"));
    let rest = pre_release.map_or("~".into(), |it| {
        it.split('.').map(identifier).collect::<String>()
    });
    let width = PARTS * DIGITS;
    (is_label(&build) && numbers.len() <= width).then(|| format!("{numbers:0<width$}{rest}"))
}

/// As [`AS_QUANTITIES`]. Not by the server's `semver`, which 1.33 doesn't take in a new policy.
fn as_versions_in_cel() -> String {
    let number = format!("[0-9]{{1,{DIGITS}}}");
    let shape = format!(
        "^v?{number}([.]{number}){{0,{}}}(-[-.0-9A-Za-z]+)?([+][-.0-9A-Za-z]+)?$",
        PARTS - 1
    );
    let padded = format!(r#"("{}" + n).substring(size(n))"#, "0".repeat(DIGITS));
    let numbers = format!(
        r#"(p[0].replace("v", "") + ".0.0.0").split(".").transformList(i, n, i < {PARTS}, {padded}).join("")"#
    );
    let identifiers = format!(
        r#"p[1].split(".").map(n, n.matches("^{number}$") ? " 0" + {padded} : " 1" + n).join("")"#
    );
    let keys = format!(
        r#"[was, now].map(v, string(v).split("+")[0].split("-", 2)).map(p, {numbers} + (size(p) == 1 ? "~" : {identifiers}))"#
    );
    format!(
        r#"([was, now].all(v, (type(v) == int || type(v) == double || type(v) == string) && string(v).matches("{shape}")) ? {} : 2)"#,
        bind(
            "keys",
            &keys,
            "keys[0] < keys[1] ? -1 : keys[0] == keys[1] ? 0 : 1"
        )
    )
}

#[cfg(test)]
mod tests {
    use super::sort_key;

    #[test]
    fn versions_sort_in_semantic_order() {
        let ascending = "0.9 1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-alpha-1 1-rc.9 1-rc.10 v1 1.0.0.1 1.9 1.10";
        let keys: Vec<_> = ascending
            .split(' ')
            .map(|it| sort_key(it).unwrap())
            .collect();
        assert!(keys.is_sorted_by(|a, b| a < b));
        assert_eq!(sort_key("v1.02+build.5"), sort_key("1.2.0"));
        for no_version in [
            "",
            "latest",
            "1.",
            "1..2",
            "1.2.3.4.5",
            "1-",
            "1+",
            "1.2 ",
            "vv1",
            "1Gi",
        ] {
            assert_eq!(sort_key(no_version), None, "{no_version}");
        }
    }
}
