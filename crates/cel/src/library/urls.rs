//! URLs.

use std::sync::Arc;

use super::signature::*;
use super::{Cost, Function, function, mismatch, new_text, only_text};
use crate::error::{EvalError, Outcome};
use crate::go::Url;
use crate::value::{Entries, Key};
use crate::{Budget, Opaque, Value as V};

const URL: Shape = Shape::Opaque(Opaque::Url);
const PART: &[Signature] = &[method(&[URL], Str)];

pub(super) const FUNCTIONS: &[Function] = &[
    function("url", &[global(&[Str], URL)], parse).costing(Cost::Scan(1)),
    function("isURL", &[global(&[Str], Bool)], |it, budget| {
        Ok(V::Bool(Url::parse_request(only_text(it, budget)?).is_ok()))
    }),
    function("getScheme", PART, |it, budget| {
        new_text(only(it)?.scheme.clone(), budget)
    }),
    function("getHost", PART, |it, budget| {
        new_text(only(it)?.host.clone(), budget)
    }),
    function("getHostname", PART, |it, budget| {
        new_text(only(it)?.hostname_and_port().0.into(), budget)
    }),
    function("getPort", PART, |it, budget| {
        new_text(only(it)?.hostname_and_port().1.into(), budget)
    }),
    function("getEscapedPath", PART, |it, budget| {
        new_text(only(it)?.escaped_path.clone(), budget)
    }),
    function("getQuery", &[method(&[URL], Map(&Str, &List(&Str)))], query),
];

fn parse<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let text = only_text(arguments, budget)?;
    match Url::parse_request(text).and_then(|_| Url::parse(text)) {
        Ok(url) => Ok(V::Url(Arc::new(url))),
        Err(cause) => Err(EvalError::quoting(format!(
            "URL parse error during conversion from string: parse {text:?}: {cause}"
        ))),
    }
}

fn only<'v>(arguments: &'v [V]) -> Outcome<&'v Url> {
    match arguments {
        [V::Url(url)] => Ok(url),
        _ => mismatch(),
    }
}

fn query<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let entries = only(arguments)?.query().into_iter().map(|(name, values)| {
        budget.allocate_values(2 + values.len())?;
        let values = values.into_iter().map(|value| new_text(value, budget));
        Ok((
            Key::new(new_text(name, budget)?)?,
            V::list(values.collect::<Outcome<_>>()?),
        ))
    });
    entries.collect::<Outcome<Entries>>().map(V::from)
}
