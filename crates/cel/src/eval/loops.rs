//! Comprehensions.
//!
//! The server expands each into a fold over an accumulator. The costs here are those of the
//! expansion's own steps.

use super::{LIST_COST, Machine, Undecided};
use crate::Value;
use crate::error::{ErrorKind, EvalError, Outcome};
use crate::library::{Cost, reshaping};
use crate::tree::{Fold, Loop, Node};
use crate::value::{Entries, Key};

/// Whether to go on to the next item.
type Visit<'v, 'm, 'a> = dyn FnMut(&mut Machine<'m, 'a>) -> Outcome<bool> + 'v;

impl<'m, 'a> Machine<'m, 'a> {
    pub(super) fn comprehension(&mut self, it: &'a Loop) -> Outcome<Value<'a>> {
        let range = self.eval(&it.range)?;
        self.charge(1)?;
        match it.fold {
            Fold::All => self.quantify(it, &range, false),
            Fold::Exists => self.quantify(it, &range, true),
            Fold::ExistsOne => self.exists_one(it, &range),
            Fold::List => self.build_list(it, &range),
            Fold::SortBy => self.sort_by(it, &range),
            Fold::Map | Fold::Entries => self.build_map(it, &range),
        }
    }

    /// Binds the loop's variables to each item that passes its filter.
    fn for_each(
        &mut self,
        it: &'a Loop,
        range: &Value<'a>,
        visit: &mut Visit<'_, 'm, 'a>,
    ) -> Outcome<()> {
        let items: &mut dyn Iterator<Item = (Value<'a>, Value<'a>)> = match range {
            Value::Map(map) => &mut map.iter(),
            Value::List(list) => &mut (0..).zip(list.iter()).map(|(index, item)| {
                let item = item.unwrap_or_else(Value::Fault);
                if it.two_variables {
                    (Value::Int(index), item)
                } else {
                    (item, Value::Null)
                }
            }),
            other => {
                let message = format!("got '{}', expected iterable type", other.type_name());
                return Err(EvalError::new(ErrorKind::Failed, message));
            }
        };
        let (outer, mut failure) = (self.locals.len(), None);
        for (first, second) in items {
            self.budget.step(1)?;
            self.locals.push(first);
            if it.two_variables {
                self.locals.push(second);
            }
            let go_on = match it.filter.as_ref().map_or(Ok(true), |it| self.condition(it)) {
                Ok(true) => visit(self),
                skipped => skipped.map(|_| true),
            };
            self.locals.truncate(outer);
            match go_on {
                Ok(true) => {}
                Ok(false) => break,
                // The server goes on, and pays for the other items.
                Err(error) if error.kind() == ErrorKind::Failed => {
                    failure = failure.or(Some(error))
                }
                Err(error) => {
                    return Err(failure
                        .filter(|_| error.kind() == ErrorKind::Unknown)
                        .unwrap_or(error));
                }
            }
        }
        failure.map_or(Ok(()), Err)
    }

    fn quantify(
        &mut self,
        it: &'a Loop,
        range: &Value<'a>,
        decided_by: bool,
    ) -> Outcome<Value<'a>> {
        let (mut undecided, mut decided) = (Undecided::default(), false);
        self.for_each(it, range, &mut |machine| {
            // The test whether to go on, which `exists` negates.
            machine.charge(2 + u64::from(decided_by))?;
            if decided {
                return Ok(false);
            }
            machine.charge(1)?;
            decided = undecided.decides(machine.condition(&it.body), decided_by)?;
            Ok(true)
        })?;
        if decided {
            Ok(Value::Bool(decided_by))
        } else {
            undecided.or(!decided_by)
        }
    }

    fn exists_one(&mut self, it: &'a Loop, range: &Value<'a>) -> Outcome<Value<'a>> {
        let mut count = 0;
        self.for_each(it, range, &mut |machine| {
            count += u64::from(machine.condition(&it.body)?);
            Ok(true)
        })?;
        self.charge(2 * count + 1)?;
        Ok(Value::Bool(count == 1))
    }

    fn build_list(&mut self, it: &'a Loop, range: &Value<'a>) -> Outcome<Value<'a>> {
        let cost = 2 + if it.body.constant().is_some() {
            0
        } else {
            LIST_COST
        };
        let mut items = Vec::new();
        self.for_each(it, range, &mut |machine| {
            machine.charge(cost)?;
            items.push(machine.eval(&it.body)?);
            Ok(true)
        })?;
        Ok(Value::list(items))
    }

    fn sort_by(&mut self, it: &'a Loop, range: &Value<'a>) -> Outcome<Value<'a>> {
        let keys = self.build_list(it, range)?;
        let sorting = Cost::SelfCompare.of_arguments(std::slice::from_ref(&keys), self.budget)?;
        self.charge(2 + sorting)?;
        let (Value::List(items), Value::List(keys)) = (range, &keys) else {
            return Err(EvalError::no_overload());
        };
        let [items, keys] = [items, keys].map(|list| list.iter().collect::<Outcome<_>>());
        reshaping::sorted(items?, keys?, self.budget)
    }

    fn build_map(&mut self, it: &'a Loop, range: &Value<'a>) -> Outcome<Value<'a>> {
        let first_variable = self.locals.len();
        let mut entries = Entries::new();
        let mut insert = |key, value| match entries.insert(Key::new(key)?, value) {
            Some(_) => Err(EvalError::failed("insert failed: key already exists")),
            None => Ok(()),
        };
        self.for_each(it, range, &mut |machine| {
            machine.charge(2 + u64::from(it.fold == Fold::Map))?;
            match (it.fold, machine.eval(&it.body)?) {
                (Fold::Map, value) => insert(machine.locals[first_variable].clone(), value)?,
                (_, Value::Map(map)) => {
                    machine.budget.allocate_values(2 * map.len())?;
                    map.iter().try_for_each(|(key, value)| insert(key, value))?;
                }
                _ => return Err(EvalError::no_overload()),
            }
            Ok(true)
        })?;
        Ok(entries.into())
    }

    pub(super) fn optional_map(
        &mut self,
        wrap: bool,
        [target, body]: &'a [Node; 2],
    ) -> Outcome<Value<'a>> {
        let before = self.cost;
        let Value::Optional(value) = self.eval(target)? else {
            return Err(EvalError::no_overload());
        };
        let Some(value) = value else {
            self.charge(2)?;
            return Ok(Value::Optional(None));
        };
        // The server runs the target twice: to ask for a value, and to take it.
        self.charge(self.cost - before + 2 + u64::from(wrap))?;
        self.locals.push(Value::clone(&value));
        let result = self.eval(body);
        self.locals.pop();
        if wrap {
            Ok(Value::optional(Some(result?)))
        } else {
            result
        }
    }
}
