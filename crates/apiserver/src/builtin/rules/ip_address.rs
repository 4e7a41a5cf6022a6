//! IPAddress.

use super::Rules;
use crate::release::Release;
use crate::validation::{Errors, Field, names, network};

pub struct IpAddress;

impl Rules for IpAddress {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        network::canonical_address(name)
    }

    fn validate(&self, address: Field, errors: &mut Errors) {
        let parent = address.at("spec").at("parentRef");
        if errors.require_set(parent, "") {
            errors.format(parent.at("group"), names::subdomain);
            errors.require_format(parent.at("resource"), names::path_segment);
            errors.require_format(parent.at("name"), names::path_segment);
            errors.format(parent.at("namespace"), names::path_segment);
        }
    }
}
