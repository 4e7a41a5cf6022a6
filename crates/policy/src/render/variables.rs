//! A policy's variables. The time that the server takes to compile an expression grows with the square
//! of its size, so many small ones beat one large one.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::syntax::child;

/// `dyn`, because a schema that lacks a field would otherwise draw a type-check warning.
pub const OBJECTS: &str = "[dyn(oldObject), dyn(object)]";

#[derive(Default)]
pub struct Variables {
    list: Vec<Value>,
    /// By expression, so that rules share the way to their fields.
    references: HashMap<String, String>,
}

impl Variables {
    /// Returns the expression that reads it. `label` only helps a reader.
    pub fn define(&mut self, label: &str, expression: String) -> String {
        // The server can't find a variable whose name has two underscores in a row.
        let label: String = label.chars().filter(char::is_ascii_alphanumeric).collect();
        let name = format!("v{}_{label}", self.list.len());
        let reference = self
            .references
            .entry(expression)
            .or_insert_with_key(|expression| {
                self.list
                    .push(json!({"name": name, "expression": expression}));
                format!("variables.{name}")
            });
        reference.clone()
    }

    /// A list of the old and the new value at a path of `objects`.
    pub fn sides<'a>(&mut self, objects: &str, names: impl IntoIterator<Item = &'a str>) -> String {
        names.into_iter().fold(objects.into(), |parent, name| {
            self.define(name, format!("{parent}{}", child(name)))
        })
    }

    pub fn into_list(self) -> Vec<Value> {
        self.list
    }
}
