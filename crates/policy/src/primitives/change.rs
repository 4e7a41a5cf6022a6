//! `change: Never`, `SetOnce` and `NoRemoval`.

use super::Primitive;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::render::rule::FieldInCel;
use crate::render::variables::Variables;

pub struct Never;

impl Primitive for Never {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field.update().is_some())
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        field.differs()
    }

    fn message(&self, name: &str) -> String {
        format!("{name} is immutable")
    }
}

pub struct SetOnce;

impl Primitive for SetOnce {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field.update().is_some_and(|(old, _)| !old.is_null()))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, _: &mut Variables) -> String {
        format!("was != null && {}", field.differs())
    }

    fn message(&self, name: &str) -> String {
        Never.message(name)
    }

    fn forbids_removal(&self) -> bool {
        true
    }
}

pub struct NoRemoval;

impl Primitive for NoRemoval {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        Ok(field.update().is_some_and(|(_, new)| new.is_null()))
    }

    fn is_broken_in_cel(&self, _: &FieldInCel<'_>, _: &mut Variables) -> String {
        "was != null && now == null".into()
    }

    fn message(&self, name: &str) -> String {
        crate::wording::removal(name)
    }

    fn looks_inside(&self) -> bool {
        false
    }

    fn forbids_removal(&self) -> bool {
        true
    }
}
