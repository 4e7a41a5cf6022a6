//! `matches`, `find` and `findAll`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::signature::*;
use super::strings::{limit, slices};
use super::{Cost, Function, function, mismatch};
use crate::error::{EvalError, Outcome};
use crate::go::Pattern;
use crate::{Budget, Value as V};

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "matches",
        &[
            global(&[Str, Str], Bool),
            method(&[Str, Str], Bool).costing(Cost::Search),
        ],
        |it, budget| computed(it, budget, matches),
    ),
    function("find", &[method(&[Str, Str], Str)], |it, budget| {
        computed(it, budget, find)
    })
    .costing(Cost::Search),
    function(
        "findAll",
        &[
            method(&[Str, Str], List(&Str)),
            method(&[Str, Str, Int], List(&Str)),
        ],
        |it, budget| computed(it, budget, find_all),
    )
    .costing(Cost::Search),
];

/// Takes the call's second argument already compiled.
pub(crate) type PatternFunction = for<'a> fn(&Pattern, &[V<'a>], &Budget) -> Outcome<V<'a>>;

pub(crate) fn pattern_function(name: &str) -> Option<PatternFunction> {
    match name {
        "matches" => Some(matches),
        "find" => Some(find),
        "findAll" => Some(find_all),
        _ => None,
    }
}

const REMEMBERED_PATTERNS: usize = 32;
const STEPS_TO_COMPILE: usize = 10_000;

thread_local! {
    /// Patterns from params come again with every request.
    static RECENT: RefCell<HashMap<String, Rc<Pattern>>> = RefCell::default();
}

fn computed<'a>(arguments: &[V<'a>], budget: &Budget, run: PatternFunction) -> Outcome<V<'a>> {
    let [V::String(_), V::String(source), ..] = arguments else {
        return mismatch();
    };
    let pattern = RECENT.with_borrow_mut(|recent| {
        if let Some(pattern) = recent.get(&**source) {
            return Ok(Rc::clone(pattern));
        }
        budget.step(STEPS_TO_COMPILE + 100 * source.len())?;
        let pattern = Rc::new(Pattern::new(source).map_err(EvalError::quoting)?);
        if recent.len() == REMEMBERED_PATTERNS {
            recent.clear();
        }
        recent.insert((**source).into(), Rc::clone(&pattern));
        Ok(pattern)
    });
    run(&*pattern?, arguments, budget)
}

fn matches<'a>(pattern: &Pattern, arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::String(text), _] = arguments else {
        return mismatch();
    };
    budget.step(text.len())?;
    pattern.is_match(text).map(V::Bool)
}

fn find<'a>(pattern: &Pattern, arguments: &[V<'a>], _: &Budget) -> Outcome<V<'a>> {
    let [V::String(text), _] = arguments else {
        return mismatch();
    };
    let found = pattern.regex()?.find(text);
    Ok(V::String(text.slice(found.map_or(0..0, |it| it.range()))))
}

fn find_all<'a>(pattern: &Pattern, arguments: &[V<'a>], budget: &Budget) -> Outcome<V<'a>> {
    let [V::String(text), _, rest @ ..] = arguments else {
        return mismatch();
    };
    let found = pattern.regex()?.find_iter(text).take(limit(rest)?);
    slices(text, found.map(|it| it.range()), budget)
}
