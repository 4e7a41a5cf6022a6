//! Strings. Every position counts code points.

use std::ops::Range;

use super::signature::*;
use super::{Cost, Function, function, lists, mismatch, new_text, only_text, position};
use crate::error::{EvalError, Outcome};
use crate::value::Text;
use crate::{Budget, Value as V};

const CHANGE: &[Signature] = &[method(&[Str], Str)];
const AFFIX: &[Signature] = &[method(&[Str, Str], Bool).costing(Cost::Scan(1))];
const LOOK_FOR: &[Signature] = &[
    method(&[Str, Str], Int),
    method(&[Str, Str, Int], Int),
    method(&[List(&A), A], Int),
];

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "contains",
        &[method(&[Str, Str], Bool).costing(Cost::ScanProduct)],
        |it, budget| test(it, budget, |text, part| text.contains(part)),
    ),
    function("startsWith", AFFIX, |it, budget| {
        test(it, budget, |text, part| text.starts_with(part))
    }),
    function("endsWith", AFFIX, |it, budget| {
        test(it, budget, |text, part| text.ends_with(part))
    }),
    function("charAt", &[method(&[Str, Int], Str)], char_at),
    function("indexOf", LOOK_FOR, index_of).costing(Cost::Traverse),
    function("lastIndexOf", LOOK_FOR, last_index_of).costing(Cost::Traverse),
    function("lowerAscii", CHANGE, |it, budget| {
        new_text(only_text(it, budget)?.to_ascii_lowercase(), budget)
    })
    .costing(Cost::Scan(1)),
    function("upperAscii", CHANGE, |it, budget| {
        new_text(only_text(it, budget)?.to_ascii_uppercase(), budget)
    })
    .costing(Cost::Scan(1)),
    function("trim", CHANGE, |it, budget| {
        new_text(only_text(it, budget)?.trim().into(), budget)
    })
    .costing(Cost::Scan(1)),
    function(
        "substring",
        &[method(&[Str, Int], Str), method(&[Str, Int, Int], Str)],
        substring,
    )
    .costing(Cost::Scan(1)),
    function(
        "replace",
        &[
            method(&[Str, Str, Str], Str),
            method(&[Str, Str, Str, Int], Str),
        ],
        replace,
    )
    .costing(Cost::Scan(2)),
    function(
        "split",
        &[
            method(&[Str, Str], List(&Str)),
            method(&[Str, Str, Int], List(&Str)),
        ],
        split,
    )
    .costing(Cost::Scan(2)),
    function(
        "join",
        &[method(&[List(&Str)], Str), method(&[List(&Str), Str], Str)],
        join,
    )
    .costing(Cost::ScanResultTwice),
    function("strings.quote", &[global(&[Str], Str)], quote).costing(Cost::Scan(1)),
];

fn test<'a>(arguments: &[V<'a>], budget: &Budget, holds: fn(&str, &str) -> bool) -> Outcome<V<'a>> {
    let [V::String(text), V::String(part)] = arguments else {
        return mismatch();
    };
    budget.read(text.len())?;
    Ok(V::Bool(holds(text, part)))
}

fn out_of_range(index: i64) -> EvalError {
    EvalError::quoting(format!("index out of range: {index}"))
}

/// Where a code point starts. The end of the text counts as one.
fn offset(text: &str, index: i64) -> Outcome<usize> {
    let mut starts = text.char_indices().map(|it| it.0).chain([text.len()]);
    let start = usize::try_from(index)
        .ok()
        .and_then(|index| starts.nth(index));
    start.ok_or_else(|| out_of_range(index))
}

fn char_at<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::String(text), V::Int(index)] = arguments else {
        return mismatch();
    };
    let start = offset(text, *index)?;
    budget.step(start)?;
    Ok(V::String(
        text.slice(start..text.ceil_char_boundary(start + 1)),
    ))
}

fn substring<'a>(arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::String(text), V::Int(start)] => {
            Ok(V::String(text.slice(offset(text, *start)?..text.len())))
        }
        [V::String(_), V::Int(start), V::Int(end)] if start > end => Err(EvalError::quoting(
            format!("invalid substring range. start: {start}, end: {end}"),
        )),
        [V::String(text), V::Int(start), V::Int(end)] => Ok(V::String(
            text.slice(offset(text, *start)?..offset(text, *end)?),
        )),
        _ => mismatch(),
    }
}

/// `find` is given the offset of the code point `from`, and returns an offset.
fn look_for<'a>(
    text: &str,
    part: &str,
    from: i64,
    find: impl FnOnce(usize) -> Option<usize>,
) -> Outcome<V<'a>> {
    if part.is_empty() {
        return Ok(V::Int(from));
    }
    if from < 0 {
        return Err(out_of_range(from));
    }
    let start = offset(text, from).ok().filter(|start| *start < text.len());
    Ok(position(
        start
            .and_then(find)
            .map(|found| text[..found].chars().count()),
    ))
}

fn index_of<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let (text, part, from) = match arguments {
        [V::List(list), item] => return lists::first_place(list.iter().enumerate(), item, budget),
        [V::String(text), V::String(part)] => (text, part, 0),
        [V::String(text), V::String(part), V::Int(from)] => (text, part, *from),
        _ => return mismatch(),
    };
    look_for(text, part, from, |start| {
        Some(start + text[start..].find(&**part)?)
    })
}

fn last_index_of<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    match arguments {
        [V::List(list), item] => {
            lists::first_place((0..list.len()).rev().zip(list.iter().rev()), item, budget)
        }
        [V::String(text), V::String(part)] => Ok(position(
            text.rfind(&**part)
                .map(|found| text[..found].chars().count()),
        )),
        [V::String(text), V::String(part), V::Int(from)] => look_for(text, part, *from, |start| {
            text[..text.floor_char_boundary(start + part.len())].rfind(&**part)
        }),
        _ => mismatch(),
    }
}

/// An optional last argument that bounds a count. A negative one does not.
pub(super) fn limit(rest: &[V]) -> Outcome<usize> {
    match rest {
        [] => Ok(usize::MAX),
        [V::Int(limit)] => Ok(usize::try_from(*limit).unwrap_or(usize::MAX)),
        _ => mismatch(),
    }
}

fn replace<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::String(text), V::String(old), V::String(new), rest @ ..] = arguments else {
        return mismatch();
    };
    let count = text.matches(&**old).take(limit(rest)?).count();
    budget.step(text.len().saturating_add(count.saturating_mul(new.len())))?;
    Ok(V::owned(text.replacen(&**old, new, count)))
}

pub(super) fn slices<'a>(
    text: &Text<'a>,
    parts: impl Iterator<Item = Range<usize>>,
    budget: &Budget,
) -> Outcome<V<'a>> {
    let slice = |part| {
        budget
            .allocate_values(1)
            .map(|()| V::String(text.slice(part)))
    };
    parts.map(slice).collect::<Outcome<_>>().map(V::list)
}

fn split<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::String(text), V::String(separator), rest @ ..] = arguments else {
        return mismatch();
    };
    let limit = limit(rest)?;
    if limit == 0 || text.is_empty() && separator.is_empty() {
        return Ok(V::list(Vec::new()));
    }
    // The empty separator stands only between code points.
    let cuts = (text.match_indices(&**separator).map(|it| it.0))
        .filter(|cut| !separator.is_empty() || (1..text.len()).contains(cut));
    let mut start = 0;
    let parts = cuts.take(limit - 1).chain([text.len()]);
    slices(
        text,
        parts.map(|end| std::mem::replace(&mut start, end + separator.len())..end),
        budget,
    )
}

fn join<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let (list, separator) = match arguments {
        [V::List(list)] => (list, ""),
        [V::List(list), V::String(separator)] => (list, &**separator),
        _ => return mismatch(),
    };
    let mut joined = String::new();
    for (index, item) in list.iter().enumerate() {
        let V::String(text) = item? else {
            return mismatch();
        };
        budget.step(1 + separator.len() + text.len())?;
        joined.extend([if index > 0 { separator } else { "" }, &text]);
    }
    Ok(V::owned(joined))
}

/// The letter of the short escape that a quoted string has for `c`.
pub(super) fn escape_letter(c: char) -> Option<char> {
    Some(match c {
        '\x07' => 'a',
        '\x08' => 'b',
        '\x0c' => 'f',
        '\n' => 'n',
        '\r' => 'r',
        '\t' => 't',
        '\x0b' => 'v',
        '\\' | '"' => c,
        _ => return None,
    })
}

fn quote<'a>(arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let mut quoted = String::from('"');
    for c in only_text(arguments, budget)?.chars() {
        match escape_letter(c) {
            Some(letter) => quoted.extend(['\\', letter]),
            None => quoted.push(c),
        }
    }
    new_text(quoted + "\"", budget)
}
