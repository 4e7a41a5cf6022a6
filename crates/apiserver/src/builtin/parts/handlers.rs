//! Probes and lifecycle hooks.

use crate::validation::{Errors, Field, names};

pub fn validate(container: Field, spec: Field, errors: &mut Errors) {
    for (_, hook) in container.at("lifecycle").members(&["postStart", "preStop"]) {
        handler(hook, spec, errors);
    }
    for (name, probe) in container.members(&["livenessProbe", "readinessProbe", "startupProbe"]) {
        handler(probe, spec, errors);
        for number in [
            "initialDelaySeconds",
            "timeoutSeconds",
            "periodSeconds",
            "successThreshold",
            "failureThreshold",
        ] {
            errors.non_negative(probe.at(number));
        }
        let (successes, grace) = (
            probe.at("successThreshold"),
            probe.at("terminationGracePeriodSeconds"),
        );
        if name != "readinessProbe" {
            errors.positive(grace);
            if successes.int() > 1 {
                errors.invalid(successes, "must be 1");
            }
        } else if grace.is_set() {
            errors.invalid(grace, "must not be set for readinessProbes");
        }
    }
}

fn handler(handler: Field, spec: Field, errors: &mut Errors) {
    let actions = &["exec", "httpGet", "tcpSocket", "grpc", "sleep"];
    match errors.only_member(handler, actions, "may not specify more than 1 handler type") {
        None => errors.required(handler, "must specify a handler type"),
        Some(("exec", exec)) => errors.require_all(exec, &["command"]),
        Some(("httpGet", get)) => {
            errors.require_port_or_name(get.at("port"));
            errors.one_of(get.at("scheme"), &["HTTP", "HTTPS"]);
            get.at("httpHeaders")
                .each("name")
                .for_each(|name| errors.require_format(name, names::header));
        }
        Some(("sleep", sleep)) => {
            let (seconds, grace) = (
                sleep.at("seconds"),
                spec.at("terminationGracePeriodSeconds").int(),
            );
            if !(0..=grace).contains(&seconds.int()) {
                let detail = format!(
                    "must be non-negative and less than terminationGracePeriodSeconds ({grace})"
                );
                errors.invalid_as(seconds, seconds.int(), detail);
            }
        }
        Some((_, socket)) => errors.require_port_or_name(socket.at("port")),
    }
}
