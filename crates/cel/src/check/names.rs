//! What a name stands for: a local, a variable, a definition or a type.

use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::Expr;

use super::{Check, Checked, Checker, refuse};
use crate::tree::{Access, Item, Node};
use crate::{Opaque, Type, Value};

const DEFINITIONS: &str = "variables";

impl Checker<'_> {
    pub(super) fn name(&self, id: u64, written: &str) -> Check {
        let name = written.trim_start_matches('.');
        match self.lookup(name) {
            Some(found) => Ok(found),
            None if self.means_definitions(name) => Ok(self.all_definitions()),
            None => refuse(id, format!("undeclared reference to '{name}'")),
        }
    }

    /// `operand.field`, if it is one name and no selection.
    pub(super) fn qualified(
        &self,
        id: u64,
        operand: &IdedExpr,
        field: &str,
        access: Access,
    ) -> Option<Check> {
        let prefix = dotted_name(operand)?;
        if access == Access::Required && self.means_definitions(&prefix) {
            return Some(self.definition(id, field));
        }
        if self.means_definitions(&prefix) {
            return Some(
                self.definition(id, field)
                    .map(|it| select_from_entry(it, field, access)),
            );
        }
        let found = self.lookup(&[&prefix, ".", field].concat());
        found.filter(|_| access == Access::Required).map(Ok)
    }

    fn lookup(&self, name: &str) -> Option<Checked> {
        if let Some(slot) = self.locals.iter().rposition(|local| local.name == name) {
            let local = &self.locals[slot];
            return Some(Checked::above(
                Node::Local(slot),
                local.ty.clone(),
                local.height,
            ));
        }
        if let Some(slot) = self.env.variables.iter().rposition(|it| *it.0 == *name) {
            let ty = self.env.variables[slot].1.clone();
            return Some(Checked::above(Node::Variable(slot), ty, 0));
        }
        let (name, named) = type_named(name)?;
        let node = Node::Constant(Value::Type(name));
        Some(Checked::above(node, Type::Meta(Arc::new(named)), 0))
    }

    fn means_definitions(&self, name: &str) -> bool {
        name == DEFINITIONS && !self.env.definitions.is_empty() && self.lookup(name).is_none()
    }

    fn definition(&self, id: u64, name: &str) -> Check {
        let definitions = &self.env.definitions;
        let Some(slot) = definitions.iter().rposition(|it| it.name == name) else {
            return refuse(id, format!("undefined field '{name}'"));
        };
        let node = match name.matches("__").count() > 1 {
            // The server takes `__x__` for an escape, and then fails to find the name.
            true => Node::Select {
                operand: Box::new(Node::Constant(Value::Null)),
                field: name.into(),
                access: Access::Required,
            },
            false => Node::Definition {
                slot,
                name: name.into(),
            },
        };
        let definition = &definitions[slot];
        Ok(Checked::above(
            node,
            definition.result.clone(),
            definition.height + 1,
        ))
    }

    /// `variables` on its own, which runs every definition.
    fn all_definitions(&self) -> Checked {
        let definitions = &self.env.definitions;
        let entries = definitions.iter().enumerate().map(|(slot, it)| {
            let name = it.name.clone();
            entry(&it.name, Node::Definition { slot, name })
        });
        let fields = definitions
            .iter()
            .map(|it| (it.name.clone(), it.result.clone()));
        Checked::above(
            Node::Map(entries.collect()),
            Type::object("kubernetes.variables", fields),
            definitions
                .iter()
                .map(|it| it.height + 2)
                .max()
                .unwrap_or(0),
        )
    }
}

fn entry(name: &str, value: Node) -> (Node, Item) {
    let item = Item {
        value,
        optional: false,
    };
    (Node::Constant(Value::owned(name)), item)
}

/// `has(variables.x)` and `variables.?x`, as a selection from a map that holds only `x`.
fn select_from_entry(definition: Checked, field: &str, access: Access) -> Checked {
    let node = Node::Select {
        operand: Box::new(Node::Map(vec![entry(field, definition.node)])),
        field: field.into(),
        access,
    };
    let ty = match access {
        Access::Presence => Type::Bool,
        _ => Type::optional(definition.ty),
    };
    Checked::above(node, ty, definition.height + 1)
}

/// `a` or `a.b`. No declared name has a longer prefix.
pub(super) fn dotted_name(expr: &IdedExpr) -> Option<String> {
    match &expr.expr {
        Expr::Ident(name) => Some(name.trim_start_matches('.').into()),
        Expr::Select(select) if !select.test => match &select.operand.expr {
            Expr::Ident(name) => Some([name.trim_start_matches('.'), ".", &select.field].concat()),
            _ => None,
        },
        _ => None,
    }
}

fn type_named(name: &str) -> Option<(&'static str, Type)> {
    Some(match name {
        "bool" => ("bool", Type::Bool),
        "int" => ("int", Type::Int),
        "uint" => ("uint", Type::Uint),
        "double" => ("double", Type::Double),
        "string" => ("string", Type::String),
        "bytes" => ("bytes", Type::Bytes),
        "null_type" => ("null_type", Type::Null),
        "list" => ("list", Type::list(Type::Dyn)),
        "map" => ("map", Type::map_from(Type::Dyn, Type::Dyn)),
        "type" => ("type", Type::Meta(Arc::new(Type::Dyn))),
        "optional_type" => ("optional_type", Type::optional(Type::Dyn)),
        "google.protobuf.Duration" => ("google.protobuf.Duration", Type::Duration),
        "google.protobuf.Timestamp" => ("google.protobuf.Timestamp", Type::Timestamp),
        "net.IP" => ("net.IP", Type::Opaque(Opaque::Ip)),
        "net.CIDR" => ("net.CIDR", Type::Opaque(Opaque::Cidr)),
        _ => return None,
    })
}
