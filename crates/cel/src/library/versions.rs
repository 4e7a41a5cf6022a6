//! Semantic versions.

use std::sync::Arc;

use semver::Version;

use holdfast_core::KubeVersion;

use super::signature::*;
use super::{Cost, Function, function, mismatch};
use crate::error::{EvalError, Outcome};
use crate::{Opaque, Value as V};

pub(super) const SEMVER: Shape = Shape::Opaque(Opaque::Semver);
const PART: &[Signature] = &[method(&[SEMVER], Int)];

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "semver",
        &[global(&[Str], SEMVER), global(&[Str, Bool], SEMVER)],
        |it, _| {
            let version = read(it)?.map_err(|cause| {
                EvalError::quoting(format!("invalid semantic version: {cause}"))
            })?;
            Ok(V::Semver(Arc::new(version)))
        },
    )
    .costing(Cost::Scan(1))
    .since(KubeVersion::V1_34),
    function(
        "isSemver",
        &[global(&[Str], Bool), global(&[Str, Bool], Bool)],
        |it, _| Ok(V::Bool(read(it)?.is_ok())),
    )
    .costing(Cost::Scan(1))
    .since(KubeVersion::V1_34),
    function("major", PART, |it, _| part(it, |version| version.major)),
    function("minor", PART, |it, _| part(it, |version| version.minor)),
    function("patch", PART, |it, _| part(it, |version| version.patch)),
];

fn part<'a>(arguments: &[V<'a>], pick: fn(&Version) -> u64) -> Outcome<V<'a>> {
    match arguments {
        [V::Semver(version)] => Ok(V::Int(pick(version).cast_signed())),
        _ => mismatch(),
    }
}

fn read(arguments: &[V]) -> Outcome<Result<Version, String>> {
    match arguments {
        [V::String(text)] | [V::String(text), V::Bool(false)] => Ok(parse(text)),
        [V::String(text), V::Bool(true)] => Ok(parse(&normalized(text))),
        _ => mismatch(),
    }
}

fn parse(text: &str) -> Result<Version, String> {
    let version = Version::parse(text).map_err(|cause| cause.to_string())?;
    let too_large = |part: &str| {
        !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit()) && part.parse::<u64>().is_err()
    };
    if version.pre.split('.').any(too_large) {
        return Err("a pre-release number is too large".into());
    }
    Ok(version)
}

/// Drops a `v` and leading zeros, and fills in a missing minor and patch.
fn normalized(text: &str) -> String {
    let parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    let mut parts: Vec<_> = parts
        .map(|part| match part.trim_start_matches('0') {
            _ if part.len() <= 1 => part.to_owned(),
            rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
            rest => format!("0{rest}"),
        })
        .collect();
    parts.resize(3, "0".into());
    parts.join(".")
}
