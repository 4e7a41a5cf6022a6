//! Macros. The constants are the costs of the steps that the server expands each into.

use cel::common::ast::{CallExpr, ComprehensionExpr};

use super::calls::self_comparison;
use super::{Contents, Estimator, LIST_COST, MAP_COST, Part, Size, sum};
use crate::Type;
use crate::check::{Comprehension, Macro};
use crate::tree::Fold;

impl<'e> Estimator<'e> {
    pub(super) fn expanded_macro(
        &mut self,
        expanded: &'e ComprehensionExpr,
        ty: &'e Type,
    ) -> Part<'e> {
        match Comprehension::read_back(expanded) {
            Some(it) => self.comprehension(&it, ty),
            None => Part::new(0, ty),
        }
    }

    pub(super) fn macro_call(&mut self, call: &'e CallExpr, ty: &'e Type) -> Option<Part<'e>> {
        Some(match Macro::of(call)?.ok()? {
            Macro::Loop(it) => self.comprehension(&it, ty),
            Macro::OptionalMap {
                target,
                name,
                body,
                wrap,
            } => {
                let target = self.part(target);
                let value = target.ty.parameters().first().unwrap_or(&Type::Dyn);
                self.locals.push((name, self.measured(Part::new(0, value))));
                let body = self.part(body);
                self.locals.pop();
                // The target is asked whether it has a value, and then for the value.
                let twice = target.cost.saturating_mul(2);
                Part::new(sum([twice, 2 + LIST_COST + u64::from(wrap), body.cost]), ty)
            }
        })
    }

    fn comprehension(&mut self, it: &Comprehension<'e>, ty: &'e Type) -> Part<'e> {
        let range = match it.fold {
            Fold::SortBy => self.operand(it.range),
            _ => self.part(it.range),
        };
        let outer = self.locals.len();
        self.declare(it, &range);
        let filter = it.filter.map_or(0, |filter| self.part(filter).cost);
        let body = self.operand(it.body);
        self.locals.truncate(outer);
        let range = self.measured(range);
        let (each, once) = match it.fold {
            Fold::All => (3, 1),
            Fold::Exists => (4, 1),
            Fold::ExistsOne => (2, 2),
            Fold::List => (2 + LIST_COST, 1 + LIST_COST),
            Fold::SortBy => (2 + LIST_COST, 3 + 2 * LIST_COST),
            Fold::Map => (3, 1 + MAP_COST),
            Fold::Entries => (2, 1 + MAP_COST),
        };
        let steps = range.most().saturating_mul(sum([each, filter, body.cost]));
        let part = Part::new(sum([range.cost, once, steps]), ty);
        match it.fold {
            Fold::All | Fold::Exists | Fold::ExistsOne => part,
            Fold::Map | Fold::Entries => part.sized(range.size()),
            Fold::List => {
                let contents = Contents::of_list(Size::up_to(body.most()));
                part.sized(range.size()).holding(Some(contents))
            }
            Fold::SortBy => {
                let (cost, size) = self_comparison(range.most(), body.ty);
                Part::new(part.cost.saturating_add(cost), ty).sized(size)
            }
        }
    }

    fn declare(&mut self, it: &Comprehension<'e>, range: &Part<'e>) {
        let (keys, values) = (
            range.contents.map(|it| it.keys),
            range.contents.map(|it| it.values),
        );
        let variables = match (range.ty, it.second) {
            (Type::List(_), None) => vec![(it.first, "@items", values)],
            (_, None) => vec![(it.first, "@keys", keys)],
            (Type::List(_), Some(second)) => {
                vec![(it.first, "@indices", keys), (second, "@items", values)]
            }
            (_, Some(second)) => vec![(it.first, "@keys", keys), (second, "@values", values)],
        };
        for (name, step, inherited) in variables {
            let variable = Part {
                trail: range.trail.then(step),
                inherited,
                ..Part::new(0, &Type::Dyn)
            };
            self.locals.push((name, variable));
        }
    }
}
