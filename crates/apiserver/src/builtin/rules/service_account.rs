//! ServiceAccount.

use serde_json::{Map, Value};

use super::Rules;
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field};

pub struct ServiceAccount;

impl Rules for ServiceAccount {
    fn complete(&self, account: &mut Value, _: Option<&Value>, _: &Release) {
        for secret in account.items_mut("secrets") {
            let given = std::mem::replace(secret, Map::new().into());
            secret.copy("name", &given);
        }
    }

    fn warn(&self, account: Field, old: Option<Field>, errors: &mut Errors) {
        if enforcement(account).is_set() && !old.is_some_and(|old| enforcement(old).is_set()) {
            let advice = "deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets";
            errors.warn(enforcement(account), advice);
        }
    }
}

fn enforcement(account: Field<'_>) -> Field<'_> {
    account
        .at("metadata")
        .at("annotations")
        .key("kubernetes.io/enforce-mountable-secrets")
}
