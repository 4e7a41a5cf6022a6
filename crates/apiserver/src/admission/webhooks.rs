//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use super::expressions::Compiler;
use super::{client, matching};
use crate::builtin::Rules;
use crate::validation::{Errors, Field, names};

pub struct WebhookConfiguration;

impl Rules for WebhookConfiguration {
    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, object: Field, errors: &mut Errors) {
        let webhooks = object.at("webhooks");
        webhooks.items().for_each(|it| webhook(it, errors));
        errors.tolerable("webhook names", |errors| {
            errors.unique(webhooks.each("name").filter_map(Field::filled))
        });
    }

    fn validate_create(&self, object: Field, errors: &mut Errors) {
        conditions(object, None, errors);
    }

    fn validate_update(&self, object: Field, old: Field, errors: &mut Errors) {
        conditions(object, Some(old), errors);
    }
}

fn webhook(webhook: Field, errors: &mut Errors) {
    errors.require_format(webhook.at("name"), fully_qualified);
    for rule in webhook.at("rules").items() {
        matching::rule(rule, &matching::OPERATIONS, errors);
    }
    matching::failure_policy(webhook, errors);
    matching::selectors(webhook, errors);
    errors.tolerable("side effects", |errors| {
        let effects = webhook.at("sideEffects");
        errors.require_set(effects, "must specify one of None, NoneOnDryRun");
        errors.one_of(effects, &["None", "NoneOnDryRun"]);
    });
    if !(1..=30).contains(&webhook.at("timeoutSeconds").int()) {
        errors.invalid(
            webhook.at("timeoutSeconds"),
            "the timeout value must be between 1 and 30 seconds",
        );
    }
    errors.one_of(webhook.at("reinvocationPolicy"), &["IfNeeded", "Never"]);
    client::config(webhook.at("clientConfig"), errors);
    client::review_versions(webhook.at("admissionReviewVersions"), errors);
}

fn conditions(object: Field, old: Option<Field>, errors: &mut Errors) {
    let mut lists = object
        .at("webhooks")
        .each("matchConditions")
        .filter_map(Field::filled)
        .peekable();
    if lists.peek().is_some() {
        let compiler = Compiler::new(false, old);
        lists.for_each(|list| drop(compiler.conditions(list, errors)));
    }
}

fn fully_qualified(name: &str) -> Vec<String> {
    match names::subdomain(name) {
        faults if faults.is_empty() && name.split('.').count() < 3 => {
            vec!["should be a domain with at least three segments separated by dots".into()]
        }
        faults => faults,
    }
}
