//! Variables, and selecting from them.
//!
//! The server charges one unit for a chain such as `a.b[c]` and one for each step in it. A chain
//! that is a branch of a conditional, or an index, pays for its steps alone.

use super::Machine;
use crate::cel::Value;
use crate::cel::error::{ErrorKind, EvalError, Outcome};
use crate::cel::go::number;
use crate::cel::tree::{Access, Node};
use crate::cel::value::List;

impl<'a> Machine<'_, 'a> {
    pub(super) fn attribute(&mut self, node: &'a Node) -> Outcome<Value<'a>> {
        self.charge(chain_cost(node))?;
        self.steps(node)
    }

    fn steps(&mut self, node: &'a Node) -> Outcome<Value<'a>> {
        match node {
            Node::Variable(slot) => slot_value(self.scope.values.get(*slot)),
            Node::Local(slot) => slot_value(self.locals.get(*slot)),
            Node::Definition { slot, name } => self.definition(*slot, name),
            Node::Select {
                operand,
                field,
                access,
            } => {
                let holder = self.steps(operand)?;
                self.select(&holder, field, *access)
            }
            Node::Index { operands, access } => self.index(operands, *access),
            Node::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                let branch = if self.condition(condition)? {
                    then
                } else {
                    otherwise
                };
                self.steps(branch)
            }
            other => self.eval(other),
        }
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

    fn select(&mut self, holder: &Value<'a>, field: &str, access: Access) -> Outcome<Value<'a>> {
        let Some((holder, access)) = unwrap(holder, access) else {
            return Ok(absent(access));
        };
        let found = match holder {
            Value::Map(map) => map.field(field),
            Value::List(_) => {
                return Err(EvalError::failed("unsupported index type 'string' in list"));
            }
            _ => None,
        };
        self.deliver(found, access, || {
            EvalError::new(ErrorKind::Failed, format!("no such key: {field}"))
        })
    }

    fn index(&mut self, [holder, key]: &'a [Node; 2], access: Access) -> Outcome<Value<'a>> {
        let holder = self.steps(holder)?;
        let Some((holder, access)) = unwrap(&holder, access) else {
            return Ok(absent(access));
        };
        let (value, literal) = (self.steps(key)?, key.constant().is_some());
        if !value.can_index() {
            let message = format!("invalid qualifier type: {}", value.type_name());
            return Err(EvalError::new(ErrorKind::Failed, message));
        }
        let (found, lack) = match holder {
            Value::Map(map) => (map.get(&value), "no such key"),
            Value::List(list) => (list_item(list, &value)?, "index out of bounds"),
            _ => (None, "no such key"),
        };
        self.deliver(found, access, || {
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
        missing: impl FnOnce() -> EvalError,
    ) -> Outcome<Value<'a>> {
        self.charge(u64::from(found.is_some() || access != Access::Optional))?;
        match (found, access) {
            (Some(value), Access::Required) => value.read(),
            (Some(value), Access::Optional) => Ok(Value::optional(Some(value.read()?))),
            (Some(value), Access::Presence) => value.read().map(|_| Value::Bool(true)),
            (None, Access::Required) => Err(missing()),
            (None, _) => Ok(absent(access)),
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

/// Selecting from an optional gives an optional. `None` if there is nothing to select from.
#[inline]
fn unwrap<'v, 'a>(holder: &'v Value<'a>, access: Access) -> Option<(&'v Value<'a>, Access)> {
    match (holder, access) {
        (Value::Optional(inner), Access::Presence) => Some((inner.as_deref()?, access)),
        (Value::Optional(inner), _) => Some((inner.as_deref()?, Access::Optional)),
        _ => Some((holder, access)),
    }
}

fn absent<'a>(access: Access) -> Value<'a> {
    match access {
        Access::Presence => Value::Bool(false),
        Access::Required | Access::Optional => Value::Optional(None),
    }
}

fn shown(key: &Value) -> String {
    match key {
        Value::Double(value) => number::shortest(*value),
        Value::String(text) => (**text).to_owned(),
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
