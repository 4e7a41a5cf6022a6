//! `required`. An object that lacked the field may go on lacking it.

use serde_json::Value;

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::normal::present;
use crate::engine::rules::Field;
use crate::render::rule::FieldInCel;
use crate::render::syntax::get;
use crate::render::variables::Variables;

pub struct Required;

impl Primitive for Required {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field.new.is_none() && (!field.paired || field.old.is_some() || field.stirred))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        format!(
            "now == null && (!({}) || was != null || {})",
            field.paired, field.stirred
        )
    }

    fn message(&self, name: &str) -> String {
        format!("{name} is required")
    }

    fn compares(&self) -> bool {
        false
    }

    fn judges_create(&self) -> bool {
        true
    }
}

/// `required: WithParent`, which looks at the parent.
pub struct HasChild(pub String);

impl Primitive for HasChild {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        let lacks = |parent: Option<&Value>| {
            parent.is_some_and(|it| present(it.get(&self.0), field.rule.entry.unset).is_none())
        };
        Ok(lacks(field.new) && (!lacks(field.old) || field.stirred))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        let [old, new] = ["was", "now"].map(|parent| get(parent, [self.0.as_str()]));
        format!(
            "now != null && {new} == null && (was == null || {old} != null || {})",
            field.stirred
        )
    }

    fn message(&self, name: &str) -> String {
        Required.message(name)
    }

    fn compares(&self) -> bool {
        false
    }

    fn judges_create(&self) -> bool {
        true
    }

    fn child(&self) -> Option<&str> {
        Some(&self.0)
    }
}
