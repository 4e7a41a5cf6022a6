//! StorageVersionMigration.

use super::Rules;
use crate::validation::{Errors, Field, names};

pub struct StorageVersionMigration;

impl Rules for StorageVersionMigration {
    fn validate(&self, migration: Field, errors: &mut Errors) {
        let resource = migration.at("spec").at("resource");
        errors.require_format(resource.at("resource"), names::letter_first_label);
        if let Some(group) = resource.at("group").filled() {
            errors.format(group, names::subdomain);
        }
    }
}
