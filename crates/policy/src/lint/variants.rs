//! Forms of a made-up object that differ in the other fields that rules read. A rule that fails on one
//! form may only dislike the made-up values, so a write counts as refused only if it is on all.

use std::collections::BTreeSet;

use holdfast_cel::{Program, unescape};
use holdfast_core::{FieldPath, Loose};
use serde_json::Value;

use super::sample::{Hop, is_required, pointer, sample};

const MOST_FORMS: usize = 48;

/// A field that a rule reads.
pub(super) struct Sibling<'a> {
    /// The way to the rule's own field, its schema, and the names from there.
    start: Vec<Hop>,
    schema: &'a Value,
    names: Vec<String>,
    /// `None` is absence.
    values: Vec<Option<Value>>,
    /// No rule of its own can keep it from changing.
    is_free: bool,
}

/// One object, and the place of each sibling's value in `values`.
pub(super) struct Form {
    pub object: Value,
    choices: Vec<usize>,
}

impl<'a> Sibling<'a> {
    /// Those of a rule at `start`, but for the fields on the way to `field`.
    pub fn all_of(rule: &Program, start: &[Hop], schema: &'a Value, field: &[Hop]) -> Vec<Self> {
        let read = ["self", "oldSelf"]
            .into_iter()
            .flat_map(|it| rule.dependencies(it));
        let paths: BTreeSet<Vec<String>> = read
            .map(|it| it.path.iter().map(|name| unescape(name).into()).collect())
            .collect();
        let sibling = |names: Vec<String>| {
            let (mut parent, mut own, mut is_free) = (schema, schema, true);
            for name in &names {
                (parent, own) = (own, own["properties"].get(name)?);
                is_free &= own.get("x-kubernetes-validations").is_none();
            }
            let may_be_absent = !is_required(parent, names.last()?) && own.get("default").is_none();
            let values = values(own, rule.source()).into_iter().map(Some);
            let values = may_be_absent
                .then_some(None)
                .into_iter()
                .chain(values)
                .collect();
            Some(Self {
                start: start.into(),
                schema,
                names,
                values,
                is_free,
            })
        };
        let siblings = paths.into_iter().filter_map(sibling);
        siblings
            .filter(|it| !field.starts_with(&it.hops()))
            .collect()
    }

    pub fn hops(&self) -> Vec<Hop> {
        let below = self.names.iter().cloned().map(Hop::Field);
        self.start.iter().cloned().chain(below).collect()
    }

    fn set(&self, object: &mut Value, value: Option<&Value>) -> Option<()> {
        let (mut holder, mut schema) = (object.pointer_mut(&pointer(&self.start))?, self.schema);
        let (last, parents) = self.names.split_last()?;
        let Some(value) = value else {
            let parent = parents
                .iter()
                .try_fold(holder, |it, name| it.get_mut(name))?;
            return parent.as_object_mut()?.remove(last).map(drop);
        };
        for name in parents {
            schema = &schema["properties"][name];
            holder = holder
                .as_object_mut()?
                .entry(name)
                .or_insert_with(|| sample(schema, &[]));
        }
        holder
            .as_object_mut()?
            .insert(last.clone(), value.clone())
            .map(drop)
    }
}

/// The schema's own values, and those that the rule's literals suggest.
fn values(schema: &Value, rule: &str) -> Vec<Value> {
    let numbers = rule
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|it| it.parse::<i32>().ok());
    let suggested: Vec<Value> = match (schema["enum"].items(), schema["type"].text()) {
        (listed @ [_, ..], _) => listed.into(),
        (_, "boolean") => vec![true.into(), false.into()],
        (_, "integer" | "number") => numbers
            .flat_map(|it| [0, 1, -1].map(|step| (i64::from(it) + step).into()))
            .collect(),
        (_, "string") => rule
            .split(['"', '\''])
            .skip(1)
            .step_by(2)
            .map(Value::from)
            .collect(),
        _ => Vec::new(),
    };
    let mut values = vec![sample(schema, &[])];
    for value in suggested {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

/// Every combination of the siblings' values, or an even spread of them.
pub(super) fn forms(object: &Value, siblings: &[Sibling<'_>]) -> Vec<Form> {
    let combinations = siblings
        .iter()
        .fold(1usize, |count, it| count.saturating_mul(it.values.len()));
    let form = |mut number: usize| {
        let mut form = Form {
            object: object.clone(),
            choices: Vec::new(),
        };
        for sibling in siblings {
            let choice = number % sibling.values.len();
            number /= sibling.values.len();
            sibling.set(&mut form.object, sibling.values[choice].as_ref());
            form.choices.push(choice);
        }
        form
    };
    // A prime stride, so that the spread doesn't keep some sibling at one value.
    let stride = if combinations > MOST_FORMS { 7919 } else { 1 };
    (0..combinations.min(MOST_FORMS))
        .map(|n| form(n * stride % combinations))
        .collect()
}

impl Form {
    /// The siblings that a write from this form to the other changes, if it may.
    pub fn changes(&self, other: &Self, siblings: &[Sibling<'_>]) -> Option<Vec<FieldPath>> {
        let choices = self.choices.iter().zip(&other.choices);
        let changed = siblings.iter().zip(choices).filter(|(_, (a, b))| a != b);
        let path = |it: &Sibling<'_>| {
            FieldPath::of_fields(&it.names.iter().map(String::as_str).collect::<Vec<_>>())
        };
        changed
            .map(|(it, _)| it.is_free.then(|| path(it)))
            .collect()
    }
}
