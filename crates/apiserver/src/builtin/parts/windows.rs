//! Windows options, and the fields that only one operating system takes.

use super::pod_spec;
use crate::validation::{Errors, Field, names};

/// Of a Pod's or a container's security context.
const LINUX_ONLY: &[&str] = &[
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
];

pub fn validate_pod(spec: Field, errors: &mut Errors) {
    host_process(spec, errors);
    let Some(name) = spec.at("os").present().map(|os| os.at("name")) else {
        return;
    };
    errors.require_one_of(name, &["linux", "windows"]);
    let contexts = pod_spec::containers(spec)
        .chain([spec])
        .map(|it| it.at("securityContext"));
    match name.text() {
        "linux" => {
            contexts.for_each(|it| {
                errors.forbid(
                    it.at("windowsOptions"),
                    "windows options cannot be set for a linux pod",
                )
            });
        }
        "windows" => {
            let namespaces =
                spec.members(&["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"]);
            for (_, field) in contexts
                .flat_map(|it| it.members(LINUX_ONLY))
                .chain(namespaces)
            {
                errors.forbidden(field, "cannot be set for a windows pod");
            }
        }
        _ => {}
    }
}

fn host_process(spec: Field, errors: &mut Errors) {
    fn setting(holder: Field<'_>) -> Option<Field<'_>> {
        holder
            .at("securityContext")
            .present()?
            .at("windowsOptions")
            .at("hostProcess")
            .present()
    }
    let (of_pod, mut on_host, mut apart) = (setting(spec), false, false);
    for container in pod_spec::containers(spec) {
        let own = setting(container);
        if let Some((own, of_pod)) = own
            .zip(of_pod)
            .filter(|(own, of_pod)| own.is_true() != of_pod.is_true())
        {
            errors.invalid(
                own,
                format!(
                    "pod hostProcess value must be identical if both are specified, was {}",
                    of_pod.value()
                ),
            );
        }
        match own.or(of_pod).is_some_and(Field::is_true) {
            true => on_host = true,
            false => apart = true,
        }
    }
    if on_host && apart {
        errors.invalid_unquoted(spec, "If pod contains any hostProcess containers then all containers must be HostProcess containers");
    }
    if on_host && !spec.at("hostNetwork").is_true() {
        errors.invalid_as(
            spec.at("hostNetwork"),
            false,
            "hostNetwork must be true if pod contains any hostProcess containers",
        );
    }
}

pub fn options(options: Field, errors: &mut Errors) {
    errors.format(options.at("gmsaCredentialSpecName"), names::subdomain);
    errors.format(options.at("runAsUserName"), user_name);
    if let Some(credentials) = options.at("gmsaCredentialSpec").present() {
        errors.require_with(credentials, "gmsaCredentialSpec cannot be an empty string");
        errors.at_most_bytes(credentials, 64 * 1024);
    }
}

/// `user` or `domain\user`.
fn user_name(name: &str) -> Vec<String> {
    let (domain, user) = name
        .split_once('\\')
        .map_or((None, name), |(domain, user)| (Some(domain), user));
    let is_domain = |domain: &str| {
        let is_net_bios = (1..=15).contains(&domain.chars().count())
            && !domain.starts_with('.')
            && !domain.contains(['/', ':', '*', '?', '"', '<', '>', '|']);
        is_net_bios
            || domain
                .split('.')
                .all(|label| names::label(&label.to_ascii_lowercase()).is_empty())
    };
    names::faults([
        (
            name.contains(|c: char| c.is_ascii_control()),
            "runAsUserName cannot contain control characters",
        ),
        (
            user.contains('\\'),
            "runAsUserName cannot contain more than one backslash",
        ),
        (
            domain.is_some_and(|it| it.len() >= 256),
            "runAsUserName's Domain length must be under 256 characters",
        ),
        (
            !domain.is_none_or(is_domain),
            "runAsUserName's Domain doesn't match the NetBios nor the DNS format",
        ),
        (user.is_empty(), "runAsUserName's User cannot be empty"),
        (
            user.len() > 104,
            "runAsUserName's User length must not be longer than 104 characters",
        ),
        (
            !user.is_empty() && user.trim_matches(['.', ' ']).is_empty(),
            "runAsUserName's User cannot contain only periods or spaces",
        ),
        (
            user.contains(|c| r#""/:;|=,+*?<>@[]"#.contains(c)),
            r#"runAsUserName's User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ])
}
