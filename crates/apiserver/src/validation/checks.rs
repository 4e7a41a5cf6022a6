//! The checks that most rules are made of. Unless it says `require`, a check passes a field that is not set.

use std::collections::HashSet;
use std::hash::Hash;

use super::names::{self, Format};
use super::{Errors, Field};

impl Errors<'_> {
    /// Whether the text, list or map has anything in it.
    pub fn require(&mut self, field: Field) -> bool {
        self.require_with(field, "")
    }

    pub fn require_with(&mut self, field: Field, detail: &str) -> bool {
        if field.is_empty() {
            self.required(field, detail);
        }
        !field.is_empty()
    }

    pub fn require_all(&mut self, parent: Field, names: &[&str]) {
        for name in names {
            self.require(parent.at(name));
        }
    }

    /// For a struct or number, which may be empty or 0.
    pub fn require_set(&mut self, field: Field, detail: &str) -> bool {
        if !field.is_set() {
            self.required(field, detail);
        }
        field.is_set()
    }

    pub fn forbid(&mut self, field: Field, detail: &str) {
        if field.is_set() {
            self.forbidden(field, detail);
        }
    }

    pub fn one_of(&mut self, field: Field, supported: &[&str]) {
        if field.is_set() && !supported.contains(&field.text()) {
            self.unsupported(field, supported);
        }
    }

    pub fn require_one_of(&mut self, field: Field, supported: &[&str]) {
        if field.is_empty() && !supported.contains(&"") {
            self.required(
                field,
                format!("valid values: \"{}\"", supported.join("\", \"")),
            );
        } else {
            self.one_of(field, supported);
        }
    }

    pub fn format(&mut self, field: Field, format: Format) {
        if field.is_set() {
            self.format_of(field, field.text(), format);
        }
    }

    pub fn require_format(&mut self, field: Field, format: Format) {
        if self.require(field) {
            self.format(field, format);
        }
    }

    /// Checks a text that belongs to the field, such as its key.
    pub fn format_of(&mut self, field: Field, text: &str, format: Format) {
        for detail in format(text) {
            self.invalid_as(field, text, detail);
        }
    }

    pub fn at_least(&mut self, field: Field, least: i64) {
        if field.number().is_some_and(|number| number < least) {
            self.invalid(field, format!("must be greater than or equal to {least}"));
        }
    }

    pub fn at_most(&mut self, field: Field, most: i64) {
        if field.number().is_some_and(|number| number > most) {
            self.invalid(field, format!("must be less than or equal to {most}"));
        }
    }

    pub fn non_negative(&mut self, field: Field) {
        self.at_least(field, 0);
    }

    pub fn positive(&mut self, field: Field) {
        if field.is_set() {
            self.require_positive(field);
        }
    }

    pub fn require_positive(&mut self, field: Field) {
        if field.int() <= 0 {
            self.invalid_as(field, field.int(), "must be greater than zero");
        }
    }

    pub fn between(&mut self, field: Field, least: i64, most: i64) {
        if field.is_set() {
            self.require_between(field, least, most);
        }
    }

    pub fn require_between(&mut self, field: Field, least: i64, most: i64) {
        if !(least..=most).contains(&field.int()) {
            self.invalid_as(
                field,
                field.int(),
                format!("must be between {least} and {most}, inclusive"),
            );
        }
    }

    pub fn require_port(&mut self, field: Field) {
        self.require_between(field, 1, 65_535);
    }

    pub fn require_port_or_name(&mut self, field: Field) {
        match field.value().is_string() {
            true => self.format(field, names::port_name),
            false => self.require_port(field),
        }
    }

    pub fn at_most_items(&mut self, field: Field, most: usize) {
        if field.len() > most {
            self.too_many(field, most);
        }
    }

    pub fn at_most_bytes(&mut self, field: Field, most: usize) {
        if field.len() > most {
            self.too_long(field, most);
        }
    }

    /// Reports each text that repeats an earlier one.
    pub fn unique<'f>(&mut self, texts: impl Iterator<Item = Field<'f>>) {
        for repeat in Self::repeats(texts, Field::text) {
            self.duplicate(repeat);
        }
    }

    /// The fields whose key an earlier one has.
    pub fn repeats<'f, K: Hash + Eq>(
        fields: impl Iterator<Item = Field<'f>>,
        key: impl Fn(Field<'f>) -> K,
    ) -> impl Iterator<Item = Field<'f>> {
        // Most lists have one item, which needs no set.
        let (mut first, mut rest) = (None, HashSet::new());
        fields.filter(move |field| match (&first, key(*field)) {
            (Some(first), key) => *first == key || !rest.insert(key),
            (None, key) => first.replace(key).is_some(),
        })
    }

    /// The first of a union's members that is set. Each further one is forbidden.
    pub fn only_member<'f>(
        &mut self,
        union: Field<'f>,
        names: &'f [&'f str],
        detail: &str,
    ) -> Option<(&'f str, Field<'f>)> {
        let mut members = union.members(names);
        let first = members.next();
        members.for_each(|(_, member)| self.forbidden(member, detail));
        first
    }
}
