//! Literals: their types, their folding, and the server's rules for them.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, ListExpr, LiteralValue, MapExpr};

use super::{Check, Checked, Checker, refuse};
use crate::library::format::{self, Piece, Verb};
use crate::tree::{Item, Node};
use crate::value::{Entries, Key};
use crate::{Type, Value};

pub(super) enum Deferred<'e> {
    /// The items, keys or values of one literal.
    SameType(Vec<(u64, Type)>),
    /// What a list or map holds, inside the arguments of `format`.
    Formatted(Vec<(u64, Type)>),
    Format {
        at: u64,
        template: &'e str,
        arguments: &'e [IdedExpr],
    },
}

pub(super) fn scalar(literal: &LiteralValue) -> Checked {
    let (value, ty) = match literal {
        LiteralValue::Null => (Value::Null, Type::Null),
        LiteralValue::Boolean(it) => (Value::Bool(*it.inner()), Type::Bool),
        LiteralValue::Int(it) => (Value::Int(*it.inner()), Type::Int),
        LiteralValue::UInt(it) => (Value::Uint(*it.inner()), Type::Uint),
        LiteralValue::Double(it) => (Value::Double(*it.inner()), Type::Double),
        LiteralValue::String(it) => (Value::owned(it.inner()), Type::String),
        LiteralValue::Bytes(it) => (Value::Bytes(it.inner().into()), Type::Bytes),
    };
    Checked::above(Node::Constant(value), ty, 0)
}

pub(super) fn string_literal(expr: &IdedExpr) -> Option<&str> {
    match &expr.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// The items, the keys or the values of a literal, as far as they are checked.
#[derive(Default)]
struct Column {
    joined: Option<Type>,
    types: Vec<(u64, Type)>,
    height: usize,
}

impl<'e> Checker<'e> {
    pub(super) fn list(&mut self, list: &'e ListExpr) -> Check {
        let mut column = Column::default();
        let mut items = Vec::with_capacity(list.elements.len());
        for (index, element) in list.elements.iter().enumerate() {
            let optional = list.optional_indices.binary_search(&index).is_ok();
            items.push(self.item(&mut column, element, optional)?);
        }
        let height = column.height;
        let ty = Type::list(self.close(column));
        let constants: Option<Vec<_>> = items.iter().map(constant_item).collect();
        let node = constants.map_or(Node::List(items), |it| Node::Constant(Value::list(it)));
        Ok(Checked::above(node, ty, height))
    }

    pub(super) fn map(&mut self, id: u64, map: &'e MapExpr) -> Check {
        let (mut keys, mut values) = (Column::default(), Column::default());
        let mut entries = Vec::with_capacity(map.entries.len());
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else {
                return refuse(id, "a map has no fields");
            };
            let key = self.item(&mut keys, &entry.key, false)?.value;
            entries.push((key, self.item(&mut values, &entry.value, entry.optional)?));
        }
        let height = keys.height.max(values.height);
        let ty = Type::map_from(self.close(keys), self.close(values));
        let constants: Option<Entries> = entries
            .iter()
            .map(|(key, item)| {
                Some((
                    Key::new(key.constant()?.clone()).ok()?,
                    constant_item(item)?,
                ))
            })
            .collect();
        let node = constants.map_or(Node::Map(entries), |it| Node::Constant(it.into()));
        Ok(Checked::above(node, ty, height))
    }

    fn item(&mut self, column: &mut Column, expr: &'e IdedExpr, optional: bool) -> Check<Item> {
        let checked = self.check(expr)?;
        let ty = match checked.ty {
            Type::Optional(inner) if optional => Type::clone(&inner),
            // The server's check that a literal's items agree crashes on this.
            Type::Dyn if optional && self.formatting == 0 => {
                return refuse(
                    expr.id,
                    "an optional item must be of an optional type, not dyn",
                );
            }
            ty if optional && ty != Type::Dyn => {
                return self.mismatch(expr.id, &Type::optional(ty.clone()), &ty);
            }
            ty => ty,
        };
        column.joined = Some(self.types.join(column.joined.take(), &ty));
        column.types.push((expr.id, ty));
        column.height = column.height.max(checked.height);
        Ok(Item {
            value: checked.node,
            optional,
        })
    }

    fn close(&mut self, column: Column) -> Type {
        self.deferred.push(match self.formatting {
            0 => Deferred::SameType(column.types),
            _ => Deferred::Formatted(column.types),
        });
        column.joined.unwrap_or_else(|| self.types.fresh())
    }

    pub(super) fn check_deferred(&self) -> Check<()> {
        let mut formatted = FormattedTypes::new();
        for deferred in &self.deferred {
            match deferred {
                Deferred::SameType(column) => self.check_same_type(column)?,
                Deferred::Formatted(column) => {
                    formatted.extend(column.iter().map(|(id, ty)| (*id, self.types.finish(ty))));
                }
                Deferred::Format {
                    at,
                    template,
                    arguments,
                } => {
                    check_format(*at, template, arguments, &formatted)?;
                }
            }
        }
        Ok(())
    }

    fn check_same_type(&self, column: &[(u64, Type)]) -> Check<()> {
        let [(_, first), rest @ ..] = column else {
            return Ok(());
        };
        let first = self.types.finish(first);
        match rest.iter().find(|(_, ty)| self.types.finish(ty) != first) {
            Some((at, ty)) => self.mismatch(*at, &first, ty),
            None => Ok(()),
        }
    }
}

fn constant_item(item: &Item) -> Option<Value<'static>> {
    item.value.constant().filter(|_| !item.optional).cloned()
}

type FormattedTypes = std::collections::HashMap<u64, Type>;

fn check_format(
    at: u64,
    template: &str,
    arguments: &[IdedExpr],
    types: &FormattedTypes,
) -> Check<()> {
    let mut used = 0;
    for piece in format::pieces(template) {
        let verb = match piece {
            Ok(Piece::Text(_)) => continue,
            Ok(Piece::Clause { verb, .. }) => verb,
            Err(message) => return refuse(at, message),
        };
        let Some(argument) = arguments.get(used) else {
            return refuse(at, format!("index {used} out of range"));
        };
        check_formatted(verb, argument, types)?;
        used += 1;
    }
    match arguments.len() {
        given if given > used => refuse(
            at,
            format!("too many arguments supplied to string.format (expected {used}, got {given})"),
        ),
        _ => Ok(()),
    }
}

fn check_formatted(verb: Verb, argument: &IdedExpr, types: &FormattedTypes) -> Check<()> {
    let ty = types.get(&argument.id).unwrap_or(&Type::Dyn);
    if !verb.accepts(ty) {
        return refuse(argument.id, verb.complaint(&ty.to_string()));
    }
    let check = |part| check_formatted(verb, part, types);
    match &argument.expr {
        Expr::List(list) => list.elements.iter().try_for_each(check),
        Expr::Map(map) => map.entries.iter().try_for_each(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => check(&entry.key).and_then(|()| check(&entry.value)),
            EntryExpr::StructField(_) => Ok(()),
        }),
        _ => Ok(()),
    }
}
