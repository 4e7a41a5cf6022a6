//! Comprehensions, and the macros that bind a name to an optional's value.

use cel::IdedExpr;
use cel::common::ast::ComprehensionExpr;

use super::{Check, Checked, Checker, Comprehension, Local, Macro, refuse};
use crate::Type;
use crate::library::reshaping;
use crate::tree::{Fold, Loop, Node};

impl<'e> Checker<'e> {
    pub(super) fn expanded_macro(&mut self, id: u64, expanded: &'e ComprehensionExpr) -> Check {
        match Comprehension::read_back(expanded) {
            Some(it) => self.comprehension(&it),
            None => refuse(id, "unknown comprehension"),
        }
    }

    pub(super) fn macro_call(&mut self, id: u64, found: Macro<'e>) -> Check {
        match found {
            Macro::Loop(it) => {
                if it.fold == Fold::SortBy {
                    self.need(id, "sortBy", reshaping::SINCE)?;
                }
                self.comprehension(&it)
            }
            Macro::OptionalMap {
                target,
                name,
                body,
                wrap,
            } => self.optional_map(target, name, body, wrap),
        }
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
            Type::Map(entry) if it.fold != Fold::SortBy => (entry[0].clone(), entry[1].clone()),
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
            Fold::List | Fold::Map | Fold::SortBy => self.types.fresh(),
            Fold::Entries => Type::map_from(self.types.fresh(), self.types.fresh()),
        };
        let body = self.check_as(it.body, &wanted)?;
        let ty = match it.fold {
            Fold::List => Type::list(wanted),
            Fold::Map => Type::map_from(key, wanted),
            Fold::SortBy if !has_order(&self.types.resolve(&wanted)) => {
                return refuse(it.body.id, "sortBy needs a key of a type that has an order");
            }
            Fold::SortBy => Type::list(key),
            _ => wanted,
        };
        Ok((body, ty))
    }

    fn optional_map(
        &mut self,
        target: &'e IdedExpr,
        name: &'e str,
        body: &'e IdedExpr,
        wrap: bool,
    ) -> Check {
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

fn has_order(ty: &Type) -> bool {
    ty.parameters().is_empty() && !matches!(ty, Type::Null | Type::Object(_) | Type::Opaque(_))
}
