//! Recognises the macros in a syntax tree.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, operators};

use super::{Check, refuse};
use crate::tree::Fold;

pub(crate) struct Comprehension<'e> {
    pub fold: Fold,
    pub range: &'e IdedExpr,
    pub first: &'e str,
    pub second: Option<&'e str>,
    pub filter: Option<&'e IdedExpr>,
    pub body: &'e IdedExpr,
}

/// The macros that the parser leaves as calls.
pub(crate) enum Macro<'e> {
    Loop(Comprehension<'e>),
    /// `optMap`, which wraps its body's value, or `optFlatMap`.
    OptionalMap {
        target: &'e IdedExpr,
        name: &'e str,
        body: &'e IdedExpr,
        wrap: bool,
    },
}

impl<'e> Comprehension<'e> {
    /// The parser expands the one-variable macros into general folds. Their first form runs
    /// faster, so it is read back.
    pub fn read_back(expanded: &'e ComprehensionExpr) -> Option<Self> {
        let (fold, filter, body) = parts(expanded)?;
        Some(Self {
            fold,
            range: &expanded.iter_range,
            first: &expanded.iter_var,
            second: None,
            filter,
            body,
        })
    }
}

impl<'e> Macro<'e> {
    pub fn of(call: &'e CallExpr) -> Option<Check<Self>> {
        let target = call.target.as_deref()?;
        let fold = match (call.func_name.as_str(), call.args.as_slice()) {
            (function @ ("optMap" | "optFlatMap"), [name, body]) => {
                let wrap = function == "optMap";
                return Some(simple_name(name).map(|name| Self::OptionalMap {
                    target,
                    name,
                    body,
                    wrap,
                }));
            }
            ("sortBy", [_, _]) => Fold::SortBy,
            ("all", [_, _, _]) => Fold::All,
            ("exists", [_, _, _]) => Fold::Exists,
            ("exists_one" | "existsOne", [_, _, _]) => Fold::ExistsOne,
            ("transformList", _) => Fold::List,
            ("transformMap", _) => Fold::Map,
            ("transformMapEntry", _) => Fold::Entries,
            _ => return None,
        };
        let (names, filter, body) = match call.args.as_slice() {
            [only, body] if fold == Fold::SortBy => {
                (simple_name(only).map(|it| (it, None)), None, body)
            }
            [first, second, body] => (two_names(first, second), None, body),
            [first, second, filter, body] => (two_names(first, second), Some(filter), body),
            _ => return None,
        };
        Some(names.map(|(first, second)| {
            Self::Loop(Comprehension {
                fold,
                range: target,
                first,
                second,
                filter,
                body,
            })
        }))
    }
}

fn simple_name(expr: &IdedExpr) -> Check<&str> {
    match &expr.expr {
        Expr::Ident(name) => Ok(name),
        _ => refuse(expr.id, "argument must be a simple name"),
    }
}

fn two_names<'e>(first: &'e IdedExpr, second: &'e IdedExpr) -> Check<(&'e str, Option<&'e str>)> {
    match (simple_name(first)?, simple_name(second)?) {
        (a, b) if a == b => refuse(second.id, format!("duplicate variable name: {a}")),
        (a, b) => Ok((a, Some(b))),
    }
}

/// The fold, its filter and its body.
fn parts(expanded: &ComprehensionExpr) -> Option<(Fold, Option<&IdedExpr>, &IdedExpr)> {
    let counts = matches!(expanded.accu_init.expr, Expr::Literal(LiteralValue::Int(_)));
    Some(match operation(&expanded.loop_step)? {
        (operators::LOGICAL_AND, [_, body]) => (Fold::All, None, body),
        (operators::LOGICAL_OR, [_, body]) => (Fold::Exists, None, body),
        (operators::CONDITIONAL, [body, _, _]) if counts => (Fold::ExistsOne, None, body),
        (operators::CONDITIONAL, [filter, step, _]) => (Fold::List, Some(filter), appended(step)?),
        _ => (Fold::List, None, appended(&expanded.loop_step)?),
    })
}

/// The `item` of `result + [item]`.
fn appended(step: &IdedExpr) -> Option<&IdedExpr> {
    match &operation(step)?.1.last()?.expr {
        Expr::List(list) => list.elements.first(),
        _ => None,
    }
}

fn operation(expr: &IdedExpr) -> Option<(&str, &[IdedExpr])> {
    match &expr.expr {
        Expr::Call(call) => Some((&call.func_name, &call.args)),
        _ => None,
    }
}
