//! How a CRD's versions are converted.

use crate::admission::client;
use crate::validation::{Errors, Field, certificates};

pub fn validate(spec: Field, old: Option<Field>, errors: &mut Errors) {
    let conversion = spec.at("conversion");
    let (strategy, webhook) = (conversion.at("strategy"), conversion.at("webhook"));
    let (config, versions) = (
        webhook.at("clientConfig"),
        webhook.at("conversionReviewVersions"),
    );
    errors.require_one_of(strategy, &["None", "Webhook"]);
    if !strategy.is("Webhook") {
        for field in [config, versions] {
            errors.forbid(
                field,
                "should not be set when strategy is not set to Webhook",
            );
        }
        return;
    }
    if spec.at("preserveUnknownFields").is_true() {
        errors.invalid(
            strategy,
            "must be None if spec.preserveUnknownFields is true",
        );
    }
    if errors.require_set(config, "required when strategy is set to Webhook") {
        client::config(config, errors);
    }
    client::review_versions(versions, errors);
    // A placeholder may be created and kept, but may not replace a real bundle.
    let earlier = old.map(|it| {
        it.at("conversion")
            .at("webhook")
            .at("clientConfig")
            .at("caBundle")
    });
    if earlier.is_some_and(is_usable) && !is_usable(config.at("caBundle")) {
        errors.invalid_unquoted(config.at("caBundle"), "unable to load root certificates");
    }
}

fn is_usable(bundle: Field) -> bool {
    let blocks = || certificates::blocks(&certificates::bytes(bundle));
    bundle.is_empty() || blocks().iter().any(|block| block.tag() == "CERTIFICATE")
}
