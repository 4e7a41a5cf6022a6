//! Turns a syntax tree into one that runs, and refuses what the server refuses.

mod calls;
mod literals;
mod loops;
mod macros;
mod names;
mod unify;

use std::collections::HashMap;

use cel::IdedExpr;
use cel::common::ast::Expr;
use holdfast_core::KubeVersion;

use super::syntax::{MAX_DEPTH, TOO_DEEP};
use super::tree::{Access, Node};
use super::{Env, Type, escape};
pub(super) use macros::{Comprehension, Macro};
use unify::Unifier;

/// By the id of a node of the syntax tree.
pub(super) type NodeTypes = HashMap<u64, Type>;

/// Bounds how deep the values that an expression builds can be.
const MAX_HEIGHT: usize = 2000;
/// Bounds the stack that evaluation needs.
const MAX_NESTING: usize = 400;

pub(super) struct Checked {
    pub node: Node,
    pub ty: Type,
    /// The depth of the tree, with each local and definition replaced by where it comes from.
    pub height: usize,
}

pub(super) struct Refusal {
    /// The id of a node of the syntax tree.
    pub at: u64,
    pub message: String,
}

type Check<T = Checked> = Result<T, Refusal>;

fn refuse<T>(at: u64, message: impl Into<String>) -> Check<T> {
    Err(Refusal {
        at,
        message: message.into(),
    })
}

impl Checked {
    fn above(node: Node, ty: Type, tallest_child: usize) -> Self {
        Self {
            node,
            ty,
            height: tallest_child + 1,
        }
    }
}

struct Local<'e> {
    name: &'e str,
    ty: Type,
    height: usize,
}

struct Checker<'e> {
    env: &'e Env,
    types: Unifier,
    locals: Vec<Local<'e>>,
    /// The server's count of nested operators and selections.
    depth: usize,
    /// Within a call of `format`, a literal may mix types.
    formatting: usize,
    /// Rules that need the final types.
    deferred: Vec<literals::Deferred<'e>>,
    /// The first version that has every function so far.
    since: KubeVersion,
    /// Kept only for an estimate of the cost.
    node_types: Option<&'e mut NodeTypes>,
}

pub(super) fn check<'e>(
    env: &'e Env,
    expr: &'e IdedExpr,
    node_types: Option<&'e mut NodeTypes>,
) -> Check<(Checked, KubeVersion)> {
    let mut checker = Checker {
        env,
        types: Unifier::default(),
        locals: Vec::new(),
        depth: 0,
        formatting: 0,
        deferred: Vec::new(),
        since: KubeVersion::OLDEST,
        node_types,
    };
    let checked = checker.check(expr).and_then(|mut checked| {
        checker.check_deferred()?;
        if checked.height > MAX_NESTING && env.nesting(&checked.node) > MAX_NESTING {
            return refuse(expr.id, TOO_DEEP);
        }
        checked.ty = checker.types.finish(&checked.ty);
        for ty in checker.node_types.iter_mut().flat_map(|it| it.values_mut()) {
            *ty = checker.types.finish(ty);
        }
        Ok((checked, checker.since))
    });
    if checker.types.exhausted() {
        return refuse(expr.id, "the expression's types are too large to check");
    }
    checked
}

impl<'e> Checker<'e> {
    fn check(&mut self, expr: &'e IdedExpr) -> Check {
        let nests = usize::from(counts_towards_depth(&expr.expr));
        self.depth += nests;
        if self.depth > MAX_DEPTH {
            return refuse(expr.id, TOO_DEEP);
        }
        let checked = match &expr.expr {
            Expr::Literal(literal) => Ok(literals::scalar(literal)),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(expr.id, map),
            Expr::Ident(name) => self.name(expr.id, name),
            Expr::Select(it) if it.test => {
                self.select(expr.id, &it.operand, &it.field, Access::Presence)
            }
            Expr::Select(it) => self.select(expr.id, &it.operand, &it.field, Access::Required),
            Expr::Call(call) => self.call(expr.id, call),
            Expr::Comprehension(it) => self.expanded_macro(expr.id, it),
            Expr::Struct(_) | Expr::Unspecified => {
                refuse(expr.id, "holdfast does not support message literals")
            }
        }?;
        self.depth -= nests;
        if checked.height > MAX_HEIGHT {
            return refuse(expr.id, TOO_DEEP);
        }
        if let Some(types) = &mut self.node_types {
            types.insert(expr.id, checked.ty.clone());
        }
        Ok(checked)
    }

    fn need(&mut self, id: u64, function: &str, since: KubeVersion) -> Check<()> {
        self.since = self.since.max(since);
        match self.env.version {
            Some(version) if version < since => refuse(
                id,
                format!("undeclared reference to '{function}': it needs Kubernetes {since}"),
            ),
            _ => Ok(()),
        }
    }

    /// Checks `expr`, and that it fits where `wanted` is needed.
    fn check_as(&mut self, expr: &'e IdedExpr, wanted: &Type) -> Check {
        let checked = self.check(expr)?;
        if self.types.assign(&checked.ty, wanted) {
            return Ok(checked);
        }
        self.mismatch(expr.id, wanted, &checked.ty)
    }

    fn mismatch<T>(&self, at: u64, wanted: &Type, found: &Type) -> Check<T> {
        let [wanted, found] = [wanted, found].map(|ty| self.types.finish(ty));
        refuse(at, format!("expected type '{wanted}' but found '{found}'"))
    }

    fn select(&mut self, id: u64, operand: &'e IdedExpr, field: &str, access: Access) -> Check {
        if let Some(named) = self.qualified(id, operand, field, access) {
            return named;
        }
        let operand = self.check(operand)?;
        let ty = self.field_type(id, &operand.ty, field, access)?;
        let node = Node::Select {
            operand: Box::new(operand.node),
            field: field.into(),
            access,
        };
        Ok(Checked::above(node, ty, operand.height))
    }

    fn field_type(&mut self, id: u64, operand: &Type, field: &str, access: Access) -> Check<Type> {
        let operand = self.types.resolve(operand);
        let (holder, optional) = match &operand {
            Type::Optional(inner) => (&**inner, true),
            plain => (plain, false),
        };
        let ty = match holder {
            Type::Map(entry) => entry[1].clone(),
            Type::Object(object) => {
                match escape::property_named(field).and_then(|name| object.fields.get(&*name)) {
                    Some(ty) => ty.clone(),
                    None => return refuse(id, format!("undefined field '{field}'")),
                }
            }
            Type::Dyn | Type::Variable(_) => {
                self.types.assign(&Type::Dyn, holder);
                Type::Dyn
            }
            other => {
                return refuse(
                    id,
                    format!("type '{other}' does not support field selection"),
                );
            }
        };
        Ok(match access {
            Access::Presence => Type::Bool,
            Access::Required if !optional => ty,
            Access::Required | Access::Optional => Type::optional(ty),
        })
    }
}

fn counts_towards_depth(expr: &Expr) -> bool {
    match expr {
        Expr::Select(_) | Expr::Comprehension(_) => true,
        Expr::Call(call) => {
            let name = call.func_name.as_str();
            let binary = name.starts_with(['_', '@']) && !matches!(name, "_&&_" | "_||_");
            binary || call.target.is_some()
        }
        _ => false,
    }
}
