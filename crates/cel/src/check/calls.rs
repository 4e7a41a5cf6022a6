//! Calls: which overloads fit, and what can be settled before any data is seen.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, operators};

use super::literals::{Deferred, string_literal};
use super::names::dotted_name;
use super::{Check, Checked, Checker, Macro, refuse};
use crate::go::Pattern;
use crate::library::{self, Cost, Overload};
use crate::tree::{Access, Call, Node};
use crate::{Budget, Type, Value};

/// A call, with a function's namespace (`sets.contains`) told from a receiver.
struct Site<'e> {
    id: u64,
    overloads: Vec<Overload>,
    name: &'static str,
    receiver: Option<&'e IdedExpr>,
    arguments: &'e [IdedExpr],
}

impl<'e> Checker<'e> {
    pub(super) fn call(&mut self, id: u64, call: &'e CallExpr) -> Check {
        match (call.func_name.as_str(), call.args.as_slice()) {
            (operators::LOGICAL_AND, [left, right]) => self.logic(false, left, right),
            (operators::LOGICAL_OR, [left, right]) => self.logic(true, left, right),
            (operators::OPT_SELECT, [operand, field]) => {
                let field = string_literal(field).unwrap_or_default();
                self.select(id, operand, field, Access::Optional)
            }
            _ => match Macro::of(call) {
                Some(found) => self.macro_call(id, found?),
                None => self.function_call(&site(id, call)?),
            },
        }
    }

    fn logic(&mut self, decided_by: bool, left: &'e IdedExpr, right: &'e IdedExpr) -> Check {
        let left = self.check_as(left, &Type::Bool)?;
        let right = self.check_as(right, &Type::Bool)?;
        let height = left.height.max(right.height);
        let operands = Box::new([left.node, right.node]);
        Ok(Checked::above(
            Node::Logic {
                decided_by,
                operands,
            },
            Type::Bool,
            height,
        ))
    }

    fn function_call(&mut self, site: &Site<'e>) -> Check {
        if let Some(first) = site.overloads.first() {
            self.need(site.id, site.name, first.function.since)?;
        }
        let formats = usize::from(site.name == "format");
        self.formatting += formats;
        let (mut nodes, mut types, mut height) = (Vec::new(), Vec::new(), 0);
        for argument in site.receiver.into_iter().chain(site.arguments) {
            let checked = self.check(argument)?;
            nodes.push(checked.node);
            types.push(checked.ty);
            height = height.max(checked.height);
        }
        self.formatting -= formats;
        self.finish_call(site, nodes, &types, height)
    }

    fn finish_call(
        &mut self,
        site: &Site<'e>,
        nodes: Vec<Node>,
        types: &[Type],
        height: usize,
    ) -> Check {
        let (candidates, ty) = self.resolve_overloads(site, types)?;
        if let (
            "format",
            Some(template),
            [
                IdedExpr {
                    expr: Expr::List(list),
                    ..
                },
            ],
        ) = (
            site.name,
            site.receiver.and_then(string_literal),
            site.arguments,
        ) {
            self.deferred.push(Deferred::Format {
                at: site.id,
                template,
                arguments: &list.elements,
            });
        }
        Ok(Checked::above(plan(site, &candidates, nodes)?, ty, height))
    }

    fn resolve_overloads(&mut self, site: &Site, given: &[Type]) -> Check<(Vec<Overload>, Type)> {
        let mut candidates = Vec::new();
        let mut result = None;
        for overload in &site.overloads {
            let signature = overload.signature;
            if signature.method != site.receiver.is_some()
                || signature.parameters.len() != given.len()
            {
                continue;
            }
            let mut variables = [None, None];
            let mut variable = |slot: usize| {
                variables[slot]
                    .get_or_insert_with(|| self.types.fresh())
                    .clone()
            };
            let wanted: Vec<_> = signature
                .parameters
                .iter()
                .map(|it| it.to_type(&mut variable))
                .collect();
            let returned = signature.result.to_type(&mut variable);
            if self.types.assign_all(given, &wanted) {
                candidates.push(*overload);
                let returned = self.types.resolve(&returned);
                let agrees = result.as_ref().is_none_or(|earlier| *earlier == returned);
                result = Some(if agrees { returned } else { Type::Dyn });
            }
        }
        match result {
            Some(result) => Ok((candidates, result)),
            None => refuse(site.id, self.no_overload(site, given)),
        }
    }

    fn no_overload(&self, site: &Site, given: &[Type]) -> String {
        let mut types = given.iter().map(|ty| self.types.finish(ty).to_string());
        let receiver = site.receiver.and_then(|_| types.next());
        format!(
            "found no matching overload for '{}' applied to '{}({})'",
            site.name,
            receiver.map_or(String::new(), |ty| ty + "."),
            types.collect::<Vec<_>>().join(", "),
        )
    }
}

fn site(id: u64, call: &CallExpr) -> Check<Site<'_>> {
    let name = call.func_name.trim_start_matches('.');
    let namespace = call.target.as_deref().and_then(dotted_name);
    let namespaced = namespace.map(|it| library::overloads(&[&it, ".", name].concat()));
    let (overloads, receiver) = match namespaced {
        Some(overloads) if !overloads.is_empty() => (overloads, None),
        _ => (library::overloads(name), call.target.as_deref()),
    };
    match overloads.first() {
        Some(first) => Ok(Site {
            id,
            name: first.function.name,
            overloads,
            receiver,
            arguments: &call.args,
        }),
        None => refuse(id, format!("undeclared reference to '{name}'")),
    }
}

fn plan(site: &Site, candidates: &[Overload], arguments: Vec<Node>) -> Check<Node> {
    if let (operators::INDEX | operators::OPT_INDEX, [_, Node::Constant(key)]) =
        (site.name, arguments.as_slice())
        && !key.can_index()
    {
        return refuse(
            site.id,
            format!("invalid qualifier type: {}", key.type_name()),
        );
    }
    let arguments = match lazy_form(site.name, arguments) {
        Ok(node) => return Ok(node),
        Err(arguments) => arguments,
    };
    let Some(first) = candidates.first() else {
        return refuse(site.id, "found no matching overload");
    };
    let overloaded = site.overloads.len() > 1;
    let takes_any = matches!(site.name, "size" | "matches" | "sort" | "flatten")
        || !site.name.starts_with(char::is_alphabetic);
    let call = Call {
        function: first.function,
        guard: (overloaded && candidates.len() == 1 && !takes_any).then_some(first.signature),
        // The server knows an overload's own cost only if the types leave no other.
        cost: (first.signature.cost.filter(|_| candidates.len() == 1))
            .unwrap_or(first.function.cost),
        arguments,
    };
    match site.name {
        "matches" | "find" | "findAll" => plan_search(site, call),
        operators::IN => Ok(plan_membership(call)),
        "bool" | "bytes" | "double" | "duration" | "dyn" | "int" | "string" | "timestamp"
        | "type" | "uint" => fold_conversion(site, call),
        _ => Ok(Node::Call(Box::new(call))),
    }
}

/// The functions that do not simply run on the values of all their arguments.
fn lazy_form(name: &str, arguments: Vec<Node>) -> Result<Node, Vec<Node>> {
    Ok(match name {
        operators::CONDITIONAL => Node::Conditional(arguments.try_into()?),
        operators::INDEX => Node::Index {
            operands: arguments.try_into()?,
            access: Access::Required,
        },
        operators::OPT_INDEX => Node::Index {
            operands: arguments.try_into()?,
            access: Access::Optional,
        },
        "or" | "orValue" => Node::Fallback {
            unwrap: name == "orValue",
            operands: arguments.try_into()?,
        },
        _ => return Err(arguments),
    })
}

fn plan_search(site: &Site, call: Call) -> Check<Node> {
    let at = site.arguments.first().map_or(site.id, |it| it.id);
    // The server takes the first argument of `matches` for the pattern, also in `matches(s, p)`.
    if let ("matches", None, Some(text)) = (
        site.name,
        site.receiver,
        site.arguments.first().and_then(string_literal),
    ) {
        Pattern::new(text)
            .or_else(|cause| refuse(at, format!("invalid matches argument: {cause}")))?;
    }
    let literal = call
        .arguments
        .get(1)
        .and_then(Node::constant)
        .and_then(Value::as_str);
    let (Some(literal), Some(function)) = (literal, library::pattern_function(site.name)) else {
        return Ok(Node::Call(Box::new(call)));
    };
    match Pattern::new(literal) {
        Ok(pattern) => Ok(Node::Search {
            function,
            pattern: Box::new(pattern),
            call: Box::new(call),
        }),
        Err(cause) => refuse(at, format!("invalid {} argument: {cause}", site.name)),
    }
}

/// The server turns a constant list of scalars into a set, which costs nothing to ask. For an
/// empty one it does not even run the other operand.
fn plan_membership(mut call: Call) -> Node {
    let list = call.arguments.get(1).and_then(Node::constant);
    if let (Cost::LastSize, Some(Value::List(list))) = (call.cost, list) {
        if list.is_empty() {
            return Node::Constant(Value::Bool(false));
        }
        use Value::{Bool, Double, Int, String, Uint};
        if list
            .iter()
            .all(|it| matches!(it, Ok(Bool(_) | Int(_) | Uint(_) | Double(_) | String(_))))
        {
            call.cost = Cost::Free;
        }
    }
    Node::Call(Box::new(call))
}

/// The server converts a constant at once, and refuses the expression if that fails.
fn fold_conversion(site: &Site, call: Call) -> Check<Node> {
    let [Node::Constant(value)] = call.arguments.as_slice() else {
        return Ok(Node::Call(Box::new(call)));
    };
    match call
        .function
        .call(std::slice::from_ref(value), &Budget::default())
    {
        Ok(converted) => Ok(Node::Constant(converted)),
        Err(cause) => refuse(
            site.arguments.first().map_or(site.id, |it| it.id),
            format!("invalid {} argument: {cause}", site.name),
        ),
    }
}
