//! NetworkPolicy.

use serde_json::Value;

use super::Rules;
use crate::edit::Edit;
use crate::validation::{Errors, Field, network, selector};

pub struct NetworkPolicy;

pub fn default_spec(spec: &mut Value) {
    let egress = spec.get("egress").map(|_| "Egress");
    spec.fill(
        "policyTypes",
        Vec::from_iter(["Ingress"].into_iter().chain(egress)),
    );
}

/// A list of the rules of both directions, which each call it by a name of their own.
fn of_rules<'a>(
    spec: Field<'a>,
    inward: &'a str,
    outward: &'a str,
) -> impl Iterator<Item = Field<'a>> {
    spec.at("ingress")
        .each(inward)
        .chain(spec.at("egress").each(outward))
        .flat_map(Field::items)
}

impl Rules for NetworkPolicy {
    fn validate(&self, policy: Field, errors: &mut Errors) {
        let spec = policy.at("spec");
        selector::label_selector(spec.at("podSelector"), errors);
        of_rules(spec, "ports", "ports").for_each(|it| port(it, errors));
        of_rules(spec, "from", "to").for_each(|it| peer(it, errors));
        let types = spec.at("policyTypes");
        if types.len() > 2 {
            errors.invalid(types, "may not specify more than two policyTypes");
        }
        types
            .items()
            .for_each(|it| errors.one_of(it, &["Ingress", "Egress"]));
    }

    fn warn(&self, policy: Field, _: Option<Field>, errors: &mut Errors) {
        for block in of_rules(policy.at("spec"), "from", "to").map(|peer| peer.at("ipBlock")) {
            block
                .at("except")
                .items()
                .chain([block.at("cidr")])
                .for_each(|it| network::warn_of_range(it, errors));
        }
    }
}

fn port(port: Field, errors: &mut Errors) {
    let (first, last) = (port.at("port"), port.at("endPort"));
    errors.one_of(port.at("protocol"), network::PROTOCOLS);
    if first.is_set() {
        errors.require_port_or_name(first);
    }
    match first.number() {
        _ if !last.is_set() => {}
        Some(number) if last.int() < number => {
            errors.invalid(last, "must be greater than or equal to `port`")
        }
        Some(_) => errors.require_port(last),
        None if first.is_set() => {
            errors.invalid(last, "may not be specified when `port` is non-numeric")
        }
        None => errors.invalid(last, "may not be specified when `port` is not specified"),
    }
}

fn peer(peer: Field, errors: &mut Errors) {
    let selectors = peer.members(&["podSelector", "namespaceSelector"]);
    let selects = selectors
        .inspect(|(_, it)| selector::label_selector(*it, errors))
        .count()
        > 0;
    let Some(block) = peer.at("ipBlock").present() else {
        if !selects {
            errors.required(peer, "must specify a peer");
        }
        return;
    };
    if selects {
        errors.forbidden(peer, "may not specify both ipBlock and another peer");
    }
    let cidr = block.at("cidr");
    let Some(whole) = errors
        .require(cidr)
        .then(|| network::range(cidr, cidr.text(), errors))
        .flatten()
    else {
        return;
    };
    for except in block.at("except").items() {
        if network::range(except, except.text(), errors)
            .is_some_and(|part| !whole.strictly_contains(part))
        {
            errors.invalid(except, "must be a strict subset of `cidr`");
        }
    }
}
