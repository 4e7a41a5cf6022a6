//! `writers`.

use holdfast_core::same;

use super::Primitive;
use crate::Expression;
use crate::engine::context::Failure;
use crate::engine::rules::Field;
use crate::format::Names;
use crate::render::rule::FieldInCel;
use crate::render::syntax::embed;
use crate::render::variables::Variables;

pub struct Writers {
    pub names: Names,
    /// The field's default. It is the policy that sets it, not whoever creates the object.
    pub default: Option<Expression>,
}

impl Primitive for Writers {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        let user = &field.context.request.user;
        if field.difference().is_none() || self.names.includes(user) {
            return Ok(false);
        }
        if let Some(default) = self.default.as_ref().filter(|_| field.is_created()) {
            let value = field
                .context
                .evaluate(&field.rule.entry, default, [None; 2])?
                .to_json();
            if value
                .zip(field.new)
                .is_some_and(|(default, new)| same(&default, new))
            {
                return Ok(false);
            }
        }
        match user.username.is_empty() && !self.names.is_empty() {
            true => Err(Failure::UnknownUser),
            false => Ok(true),
        }
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, variables: &mut Variables) -> String {
        let is_writer = variables.define("isWriter", self.names.includes_in_cel());
        let no_default = self.default.as_ref().map(|default| {
            format!(
                " && !(oldObject == null && dyn{} in [self, dyn(optional.of(self))])",
                embed(default)
            )
        });
        format!(
            "!{is_writer} && {}{}",
            field.differs(),
            no_default.unwrap_or_default()
        )
    }

    fn message(&self, name: &str) -> String {
        let users = self.names.users.iter().map(|it| format!("the user {it:?}"));
        let groups = self
            .names
            .groups
            .iter()
            .map(|it| format!("the group {it:?}"));
        match groups.chain(users).collect::<Vec<_>>().join(" or ") {
            nobody if nobody.is_empty() => format!("{name} may not be written"),
            writers => format!("{name} may only be written by {writers}"),
        }
    }

    fn expression(&self) -> Option<&Expression> {
        self.default.as_ref()
    }

    fn judges_create(&self) -> bool {
        true
    }

    fn asks_who(&self) -> bool {
        true
    }
}
