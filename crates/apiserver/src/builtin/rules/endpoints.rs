//! Endpoints.

use super::Rules;
use super::service;
use crate::validation::{Errors, Field, names, network};

pub struct Endpoints;

fn addresses(subset: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    subset
        .at("addresses")
        .items()
        .chain(subset.at("notReadyAddresses").items())
}

impl Rules for Endpoints {
    fn validate_create(&self, object: Field, errors: &mut Errors) {
        for subset in object.at("subsets").items() {
            if addresses(subset).next().is_none() {
                errors.required(subset, "must specify `addresses` or `notReadyAddresses`");
            }
            for address in addresses(subset) {
                network::endpoint(address.at("ip"), errors);
                errors.format(address.at("hostname"), names::label);
                errors.format(address.at("nodeName"), names::subdomain);
            }
            let ports = subset.at("ports");
            ports
                .items()
                .for_each(|port| service::endpoint_port(port, ports.len() > 1, errors));
        }
    }

    fn validate_update(&self, object: Field, old: Field, errors: &mut Errors) {
        if object.at("subsets").value() != old.at("subsets").value() {
            self.validate_create(object, errors);
        }
    }

    fn warn(&self, object: Field, _: Option<Field>, errors: &mut Errors) {
        for address in object.at("subsets").items().flat_map(addresses) {
            network::warn_of_address(address.at("ip"), errors);
        }
    }
}
