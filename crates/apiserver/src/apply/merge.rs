//! The merge itself: of the stored object, what the manifest leaves out and nobody takes back.

use std::collections::HashMap;

use holdfast_core::Loose;
use serde_json::{Map, Value};

use super::layout::{Key, Layout, Style};
use super::past::{Fate, Past};

/// At one value.
pub struct Merge<'a> {
    pub style: Style,
    pub layout: Layout<'a>,
    pub past: Past<'a>,
}

impl<'a> Merge<'a> {
    pub fn apply(&self, stored: &Value, new: &mut Value) {
        let is_union = self.layout.is_union(self.style);
        match new {
            Value::Object(members) if !self.layout.is_atomic(self.style) => {
                self.members(stored, members, is_union);
                // The server leaves a null, which a CRD's schema then refuses.
                if self.style == Style::ServerSide && members.is_empty() && is_filled(stored) {
                    *new = Value::Null;
                }
            }
            Value::Array(items) if is_filled(stored) => {
                if let Some(key) = self.layout.key(self.style) {
                    self.items(key, stored.items(), items, is_union);
                }
            }
            _ => {}
        }
    }

    fn member(&self, name: &str) -> Self {
        Self {
            style: self.style,
            layout: self.layout.member(name),
            past: self.past.field(name),
        }
    }

    fn members(&self, stored: &Value, new: &mut Map<String, Value>, is_union: bool) {
        let keeps_the_rest = !is_union || new.values().all(Value::is_null);
        let unmentioned =
            (stored.entries()).filter(|(name, _)| keeps_the_rest && !new.contains_key(*name));
        let left: Vec<_> = unmentioned
            .filter_map(|(name, value)| Some((name.clone(), self.member(name).left_of(value)?)))
            .collect();
        new.retain(|name, value| match value {
            // kubectl sends nothing for a null that it has sent before.
            Value::Null if self.style == Style::JsonMerge && self.past.was_null(name) => stored
                .get(name)
                .map(|kept| value.clone_from(kept))
                .is_some(),
            Value::Null if self.style != Style::ServerSide => false,
            Value::Bool(_) | Value::Number(_) | Value::String(_) => true,
            _ => self.member(name).keeps(&stored[name], value),
        });
        new.extend(left);
    }

    /// Merges a member that the manifest names. `false` if nothing is left of it.
    fn keeps(&self, stored: &Value, new: &mut Value) -> bool {
        let is_merged = match stored {
            Value::Object(_) => !self.layout.is_atomic(self.style),
            Value::Array(_) => self.layout.key(self.style).is_some(),
            _ => false,
        };
        if new.is_null() && is_merged {
            *new = emptied(stored);
        }
        self.apply(stored, new);
        !(is_merged && is_filled(stored) && new.as_array().is_some_and(Vec::is_empty))
    }

    fn left_of(&self, stored: &Value) -> Option<Value> {
        let has_parts = match stored {
            Value::Array(_) => self.layout.key(self.style).is_some(),
            other => other.is_object() && !self.layout.is_atomic(self.style),
        };
        match self.past.fate() {
            // Server-side apply records a merged list by its items, so nobody owns an empty one.
            Fate::Goes
                if self.style == Style::ServerSide
                    && has_parts
                    && stored.as_array().is_some_and(Vec::is_empty) =>
            {
                Some(stored.clone())
            }
            Fate::Goes => None,
            Fate::Shared if has_parts => {
                let mut left = emptied(stored);
                self.apply(stored, &mut left);
                Some(left).filter(|left| !left.is_null())
            }
            Fate::Shared | Fate::Stays => Some(stored.clone()),
        }
    }

    fn items(&self, key: Key<'a>, stored: &[Value], new: &mut Vec<Value>, is_union: bool) {
        let applied = self.past.applied.map_or(&[][..], Loose::items);
        let earlier = partners(key, stored, applied);
        let at = |index: usize| Self {
            style: self.style,
            layout: self.layout.item(),
            past: (self.past).below(
                || key.member(&stored[index]),
                earlier[index].map(|it| &applied[it]),
            ),
        };
        let places = partners(key, new, stored);
        let repeated = repeats(key, new);
        let mut is_named = vec![false; stored.len()];
        let mut named: Vec<(Option<usize>, Option<Value>)> = Vec::with_capacity(new.len());
        for ((mut item, place), first) in new.drain(..).zip(places).zip(repeated) {
            if let Some(index) = place {
                is_named[index] = true;
                if let Value::Object(members) = &mut item {
                    at(index).members(&stored[index], members, is_union);
                }
            } else if let Some(first) = first.filter(|_| self.style == Style::Strategic) {
                // kubectl's patch lays a new item over an earlier one of the same key.
                let (style, layout, past) = (self.style, self.layout.item(), Past::default());
                if let (Some(first), Value::Object(members)) = (&mut named[first].1, &mut item) {
                    Self {
                        style,
                        layout,
                        past,
                    }
                    .members(first, members, is_union);
                    *first = item;
                }
                named.push((None, None));
                continue;
            }
            named.push((place, Some(item)));
        }
        // Items that others added, such as an injected container, keep their places.
        let unnamed = (0..stored.len()).filter(|index| !is_named[*index]);
        let mut left = (unnamed
            .filter_map(|index| Some((index, at(index).left_of(&stored[index])?))))
        .peekable();
        for (place, item) in named {
            while let Some((_, item)) = left.next_if(|(index, _)| Some(*index) < place) {
                new.push(item);
            }
            new.extend(item);
        }
        new.extend(left.map(|(_, item)| item));
    }
}

fn is_filled(value: &Value) -> bool {
    value.entries().next().is_some() || !value.items().is_empty()
}

fn emptied(like: &Value) -> Value {
    match like {
        Value::Array(_) => Value::Array(Vec::new()),
        _ => Map::new().into(),
    }
}

/// For each item, where `others` has it. Items that share a key are paired in their order.
pub fn partners(key: Key, items: &[Value], others: &[Value]) -> Vec<Option<usize>> {
    let mut places = HashMap::<_, Vec<usize>>::new();
    for (index, other) in others.iter().enumerate().rev() {
        places.entry(key.of(other)).or_default().push(index);
    }
    let partner = |item| places.get_mut(&key.of(item))?.pop();
    items.iter().map(partner).collect()
}

/// For each item, the first one before it that has its key.
pub fn repeats(key: Key, items: &[Value]) -> Vec<Option<usize>> {
    let mut firsts = HashMap::new();
    let repeat = |(index, item)| {
        Some(*firsts.entry(key.of(item)).or_insert(index)).filter(|first| *first != index)
    };
    items.iter().enumerate().map(repeat).collect()
}
