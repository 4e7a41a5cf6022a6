//! `changeRule`.

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::render::rule::FieldInCel;
use crate::render::syntax::embed;
use crate::render::variables::Variables;
use crate::{Expression, wording};

pub struct ChangeRule(pub Expression);

impl Primitive for ChangeRule {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field.update().is_some() && !field.holds(&self.0)?)
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        format!("{} && !{}", field.differs(), embed(&self.0))
    }

    fn message(&self, name: &str) -> String {
        wording::must_satisfy(name, &self.0)
    }

    fn expression(&self) -> Option<&Expression> {
        Some(&self.0)
    }
}
