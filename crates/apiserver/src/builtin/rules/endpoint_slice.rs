//! EndpointSlice.

use serde_json::Value;

use super::Rules;
use crate::builtin::parts::gated;
use crate::builtin::parts::gated::Feature;
use crate::edit::Edit;
use crate::gates::Gate;
use crate::release::Release;
use crate::validation::{Errors, Field, names, network};

pub struct EndpointSlice;

const FEATURES: &[Feature] = &[Feature(
    Gate::PreferSameTrafficDistribution,
    &[&["endpoints", "hints", "forNodes"]],
)];

impl Rules for EndpointSlice {
    fn complete(&self, slice: &mut Value, old: Option<&Value>, release: &Release) {
        gated::drop_fields(FEATURES, slice, old, release);
        if old.is_none_or(|old| old["endpoints"] != slice["endpoints"]) {
            slice
                .items_mut("endpoints")
                .for_each(|endpoint| drop(endpoint.unset("deprecatedTopology")));
        }
    }

    fn validate(&self, slice: Field, errors: &mut Errors) {
        let ports = slice.at("ports");
        errors.require_one_of(slice.at("addressType"), &["FQDN", "IPv4", "IPv6"]);
        errors.at_most_items(ports, 20_000);
        errors.unique(ports.each("name"));
        for port in ports.items() {
            if let Some(name) = port.at("name").filled() {
                errors.format(name, names::label);
            }
            errors.one_of(port.at("protocol"), network::PROTOCOLS);
            errors.format(port.at("appProtocol"), names::qualified);
        }
    }

    fn validate_create(&self, slice: Field, errors: &mut Errors) {
        errors.at_most_items(slice.at("endpoints"), 1000);
        slice
            .at("endpoints")
            .items()
            .for_each(|it| endpoint(it, slice.at("addressType").text(), errors));
    }

    fn validate_update(&self, slice: Field, old: Field, errors: &mut Errors) {
        if slice.at("endpoints").value() != old.at("endpoints").value() {
            self.validate_create(slice, errors);
        }
    }

    fn warn(&self, slice: Field, old: Option<Field>, errors: &mut Errors) {
        if old.is_none() && slice.at("addressType").is("FQDN") {
            errors.warn(slice.at("addressType"), "FQDN endpoints are deprecated");
        }
        for address in slice
            .at("endpoints")
            .each("addresses")
            .flat_map(Field::items)
        {
            network::warn_of_address(address, errors);
        }
    }
}

fn endpoint(endpoint: Field, family: &str, errors: &mut Errors) {
    let addresses = endpoint.at("addresses");
    errors.require_with(addresses, "must contain at least 1 address");
    errors.at_most_items(addresses, 100);
    for address in addresses.items() {
        match family {
            "FQDN" => errors.format(address, names::domain),
            "IPv6"
                if !errors.passes(|errors| errors.format(address, network::canonical_address)) => {}
            "IPv4" | "IPv6" => {
                let parsed = network::endpoint(address, errors);
                if parsed.is_some_and(|parsed| parsed.is_ipv4() != (family == "IPv4")) {
                    errors.invalid(address, format!("must be an {family} address"));
                }
            }
            _ => {}
        }
    }
    errors.format(endpoint.at("nodeName"), names::subdomain);
    errors.format(endpoint.at("hostname"), names::label);
    for (list, format) in [
        ("forZones", names::label_value as names::Format),
        ("forNodes", names::subdomain),
    ] {
        let hints = endpoint.at("hints").at(list);
        errors.at_most_items(hints, 8);
        errors.unique(hints.each("name"));
        hints
            .each("name")
            .for_each(|name| errors.format_of(name, name.text(), format));
    }
}
