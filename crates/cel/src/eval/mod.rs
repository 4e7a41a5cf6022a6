//! Runs a checked tree, and charges for each step what the server charges.

mod access;
mod loops;

use super::budget::EXPRESSION_COST;
use super::error::{ErrorKind, EvalError, Outcome};
use super::tree::{Call, Item, Node};
use super::value::{Entries, Key, Text};
use super::{Budget, Scope, Value};

const LIST_COST: u64 = 10;
const MAP_COST: u64 = 30;

struct Machine<'m, 'a> {
    scope: &'m Scope<'m, 'a>,
    budget: &'m Budget,
    locals: Vec<Value<'a>>,
    cost: u64,
}

pub(super) fn run<'a>(
    root: &'a Node,
    scope: &Scope<'_, 'a>,
    budget: &Budget,
) -> Outcome<Value<'a>> {
    let mut machine = Machine {
        scope,
        budget,
        locals: Vec::new(),
        cost: 0,
    };
    let result = machine.eval(root);
    // An operator may have absorbed the error, but the server would have stopped.
    let within_limit = machine.charge(0);
    budget.spend(machine.cost)?;
    within_limit.and(result)
}

impl<'a> Machine<'_, 'a> {
    #[inline]
    fn charge(&mut self, cost: u64) -> Outcome<()> {
        self.cost = self.cost.saturating_add(cost);
        if self.cost > EXPRESSION_COST {
            return Err(EvalError::new(
                ErrorKind::CostLimit,
                "operation cancelled: actual cost limit exceeded",
            ));
        }
        Ok(())
    }

    fn eval(&mut self, node: &'a Node) -> Outcome<Value<'a>> {
        match node {
            Node::Constant(Value::String(text)) => Ok(Value::String(Text::Borrowed(text))),
            Node::Constant(value) => Ok(value.clone()),
            Node::Variable(_)
            | Node::Local(_)
            | Node::Definition { .. }
            | Node::Select { .. }
            | Node::Index { .. }
            | Node::Conditional(_) => self.attribute(node),
            Node::List(items) => self.list(items),
            Node::Map(entries) => self.map(entries),
            Node::Logic {
                decided_by,
                operands,
            } => self.logic(*decided_by, operands),
            Node::Fallback { unwrap, operands } => self.fallback(*unwrap, operands),
            Node::Call(call) => self.call(call, &|arguments, budget| {
                call.function.call(arguments, budget)
            }),
            Node::Search {
                function,
                pattern,
                call,
            } => self.call(call, &|arguments, budget| {
                function(pattern, arguments, budget)
            }),
            Node::Loop(it) => self.comprehension(it),
            Node::OptionalMap { wrap, operands } => self.optional_map(*wrap, operands),
        }
    }

    fn condition(&mut self, node: &'a Node) -> Outcome<bool> {
        self.eval(node)?
            .as_bool()
            .ok_or_else(EvalError::no_overload)
    }

    fn logic(&mut self, decided_by: bool, operands: &'a [Node; 2]) -> Outcome<Value<'a>> {
        let mut undecided = Undecided::default();
        for operand in operands {
            if undecided.decides(self.condition(operand), decided_by)? {
                return Ok(Value::Bool(decided_by));
            }
        }
        undecided.or(!decided_by)
    }

    fn fallback(&mut self, unwrap: bool, [first, second]: &'a [Node; 2]) -> Outcome<Value<'a>> {
        match self.eval(first)? {
            Value::Optional(None) => self.eval(second),
            Value::Optional(Some(value)) if unwrap => Ok(Value::clone(&value)),
            value => Ok(value),
        }
    }

    /// The server runs both operands, and charges for the call, even if one of them fails.
    fn call(&mut self, call: &'a Call, run: &Run<'_, 'a>) -> Outcome<Value<'a>> {
        match call.arguments.as_slice() {
            [only] => {
                let values = [self.argument(only)];
                self.apply(call, &values, run)
            }
            [first, second] => {
                let values = [self.argument(first), self.argument(second)];
                self.apply(call, &values, run)
            }
            nodes => {
                let values: Outcome<Vec<_>> = nodes.iter().map(|node| self.eval(node)).collect();
                self.apply(call, &values?, run)
            }
        }
    }

    fn argument(&mut self, node: &'a Node) -> Value<'a> {
        self.eval(node).unwrap_or_else(Value::Fault)
    }

    fn apply(
        &mut self,
        call: &Call,
        arguments: &[Value<'a>],
        run: &Run<'_, 'a>,
    ) -> Outcome<Value<'a>> {
        self.charge(call.cost.of_arguments(arguments, self.budget)?)?;
        if let [Value::Fault(error), ..] | [_, Value::Fault(error)] = arguments {
            return Err(error.clone());
        }
        if let Some(guard) = call.guard
            && !guard
                .parameters
                .iter()
                .zip(arguments)
                .all(|(shape, it)| shape.admits(it))
        {
            return Err(call.function.explain(EvalError::no_overload(), arguments));
        }
        let result = run(arguments, self.budget)?;
        self.charge(call.cost.of_result(&result))?;
        Ok(result)
    }

    fn item(&mut self, item: &'a Item) -> Outcome<Option<Value<'a>>> {
        match self.eval(&item.value)? {
            value if !item.optional => Ok(Some(value)),
            Value::Optional(value) => Ok(value.as_deref().cloned()),
            _ => Err(EvalError::failed(
                "cannot initialize an optional element from a non-optional value",
            )),
        }
    }

    fn list(&mut self, items: &'a [Item]) -> Outcome<Value<'a>> {
        self.charge(LIST_COST)?;
        self.budget.allocate_values(items.len())?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.item(item)?);
        }
        Ok(Value::list(values))
    }

    fn map(&mut self, entries: &'a [(Node, Item)]) -> Outcome<Value<'a>> {
        self.charge(MAP_COST)?;
        self.budget.allocate_values(2 * entries.len())?;
        let mut values = Entries::new();
        for (key, item) in entries {
            let key = Key::new(self.eval(key)?)?;
            match self.item(item)? {
                Some(value) => values.insert(key, value),
                None => values.remove(&key),
            };
        }
        Ok(values.into())
    }
}

type Run<'r, 'a> = dyn Fn(&[Value<'a>], &Budget) -> Outcome<Value<'a>> + 'r;

/// The error that `&&`, `||`, `all` or `exists` gives unless a later operand decides.
#[derive(Default)]
struct Undecided(Option<EvalError>);

impl Undecided {
    #[inline]
    fn decides(&mut self, operand: Outcome<bool>, decided_by: bool) -> Outcome<bool> {
        match operand {
            Ok(value) => return Ok(value == decided_by),
            Err(error) => match error.kind() {
                ErrorKind::CostLimit | ErrorKind::OutOfBudget => return Err(error),
                // What is not known might have decided, so it outweighs a failure.
                ErrorKind::Unknown => self.0 = Some(error),
                ErrorKind::Failed => self.0 = self.0.take().or(Some(error)),
            },
        }
        Ok(false)
    }

    fn or<'a>(self, value: bool) -> Outcome<Value<'a>> {
        self.0.map_or(Ok(Value::Bool(value)), Err)
    }
}
