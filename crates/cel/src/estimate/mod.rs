//! The most that an expression can cost, as the server estimates it before it takes a CRD.
//!
//! The estimate is crude, and its oddities decide verdicts, so they are kept.

mod calls;
mod loops;
mod trail;

use std::collections::HashMap;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, SelectExpr};

use crate::Type;
use trail::Trail;

/// The most characters or items at a path below the variable, if the schema has that path. A step
/// is a field's name as an expression spells it, `@items`, `@keys` or `@values`.
pub type Sizes<'s> = &'s dyn Fn(&[&str]) -> Option<u64>;

const LIST_COST: u64 = 10;
const MAP_COST: u64 = 30;

#[derive(Clone, Copy)]
struct Size {
    least: u64,
    most: u64,
}

impl Size {
    const UNKNOWN: Self = Self::up_to(u64::MAX);

    const fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    fn exactly(size: u64) -> Self {
        Self {
            least: size,
            most: size,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }
}

/// The sizes of the keys and values of a list or map that the expression itself makes.
#[derive(Clone, Copy)]
struct Contents {
    keys: Size,
    values: Size,
}

impl Contents {
    fn of_list(values: Size) -> Self {
        let keys = Size::exactly(1);
        Self { keys, values }
    }

    fn either(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        Some(Self {
            keys: a?.keys.or(b?.keys),
            values: a?.values.or(b?.values),
        })
    }
}

/// What is known of one part of the expression.
#[derive(Clone)]
struct Part<'e> {
    cost: u64,
    ty: &'e Type,
    size: Option<Size>,
    trail: Trail<'e>,
    /// A loop variable's size by what its range holds, which counts only if nothing else tells.
    inherited: Option<Size>,
    contents: Option<Contents>,
}

struct Estimator<'e> {
    types: &'e HashMap<u64, Type>,
    sizes: Sizes<'e>,
    locals: Vec<(&'e str, Part<'e>)>,
}

/// `types` has the type of each checked node, by its id.
pub(super) fn cost(expr: &IdedExpr, types: &HashMap<u64, Type>, sizes: Sizes) -> u64 {
    let mut estimator = Estimator {
        types,
        sizes,
        locals: Vec::new(),
    };
    estimator.part(expr).cost
}

impl<'e> Part<'e> {
    fn new(cost: u64, ty: &'e Type) -> Self {
        Self {
            cost,
            ty,
            size: None,
            trail: Trail::default(),
            inherited: None,
            contents: None,
        }
    }

    fn sized(mut self, size: Size) -> Self {
        self.size = Some(size);
        self
    }

    fn holding(mut self, contents: Option<Contents>) -> Self {
        self.contents = contents;
        self
    }

    fn size(&self) -> Size {
        self.size.unwrap_or(Size::UNKNOWN)
    }

    fn most(&self) -> u64 {
        self.size().most
    }
}

impl<'e> Estimator<'e> {
    fn type_of(&self, expr: &IdedExpr) -> &'e Type {
        self.types.get(&expr.id).unwrap_or(&Type::Dyn)
    }

    /// The checker takes `sets` in `sets.contains` for part of a name, and gives it no type.
    fn is_value(&self, expr: &IdedExpr) -> bool {
        self.types.contains_key(&expr.id)
    }

    fn in_schema(&self, trail: &Trail) -> Option<Size> {
        trail.below_root(self.sizes).map(Size::up_to)
    }

    /// Settles the size. When this happens matters: see [`Trail`].
    fn measured(&self, mut part: Part<'e>) -> Part<'e> {
        let of_type = is_scalar(part.ty).then(|| Size::exactly(1));
        part.size = (part.size.or_else(|| self.in_schema(&part.trail)))
            .or(of_type)
            .or(part.inherited);
        part
    }

    fn operand(&mut self, expr: &'e IdedExpr) -> Part<'e> {
        let part = self.part(expr);
        self.measured(part)
    }

    fn part(&mut self, expr: &'e IdedExpr) -> Part<'e> {
        let ty = self.type_of(expr);
        match &expr.expr {
            Expr::Literal(literal) => Part::new(0, ty).sized(Size::exactly(match literal {
                LiteralValue::String(text) => text.inner().chars().count() as u64,
                LiteralValue::Bytes(bytes) => bytes.inner().len() as u64,
                _ => 1,
            })),
            Expr::Ident(name) => self.name(name, ty),
            Expr::Select(select) if !self.is_value(&select.operand) => self.name("", ty),
            Expr::Select(select) => self.select(select, ty),
            Expr::List(list) => {
                let (cost, values) = self.column(&list.elements);
                Part::new(cost.saturating_add(LIST_COST), ty)
                    .sized(Size::exactly(list.elements.len() as u64))
                    .holding(Some(Contents::of_list(values)))
            }
            Expr::Map(map) => {
                let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => Some(entry),
                    EntryExpr::StructField(_) => None,
                });
                let (of_keys, keys) = self.column(entries.clone().map(|it| &it.key));
                let (of_values, values) = self.column(entries.map(|it| &it.value));
                Part::new(sum([of_keys, of_values, MAP_COST]), ty)
                    .sized(Size::exactly(map.entries.len() as u64))
                    .holding(Some(Contents { keys, values }))
            }
            Expr::Call(call) => (self.macro_call(call, ty)).unwrap_or_else(|| self.call(call, ty)),
            Expr::Comprehension(expanded) => self.expanded_macro(expanded, ty),
            Expr::Struct(_) | Expr::Unspecified => Part::new(0, ty),
        }
    }

    fn name(&self, name: &'e str, ty: &'e Type) -> Part<'e> {
        match self.locals.iter().rfind(|(local, _)| *local == name) {
            Some((_, local)) => Part {
                cost: 1,
                ty,
                ..local.clone()
            },
            None => Part {
                trail: Trail::default().then(name),
                ..Part::new(1, ty)
            },
        }
    }

    fn select(&mut self, select: &'e SelectExpr, ty: &'e Type) -> Part<'e> {
        let operand = self.part(&select.operand);
        if select.test {
            return Part::new(operand.cost, ty);
        }
        let is_charged = matches!(operand.ty, Type::Map(_) | Type::Object(_));
        Part {
            trail: operand.trail.then(&select.field),
            ..Part::new(operand.cost.saturating_add(is_charged.into()), ty)
        }
    }

    /// The cost of all, and the size of any.
    fn column(&mut self, items: impl IntoIterator<Item = &'e IdedExpr>) -> (u64, Size) {
        let parts: Vec<_> = items.into_iter().map(|item| self.operand(item)).collect();
        let size = parts.iter().map(Part::size).reduce(Size::or);
        let cost = sum(parts.iter().map(|part| part.cost));
        (cost, size.unwrap_or(Size::exactly(0)))
    }
}

fn is_scalar(ty: &Type) -> bool {
    use Type::{Bool, Double, Duration, Int, Timestamp, Uint};
    match ty {
        Type::Optional(inner) => is_scalar(inner),
        _ => matches!(ty, Bool | Double | Duration | Int | Timestamp | Uint),
    }
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

/// In floating point, whose rounding shows in the server's figures.
fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}
