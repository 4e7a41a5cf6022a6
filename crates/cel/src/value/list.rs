//! Lists, with the meaning that a CRD's list type gives to `==` and `+`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::{ListStore, Value};
use crate::Budget;
use crate::error::{EvalError, Outcome};
use crate::escape::escape;
use crate::types::{ListKind, ListType};

/// Each has a type if it comes from a schema.
#[derive(Clone, Debug)]
pub enum List<'a> {
    Json(&'a Vec<Json>, Option<&'a ListType>),
    Values(Arc<Vec<Value<'a>>>, Option<&'a ListType>),
    Stored(&'a dyn ListStore, u32),
}

impl<'a> List<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Json(items, _) => items.len(),
            Self::Values(items, _) => items.len(),
            Self::Stored(store, at) => store.count(*at),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Outcome<Value<'a>>> {
        let item = match self {
            Self::Json(items, ty) => Value::maybe_typed(items.get(index)?, ty.map(|ty| &ty.item)),
            Self::Values(items, _) => items.get(index)?.clone(),
            Self::Stored(store, at) => store.item(*at, index)?,
        };
        Some(item.read())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<Value<'a>>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    pub fn declared(&self) -> Option<&'a ListType> {
        match self {
            Self::Json(_, ty) | Self::Values(_, ty) => *ty,
            Self::Stored(..) => None,
        }
    }

    /// `None` unless this is a set or a keyed list.
    fn unordered_kind(&self) -> Option<&'a ListKind> {
        let kind = &self.declared()?.kind;
        (!matches!(kind, ListKind::Atomic)).then_some(kind)
    }

    pub fn contains(&self, wanted: &Value<'a>, budget: &Budget) -> Outcome<bool> {
        for item in self.iter() {
            if wanted.equality(&item?, budget)? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn equals(&self, other: &Self, budget: &Budget) -> Outcome<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        if let Some(kind) = self.unordered_kind() {
            return self.equals_in_any_order(other, kind, budget);
        }
        for (a, b) in self.iter().zip(other.iter()) {
            if a?.equality(&b?, budget)? == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn equals_in_any_order(&self, other: &Self, kind: &ListKind, budget: &Budget) -> Outcome<bool> {
        let own: Vec<_> = self.iter().collect::<Outcome<_>>()?;
        let places = self.places(kind, budget)?;
        for item in other.iter() {
            let item = item?;
            let Some(place) = places.get(&identity(&item, kind, budget)?) else {
                return Ok(false);
            };
            if matches!(kind, ListKind::Keyed(_))
                && own[*place].equality(&item, budget)? != Some(true)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Appends; but a set skips what it has, and a keyed list replaces it.
    pub fn concat(&self, other: &Self, budget: &Budget) -> Outcome<Self> {
        budget.allocate_values(self.len() + other.len())?;
        let mut items: Vec<_> = self.iter().collect::<Outcome<_>>()?;
        let Some(kind) = self.unordered_kind() else {
            items.extend(other.iter().collect::<Outcome<Vec<_>>>()?);
            return Ok(Self::Values(Arc::new(items), None));
        };
        let mut places = self.places(kind, budget)?;
        for item in other.iter() {
            let item = item?;
            let identity = identity(&item, kind, budget)?;
            match (places.get(&identity), kind) {
                (Some(place), _) => items[*place] = item,
                (None, ListKind::Set) => {
                    places.insert(identity, items.len());
                    items.push(item);
                }
                (None, _) => items.push(item),
            }
        }
        Ok(Self::Values(Arc::new(items), self.declared()))
    }

    /// The server files a set's own items as they are in JSON, and looks for the other list's as
    /// the schema reads them. So a set of durations, or of whole numbers, is unequal to itself.
    fn places(&self, kind: &ListKind, budget: &Budget) -> Outcome<BTreeMap<Identity, usize>> {
        let filed = match (self, kind) {
            (Self::Json(items, _), ListKind::Set) => &Self::Json(items, None),
            _ => self,
        };
        let place =
            |(place, item): (usize, Outcome<Value>)| Ok((identity(&item?, kind, budget)?, place));
        filed.iter().enumerate().map(place).collect()
    }
}

/// The same for two items exactly if the list takes them for one.
type Identity = (&'static str, String);

fn identity(item: &Value, kind: &ListKind, budget: &Budget) -> Outcome<Identity> {
    let json = match (kind, item) {
        // The server looks for a key under its escaped name, and so finds no `namespace` or `a-b`.
        (ListKind::Keyed(keys), Value::Map(map)) => Some(
            keys.iter()
                .map(|key| map.property(&escape(key)).and_then(|it| it.to_json()))
                .collect(),
        ),
        (_, Value::List(_) | Value::Map(_) | Value::Bytes(_)) => {
            return Err(EvalError::failed("the items of this set can't be compared"));
        }
        _ => item.to_json(),
    };
    let text = json.unwrap_or_default().to_string();
    budget.step(text.len())?;
    Ok((item.type_name(), text))
}
