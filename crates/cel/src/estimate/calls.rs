//! What each function is taken to cost, and how large its result is taken to be. Where an untyped
//! argument leaves several overloads, the dearest counts.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators};

use super::{Contents, Estimator, LIST_COST, Part, Size, scaled, sum};
use crate::{Opaque, Type};

/// A call's own cost, and the size of its result if that is known.
type Price = (u64, Option<Size>);

/// Searching a text with the longest pattern of any named format, for each ten characters.
const NAMED_FORMAT_FACTOR: f64 = 32.0;

impl<'e> Estimator<'e> {
    pub(super) fn call(&mut self, call: &'e CallExpr, ty: &'e Type) -> Part<'e> {
        let mut operands: Vec<_> = call.args.iter().map(|it| self.operand(it)).collect();
        let receiver = call.target.as_deref().filter(|it| self.is_value(it));
        operands.splice(..0, receiver.map(|it| self.operand(it)));
        let name = call.func_name.as_str();
        let given = sum(operands.iter().map(|it| it.cost));
        let plus = |own: u64| Part::new(given.saturating_add(own), ty);
        let part = match (name, &operands[..]) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR, _) => plus(0),
            (operators::CONDITIONAL, [condition, a, b]) => {
                Part::new(condition.cost.saturating_add(a.cost.max(b.cost)), ty)
                    .sized(a.size().or(b.size()))
                    .holding(Contents::either(a.contents, b.contents))
            }
            (operators::INDEX, [holder, _]) if !matches!(holder.ty, Type::Optional(_)) => Part {
                size: holder.contents.map(|it| it.values),
                trail: holder.trail.then("@items"),
                ..plus(1)
            },
            ("dyn", [value]) => Part {
                size: value.size,
                ..plus(1).holding(value.contents)
            },
            (operators::ADD, [a, b]) => {
                let (cost, size) = addition(a, b);
                let contents = Contents::either(a.contents, b.contents);
                Part {
                    size,
                    ..plus(cost).holding(contents)
                }
            }
            _ => {
                let (cost, size) = (comparison(name, &operands).map(|cost| (cost, None)))
                    .or_else(|| self.of_list(name, &operands, &call.args))
                    .or_else(|| of_text(name, &operands, call))
                    .unwrap_or((1, None));
                Part { size, ..plus(cost) }
            }
        };
        self.measured(part)
    }

    fn of_list(&self, name: &str, operands: &[Part], written: &[IdedExpr]) -> Option<Price> {
        let (list, rest) = operands.split_first()?;
        let (count, item) = (list.most(), list.ty.parameters().first());
        let item_size = || list.trail.of_items(self.sizes).unwrap_or(u64::MAX);
        let literal = |index, otherwise| {
            integer(written.get(index)).map_or(otherwise, |it| it.max(0).unsigned_abs())
        };
        let made = |size, factor| {
            (
                sum([scaled(size, factor), 1 + LIST_COST]),
                Some(Size::up_to(size)),
            )
        };
        Some(match (name, rest) {
            ("isSorted" | "sum" | "max" | "min" | "indexOf" | "lastIndexOf", _) => match item {
                None => (scan(count), None),
                Some(Type::String | Type::Bytes) => {
                    (count.saturating_mul(scan(item_size()) + 1), None)
                }
                Some(_) => (count, None),
            },
            ("join", _) => {
                let items = item.map_or(0, |_| count.saturating_mul(item_size()));
                let separator = rest.first().map_or(0, Part::most);
                let size = sum([items, separator.saturating_mul(count.saturating_sub(1))]);
                (scan(size), Some(Size::up_to(size)))
            }
            // The sets library's. A text's `contains` is called on a text.
            ("contains" | "intersects" | "equivalent", [other]) if written.len() == 2 => {
                let times = if name == "equivalent" { 2.0 } else { 1.0 };
                (
                    sum([scaled(count.saturating_mul(other.most()), times), 1]),
                    None,
                )
            }
            ("slice", _) => made(literal(1, count).wrapping_sub(literal(0, 0)), 1.0),
            ("range", _) => made(literal(0, u64::MAX), 1.0),
            ("reverse", _) | ("flatten", []) => made(count, 1.0),
            ("flatten", _) => made(count, literal(0, u64::MAX) as f64),
            ("distinct", _) => made(count.saturating_mul(count), 2.0),
            ("sort", _) => {
                let (cost, size) = self_comparison(count, item.unwrap_or(&Type::Dyn));
                (cost, Some(size))
            }
            _ => return None,
        })
    }
}

/// The server takes a sorted list to be as long as the number of comparisons.
pub(super) fn self_comparison(count: u64, key: &Type) -> (u64, Size) {
    let pairs = count.saturating_mul(count);
    let factor = if may_be_text(key) { 2.1 } else { 2.0 };
    (
        sum([scaled(pairs, factor), 1 + LIST_COST]),
        Size::up_to(pairs),
    )
}

fn integer(expr: Option<&IdedExpr>) -> Option<i64> {
    match &expr?.expr {
        Expr::Literal(LiteralValue::Int(number)) => Some(*number.inner()),
        _ => None,
    }
}

fn scan(size: u64) -> u64 {
    scaled(size, 0.1)
}

fn may_be_text(ty: &Type) -> bool {
    matches!(ty, Type::String | Type::Bytes | Type::Dyn)
}

/// What the other overloads cost at least, if the types leave any.
fn untyped(operands: &[&Part]) -> u64 {
    operands.iter().all(|it| *it.ty == Type::Dyn).into()
}

fn addition<'e>(a: &Part<'e>, b: &Part<'e>) -> Price {
    let size = Size {
        least: a.size().least.saturating_add(b.size().least),
        most: a.most().saturating_add(b.most()),
    };
    match (a.ty, b.ty) {
        _ if may_be_text(a.ty) && may_be_text(b.ty) => {
            (scan(size.most).max(untyped(&[a, b])), Some(size))
        }
        (Type::List(_), _) | (_, Type::List(_)) => (1, Some(size)),
        _ => (1, None),
    }
}

fn comparison(name: &str, operands: &[Part]) -> Option<u64> {
    use operators::{EQUALS, GREATER, GREATER_EQUALS, IN, LESS, LESS_EQUALS, NOT_EQUALS};
    let [a, b] = operands else {
        return None;
    };
    let shorter = scan(a.most().min(b.most()));
    Some(match (name, b.ty) {
        (EQUALS, Type::Opaque(opaque)) if a.ty == b.ty => match opaque {
            Opaque::NamedFormat => 7,
            Opaque::Url => b.size.map_or(1, |size| scan(size.most)),
            _ => 1,
        },
        (EQUALS | NOT_EQUALS, _) => shorter,
        (LESS | LESS_EQUALS | GREATER | GREATER_EQUALS, _)
            if may_be_text(a.ty) && may_be_text(b.ty) =>
        {
            shorter.max(untyped(&[a, b]))
        }
        (IN, Type::List(_) | Type::Dyn) => scaled(b.most(), 1.0).max(untyped(&[b])),
        _ => return None,
    })
}

fn of_text(name: &str, operands: &[Part], call: &CallExpr) -> Option<Price> {
    let (text, rest) = operands.split_first()?;
    let (length, up_to) = (text.most(), |most| Some(Size::up_to(most)));
    let converted = scan(length).max(untyped(&[text]));
    let search = |pattern: &Part| {
        scan(length.saturating_add(1)).saturating_mul(scaled(pattern.most(), 0.25))
    };
    let parsed = |other: &Part| match other.ty {
        Type::String | Type::Dyn => scan(other.most()),
        _ => 0,
    };
    Some(match (name, rest) {
        ("url" | "lowerAscii" | "upperAscii" | "substring" | "trim", _) => {
            (scan(length), Some(text.size()))
        }
        ("ip", _) if call.args.is_empty() => return None,
        ("format" | "cidr" | "ip" | "isIP" | "isCIDR", _)
        | ("quantity" | "isQuantity" | "semver" | "isSemver", _) => (scan(length), None),
        ("isCanonical", _) => (scaled(length, 0.2), None),
        ("bytes", _) if *text.ty != Type::Bytes => (converted, up_to(length.wrapping_mul(4))),
        ("string", _) if matches!(text.ty, Type::Bytes | Type::Dyn) => (converted, up_to(length)),
        ("quote", _) => (scan(length), up_to(length.wrapping_mul(2).wrapping_add(2))),
        ("startsWith" | "endsWith", [part]) => (scan(part.most()), None),
        ("contains", [part]) => (scan(length).saturating_mul(scan(part.most())), None),
        ("matches", [pattern]) if call.target.is_some() => (search(pattern), None),
        ("find" | "findAll", [pattern, ..]) => (search(pattern), up_to(length)),
        ("replace", [old, new, ..]) => (scaled(length, 0.2), up_to(replaced(length, old, new))),
        ("split", _) => {
            let limit = integer(call.args.get(1)).map(i64::cast_unsigned);
            (scaled(length, 0.2), up_to(limit.unwrap_or(length)))
        }
        ("containsIP", [other]) => (4 + parsed(other), None),
        ("containsCIDR", [other]) => (7 + parsed(other), None),
        ("validate", [other]) => (scaled(scan(other.most()), NAMED_FORMAT_FACTOR), None),
        _ => return None,
    })
}

/// The longest that a text can grow by replacing.
fn replaced(length: u64, old: &Part, new: &Part) -> u64 {
    match old.size().least {
        0 => sum([length.saturating_add(1).saturating_mul(new.most()), length]),
        shortest if new.most() <= shortest => length,
        shortest => length.div_ceil(shortest).saturating_mul(new.most()),
    }
}
