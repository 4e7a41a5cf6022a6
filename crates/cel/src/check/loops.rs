//! Comprehensions, and the macros that bind a name to an optional's value.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, operators};

use super::{Check, Checked, Checker, Local, refuse};
use crate::Type;
use crate::tree::{Fold, Loop, Node};

struct Comprehension<'e> {
    fold: Fold,
    range: &'e IdedExpr,
    first: &'e str,
    second: Option<&'e str>,
    filter: Option<&'e IdedExpr>,
    body: &'e IdedExpr,
}

impl<'e> Checker<'e> {
    /// The parser expands the one-variable macros into general folds. Their first form runs
    /// faster, so it is read back.
    pub(super) fn expanded_macro(&mut self, id: u64, expanded: &'e ComprehensionExpr) -> Check {
        let Some((fold, filter, body)) = read_back(expanded) else {
            return refuse(id, "unknown comprehension");
        };
        self.comprehension(&Comprehension {
            fold,
            range: &expanded.iter_range,
            first: &expanded.iter_var,
            second: None,
            filter,
            body,
        })
    }

    /// The macros that the parser leaves as calls.
    pub(super) fn macro_call(&mut self, call: &'e CallExpr) -> Option<Check> {
        let target = call.target.as_deref()?;
        let fold = match (call.func_name.as_str(), call.args.as_slice()) {
            ("optMap", [name, body]) => return Some(self.optional_map(target, name, body, true)),
            ("optFlatMap", [name, body]) => {
                return Some(self.optional_map(target, name, body, false));
            }
            ("all", [_, _, _]) => Fold::All,
            ("exists", [_, _, _]) => Fold::Exists,
            ("exists_one" | "existsOne", [_, _, _]) => Fold::ExistsOne,
            ("transformList", _) => Fold::List,
            ("transformMap", _) => Fold::Map,
            ("transformMapEntry", _) => Fold::Entries,
            _ => return None,
        };
        let (first, second, filter, body) = match call.args.as_slice() {
            [first, second, body] => (first, second, None, body),
            [first, second, filter, body] => (first, second, Some(filter), body),
            _ => return None,
        };
        Some(two_names(first, second).and_then(|(first, second)| {
            self.comprehension(&Comprehension {
                fold,
                range: target,
                first,
                second: Some(second),
                filter,
                body,
            })
        }))
    }

    fn comprehension(&mut self, it: &Comprehension<'e>) -> Check {
        if [Some(it.first), it.second].contains(&Some("__result__")) {
            return refuse(
                it.range.id,
                "iteration variable overwrites accumulator variable",
            );
        }
        let range = self.check(it.range)?;
        let key = self.declare_loop_variables(it, &range)?;
        let filter = match it.filter {
            Some(filter) => Some(self.check_as(filter, &Type::Bool)?),
            None => None,
        };
        let (body, ty) = self.loop_body(it, key)?;
        self.locals
            .truncate(self.locals.len() - 1 - usize::from(it.second.is_some()));
        let height = (filter.iter().chain([&range, &body]).map(|it| it.height)).fold(0, usize::max);
        let node = Node::Loop(Box::new(Loop {
            fold: it.fold,
            range: range.node,
            two_variables: it.second.is_some(),
            filter: filter.map(|filter| filter.node),
            body: body.node,
        }));
        Ok(Checked::above(node, self.types.resolve(&ty), height))
    }

    /// Returns the type of the first.
    fn declare_loop_variables(&mut self, it: &Comprehension<'e>, range: &Checked) -> Check<Type> {
        let (first, second) = match self.types.resolve(&range.ty) {
            Type::List(list) if it.second.is_some() => (Type::Int, list.item.clone()),
            Type::List(list) => (list.item.clone(), Type::Dyn),
            Type::Map(entry) => (entry[0].clone(), entry[1].clone()),
            open @ (Type::Dyn | Type::Variable(_)) => {
                self.types.assign(&Type::Dyn, &open);
                (Type::Dyn, Type::Dyn)
            }
            other => {
                return refuse(
                    it.range.id,
                    format!(
                        "expression of type '{other}' cannot be range of a comprehension (must be list, map, or dynamic)"
                    ),
                );
            }
        };
        let names = [it.first].into_iter().chain(it.second);
        let height = range.height;
        let locals = names.zip([first.clone(), second]);
        self.locals
            .extend(locals.map(|(name, ty)| Local { name, ty, height }));
        Ok(first)
    }

    /// Also returns the type of the whole comprehension.
    fn loop_body(&mut self, it: &Comprehension<'e>, key: Type) -> Check<(Checked, Type)> {
        let wanted = match it.fold {
            Fold::All | Fold::Exists | Fold::ExistsOne => Type::Bool,
            Fold::List | Fold::Map => self.types.fresh(),
            Fold::Entries => Type::map_from(self.types.fresh(), self.types.fresh()),
        };
        let body = self.check_as(it.body, &wanted)?;
        let ty = match it.fold {
            Fold::List => Type::list(wanted),
            Fold::Map => Type::map_from(key, wanted),
            _ => wanted,
        };
        Ok((body, ty))
    }

    fn optional_map(
        &mut self,
        target: &'e IdedExpr,
        name: &'e IdedExpr,
        body: &'e IdedExpr,
        wrap: bool,
    ) -> Check {
        let name = simple_name(name)?;
        let (given, made) = (self.types.fresh(), self.types.fresh());
        let target = self.check_as(target, &Type::optional(given.clone()))?;
        self.locals.push(Local {
            name,
            ty: self.types.resolve(&given),
            height: target.height,
        });
        let optional = Type::optional(made.clone());
        let body = self.check_as(body, if wrap { &made } else { &optional })?;
        self.locals.pop();
        let ty = match body.ty {
            Type::Dyn if !wrap => Type::Dyn,
            _ => self.types.resolve(&optional),
        };
        let height = target.height.max(body.height);
        let operands = Box::new([target.node, body.node]);
        Ok(Checked::above(
            Node::OptionalMap { wrap, operands },
            ty,
            height,
        ))
    }
}

fn simple_name(expr: &IdedExpr) -> Check<&str> {
    match &expr.expr {
        Expr::Ident(name) => Ok(name),
        _ => refuse(expr.id, "argument must be a simple name"),
    }
}

fn two_names<'e>(first: &'e IdedExpr, second: &'e IdedExpr) -> Check<(&'e str, &'e str)> {
    match (simple_name(first)?, simple_name(second)?) {
        (a, b) if a == b => refuse(second.id, format!("duplicate variable name: {a}")),
        names => Ok(names),
    }
}

/// The fold, its filter and its body.
fn read_back(expanded: &ComprehensionExpr) -> Option<(Fold, Option<&IdedExpr>, &IdedExpr)> {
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
