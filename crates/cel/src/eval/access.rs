//! Variables, and selecting from them.
//!
//! The server charges one unit for a chain such as `a.b[c]` and one for each step in it. A chain
//! that is a branch of a conditional, or an index, pays for its steps alone.

use std::sync::Arc;

use super::Machine;
use crate::Value;
use crate::error::{ErrorKind, EvalError, Outcome};
use crate::go::number;
use crate::tree::{Access, Node};
use crate::value::List;

/// How far a chain has come. After one optional step, every later one is optional too.
enum Link<'a> {
    Plain(Value<'a>),
    Optional(Option<Value<'a>>),
}

impl<'a> Link<'a> {
    /// What to select from, if anything, and whether the step is optional.
    fn holder(&self, access: Access) -> (Option<&Value<'a>>, bool) {
        match self {
            Self::Plain(value) => (Some(value), access == Access::Optional),
            Self::Optional(value) => (value.as_ref(), true),
        }
    }

    fn into_value(self) -> Value<'a> {
        match self {
            Self::Plain(value) => value,
            Self::Optional(value) => Value::optional(value),
        }
    }
}

impl<'a> Machine<'_, 'a> {
    pub(super) fn attribute(&mut self, node: &'a Node) -> Outcome<Value<'a>> {
        self.charge(chain_cost(node))?;
        Ok(match (self.chain(node)?, node) {
            // The server leaves this out for a conditional's branch, where `has(a.?b.c)` is no bool.
            (
                Link::Optional(found),
                Node::Select {
                    access: Access::Presence,
                    ..
                },
            ) => Value::Bool(found.is_some()),
            (link, _) => link.into_value(),
        })
    }

    /// The server looks into an optional value only at the start of a chain. One that a step
    /// yields, as `variables.x` may, has no fields.
    fn chain(&mut self, node: &'a Node) -> Outcome<Link<'a>> {
        let start = match node {
            Node::Select {
                operand,
                field,
                access,
            } => {
                let link = self.chain(operand)?;
                return self.select(&link, field, *access);
            }
            Node::Index { operands, access } => return self.index(operands, *access),
            Node::Definition { slot, name } => {
                return self.definition(*slot, name).map(Link::Plain);
            }
            Node::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                let branch = if self.condition(condition)? {
                    then
                } else {
                    otherwise
                };
                return self.chain(branch);
            }
            Node::Variable(slot) => slot_value(self.scope.values.get(*slot)),
            Node::Local(slot) => slot_value(self.locals.get(*slot)),
            other => self.eval(other),
        };
        Ok(match start? {
            Value::Optional(value) => Link::Optional(value.map(Arc::unwrap_or_clone)),
            value => Link::Plain(value),
        })
    }

    fn definition(&mut self, slot: usize, name: &str) -> Outcome<Value<'a>> {
        self.charge(1)?;
        let scope = self.scope;
        let (Some(program), Some(result)) = (scope.definitions.get(slot), scope.results.get(slot))
        else {
            return slot_value(None);
        };
        let run = || {
            scope
                .eval(program, self.budget)
                .map_err(|error| error.in_definition(name))
        };
        result.get_or_init(run).clone()
    }

    fn select(&mut self, link: &Link<'a>, field: &str, access: Access) -> Outcome<Link<'a>> {
        let (Some(holder), optional) = link.holder(access) else {
            return Ok(Link::Optional(None));
        };
        let found = match holder {
            Value::Map(map) => map.field(field),
            Value::List(_) => {
                return Err(EvalError::failed("unsupported index type 'string' in list"));
            }
            _ => None,
        };
        self.deliver(found, access, optional, || {
            EvalError::new(ErrorKind::Failed, format!("no such key: {field}"))
        })
    }

    fn index(&mut self, [holder, key]: &'a [Node; 2], access: Access) -> Outcome<Link<'a>> {
        let link = self.chain(holder)?;
        let (Some(holder), optional) = link.holder(access) else {
            return Ok(Link::Optional(None));
        };
        let (value, literal) = (self.chain(key)?.into_value(), key.constant().is_some());
        if !value.can_index() {
            let message = format!("invalid qualifier type: {}", value.type_name());
            return Err(EvalError::new(ErrorKind::Failed, message));
        }
        let (found, lack) = match holder {
            Value::Map(map) => (map.get(&value), "no such key"),
            Value::List(list) => (list_item(list, &value)?, "index out of bounds"),
            _ => (None, "no such key"),
        };
        self.deliver(found, access, optional, || {
            match format!("{lack}: {}", shown(&value)) {
                message if literal => EvalError::new(ErrorKind::Failed, message),
                message => EvalError::quoting(message),
            }
        })
    }

    #[inline]
    fn deliver(
        &mut self,
        found: Option<Value<'a>>,
        access: Access,
        optional: bool,
        missing: impl FnOnce() -> EvalError,
    ) -> Outcome<Link<'a>> {
        self.charge(u64::from(found.is_some() || !optional))?;
        match found.map(Value::read).transpose()? {
            found if optional => Ok(Link::Optional(found)),
            found if access == Access::Presence => Ok(Link::Plain(Value::Bool(found.is_some()))),
            found => found.map(Link::Plain).ok_or_else(missing),
        }
    }
}

/// `has()` is free, and so is a chain that starts from a conditional.
fn chain_cost(mut node: &Node) -> u64 {
    if matches!(
        node,
        Node::Select {
            access: Access::Presence,
            ..
        }
    ) {
        return 0;
    }
    loop {
        node = match node {
            Node::Select { operand, .. } => operand,
            Node::Index { operands, .. } => &operands[0],
            start => return u64::from(!matches!(start, Node::Conditional(_))),
        };
    }
}

#[inline]
fn slot_value<'a>(value: Option<&Value<'a>>) -> Outcome<Value<'a>> {
    let value =
        value.ok_or_else(|| EvalError::new(ErrorKind::Unknown, "a variable was given no value"));
    value?.clone().read()
}

fn shown(key: &Value) -> String {
    const LONGEST: usize = 256;
    match key {
        Value::Double(value) => number::shortest(*value),
        Value::String(text) => text[..text.floor_char_boundary(LONGEST)].to_owned(),
        other => other.to_json().unwrap_or_default().to_string(),
    }
}

fn list_item<'a>(list: &List<'a>, index: &Value) -> Outcome<Option<Value<'a>>> {
    let index = match index {
        Value::Int(index) => *index,
        Value::Uint(index) if i64::try_from(*index).is_ok() => index.cast_signed(),
        Value::Double(index) if (*index as i64) as f64 == *index => *index as i64,
        Value::Uint(_) | Value::Double(_) => {
            return Err(EvalError::failed("unsupported index value in list"));
        }
        other => {
            let message = format!("unsupported index type '{}' in list", other.type_name());
            return Err(EvalError::new(ErrorKind::Failed, message));
        }
    };
    usize::try_from(index)
        .ok()
        .and_then(|index| list.get(index))
        .transpose()
}
