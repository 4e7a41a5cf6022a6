//! A field of a decoded object, set or not. It holds no path: an error finds its own by the value's address.

use std::collections::HashMap;

use holdfast_core::{FieldPath, Loose, Step};
use serde_json::Value;

/// Reads as Go does: what is absent is zero.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// The field's value, or else that of its nearest ancestor that has one.
    nearest: &'a Value,
    /// The names that lead on from that ancestor. An error deeper than this is reported at the last.
    absent: [&'a str; 3],
    /// The value of the map entry that the field is or lies in, whose step is spelled `[key]`.
    entry: Option<&'a Value>,
    is_entry: bool,
}

impl<'a> Field<'a> {
    pub fn root(object: &'a Value) -> Self {
        Self {
            nearest: object,
            absent: [""; 3],
            entry: None,
            is_entry: false,
        }
    }

    fn child(self, value: &'a Value) -> Self {
        Self {
            entry: self.entry,
            ..Self::root(value)
        }
    }

    pub fn at(mut self, name: &'a str) -> Self {
        if let Some(value) = self.value().get(name) {
            return self.child(value);
        }
        if let Some(free) = self.absent.iter_mut().find(|name| name.is_empty()) {
            *free = name;
        }
        Self {
            is_entry: false,
            ..self
        }
    }

    /// An entry of a map.
    pub fn key(self, key: &'a str) -> Self {
        self.at(key).as_entry()
    }

    fn as_entry(self) -> Self {
        match self.is_set() {
            true => Self {
                entry: Some(self.nearest),
                ..self
            },
            false => Self {
                is_entry: true,
                ..self
            },
        }
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.value()
            .items()
            .iter()
            .map(move |item| self.child(item))
    }

    /// The same field of each item.
    pub fn each(self, name: &'a str) -> impl Iterator<Item = Self> + Clone {
        self.items().map(move |item| item.at(name))
    }

    pub fn texts(self) -> impl Iterator<Item = &'a str> + Clone {
        self.value().items().iter().map(Loose::text)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.value().entries();
        entries.map(move |(key, value)| (key.as_str(), self.child(value).as_entry()))
    }

    /// Those of the named fields that are set, in the order of the names.
    pub fn members(self, names: &'a [&'a str]) -> impl Iterator<Item = (&'a str, Self)> {
        let fields = self.value().as_object();
        names.iter().filter_map(move |name| {
            let value = fields?.get(*name).filter(|value| !value.is_null())?;
            Some((*name, self.child(value)))
        })
    }

    pub fn value(self) -> &'a Value {
        if self.absent[0].is_empty() {
            self.nearest
        } else {
            &Value::Null
        }
    }

    pub fn text(self) -> &'a str {
        self.value().text()
    }

    pub fn number(self) -> Option<i64> {
        self.value().as_i64()
    }

    pub fn int(self) -> i64 {
        self.number().unwrap_or_default()
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == text
    }

    pub fn is_true(self) -> bool {
        *self.value() == true
    }

    pub fn is_false(self) -> bool {
        *self.value() == false
    }

    pub fn is_set(self) -> bool {
        !self.value().is_null()
    }

    /// Of a text, in bytes, or of a list or map.
    pub fn len(self) -> usize {
        match self.value() {
            Value::String(text) => text.len(),
            Value::Array(items) => items.len(),
            Value::Object(entries) => entries.len(),
            _ => 0,
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn present(self) -> Option<Self> {
        self.is_set().then_some(self)
    }

    pub fn filled(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    pub(super) fn spot(self) -> Spot {
        let names = self.absent.iter().take_while(|name| !name.is_empty());
        let mut beyond: Vec<Step> = names.map(|name| Step::Field((*name).into())).collect();
        if self.is_entry
            && let Some(Step::Field(key)) = beyond.pop()
        {
            beyond.push(Step::Key(key));
        }
        Spot {
            nearest: self.nearest,
            entry: self.entry.map(|it| it as _),
            beyond,
        }
    }
}

/// Where a field lies. Its addresses are compared, never followed.
pub(super) struct Spot {
    nearest: *const Value,
    entry: Option<*const Value>,
    beyond: Vec<Step>,
}

/// The paths of some spots, found in one walk of their object.
pub(super) struct Paths(HashMap<*const Value, FieldPath>);

impl Paths {
    pub fn find<'a>(root: &Value, spots: impl Iterator<Item = &'a Spot>) -> Self {
        let wanted = spots.flat_map(|spot| spot.entry.into_iter().chain([spot.nearest]));
        let mut paths = Self(
            wanted
                .map(|address| (address, FieldPath::default()))
                .collect(),
        );
        paths.walk(root, &mut Vec::new());
        paths
    }

    fn walk(&mut self, value: &Value, steps: &mut Vec<Step>) {
        if let Some(path) = self.0.get_mut(&(value as _)) {
            path.0.clone_from(steps);
        }
        let items =
            (value.items().iter().enumerate()).map(|(index, item)| (Step::Index(index), item));
        let fields = value
            .entries()
            .map(|(name, field)| (Step::Field(name.clone()), field));
        for (step, child) in items.chain(fields) {
            steps.push(step);
            self.walk(child, steps);
            steps.pop();
        }
    }

    pub fn of(&self, spot: &Spot) -> FieldPath {
        let mut path = self.0.get(&spot.nearest).cloned().unwrap_or_default();
        let entry = spot
            .entry
            .and_then(|entry| self.0.get(&entry)?.0.len().checked_sub(1));
        if let Some(step) = entry.and_then(|depth| path.0.get_mut(depth))
            && let Step::Field(key) = step
        {
            *step = Step::Key(std::mem::take(key));
        }
        path.0.extend(spot.beyond.iter().cloned());
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_field_finds_its_path_whether_it_is_set_or_not() {
        let object = json!({"list": [{"map": {"a.b": {"n": 1}}}, {}]});
        let path = |field: Field| {
            Paths::find(&object, [&field.spot()].into_iter())
                .of(&field.spot())
                .to_string()
        };
        let maps: Vec<Field> = Field::root(&object).at("list").each("map").collect();
        assert_eq!(path(maps[0].key("a.b").at("n")), "list[0].map[a.b].n");
        assert_eq!(path(maps[1].key("c")), "list[1].map[c]");
        assert_eq!(path(maps[1].at("a").at("b").at("c")), "list[1].map.a.b");
    }
}
