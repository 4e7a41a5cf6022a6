//! PriorityLevelConfiguration.

use super::Rules;
use crate::validation::{Errors, Field};

pub struct PriorityLevelConfiguration;

/// The bits of a flow's hash, from which its hand of queues is dealt.
const HASH_BITS: f64 = 60.0;

impl Rules for PriorityLevelConfiguration {
    fn validate(&self, level: Field, errors: &mut Errors) {
        let spec = level.at("spec");
        let [kind, limited, exempt] = ["type", "limited", "exempt"].map(|name| spec.at(name));
        errors.require_one_of(kind, &["Exempt", "Limited"]);
        if level.at("metadata").at("name").is("exempt") != kind.is("Exempt") {
            errors.invalid(kind, "must be 'Exempt' if and only if `name` is 'exempt'");
        }
        if kind.is("Exempt") {
            errors.forbid(limited, "must be nil if the type is not Limited");
            shares(exempt, errors);
        } else if kind.is("Limited") {
            errors.forbid(exempt, "must be nil if the type is Limited");
            if errors.require_set(limited, "must not be empty when type is Limited") {
                shares(limited, errors);
                response(limited.at("limitResponse"), errors);
            }
        }
    }
}

fn shares(level: Field, errors: &mut Errors) {
    errors.non_negative(level.at("nominalConcurrencyShares"));
    errors.between(level.at("lendablePercent"), 0, 100);
    errors.non_negative(level.at("borrowingLimitPercent"));
}

fn response(response: Field, errors: &mut Errors) {
    let (kind, queuing) = (response.at("type"), response.at("queuing"));
    errors.require_one_of(kind, &["Queue", "Reject"]);
    if kind.is("Reject") {
        errors.forbid(
            queuing,
            "must be nil if limited.limitResponse.type is not Queue",
        );
    }
    if !kind.is("Queue")
        || !errors.require_set(
            queuing,
            "must not be empty if limited.limitResponse.type is Queue",
        )
    {
        return;
    }
    let (queues, hand) = (queuing.at("queues"), queuing.at("handSize"));
    errors.require_positive(queuing.at("queueLengthLimit"));
    errors.require_between(queues, 1, 10_000_000);
    errors.require_positive(hand);
    if hand.int() > queues.int() {
        errors.invalid(
            hand,
            format!("should not be greater than queues ({})", queues.int()),
        );
    } else if (queues.int() as f64).log2() * hand.int() as f64 > HASH_BITS {
        let detail = format!(
            "required entropy bits of deckSize {} and handSize {} should not be greater than {HASH_BITS}",
            queues.int(),
            hand.int()
        );
        errors.invalid(hand, detail);
    }
}
