//! Security contexts, and the namespaces that a Pod shares with its host.

use holdfast_core::KubeVersion;

use super::{pod_spec, windows};
use crate::gates::Gate;
use crate::validation::{Errors, Field, names};

const LARGEST_ID: i64 = i32::MAX as i64;
const PROFILE_TYPES: &[&str] = &["Localhost", "RuntimeDefault", "Unconfined"];
const IPC_SYSCTLS: [&str; 10] = [
    "kernel.msg",
    "kernel.msgmax",
    "kernel.msgmnb",
    "kernel.msgmni",
    "kernel.sem",
    "kernel.shm",
    "kernel.shm_rmid_forced",
    "kernel.shmall",
    "kernel.shmmax",
    "kernel.shmmni",
];

pub fn validate_pod(spec: Field, errors: &mut Errors) {
    if spec.at("hostUsers").is_false() {
        own_user_namespace(spec, errors);
    }
    let shared = spec.at("shareProcessNamespace");
    if shared.is_true() && spec.at("hostPID").is_true() {
        errors.invalid(
            shared,
            "ShareProcessNamespace and HostPID cannot both be enabled",
        );
    }
    let Some(context) = spec.at("securityContext").filled() else {
        return;
    };
    common(context, errors);
    for group in context
        .at("supplementalGroups")
        .items()
        .chain([context.at("fsGroup")])
    {
        errors.between(group, 0, LARGEST_ID);
    }
    errors.one_of(
        context.at("fsGroupChangePolicy"),
        &["Always", "OnRootMismatch"],
    );
    errors.one_of(context.at("supplementalGroupsPolicy"), &["Merge", "Strict"]);
    let relabeling = context.at("seLinuxChangePolicy");
    errors.one_of(relabeling, &["MountOption", "Recursive"]);
    if relabeling.is("MountOption") && !errors.has(Gate::SELinuxMount) {
        errors.tolerable("SELinux mounts", |errors| {
            errors.unsupported(relabeling, &["Recursive"])
        });
    }
    sysctls(context.at("sysctls"), spec, errors);
}

pub fn validate_container(context: Field, spec: Field, errors: &mut Errors) {
    if context.is_empty() {
        return;
    }
    common(context, errors);
    let proc_mount = context.at("procMount");
    errors.one_of(proc_mount, &["Default", "Unmasked"]);
    if proc_mount.is("Unmasked") && !spec.at("hostUsers").is_false() {
        errors.invalid(proc_mount, "`hostUsers` must be false to use `Unmasked`");
    }
    let escalation = context.at("allowPrivilegeEscalation");
    if escalation.is_false() && context.at("privileged").is_true() {
        errors.invalid(
            escalation,
            "cannot set `allowPrivilegeEscalation` to false and `privileged` to true",
        );
    }
    if escalation.is_false()
        && context
            .at("capabilities")
            .at("add")
            .texts()
            .any(|it| it == "CAP_SYS_ADMIN")
    {
        errors.invalid(
            escalation,
            "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN",
        );
    }
}

fn common(context: Field, errors: &mut Errors) {
    errors.between(context.at("runAsUser"), 0, LARGEST_ID);
    errors.between(context.at("runAsGroup"), 0, LARGEST_ID);
    windows::options(context.at("windowsOptions"), errors);
    if let Some(path) = local_profile(context.at("seccompProfile"), "seccomp", errors) {
        errors.format(path, names::descending_path);
    }
    if let Some(name) = local_profile(context.at("appArmorProfile"), "AppArmor", errors) {
        errors.require_with(name, "must be set when AppArmor type is Localhost");
        errors.at_most_bytes(name, 4095);
        if name.text().trim() != name.text() {
            errors.invalid(name, "must not be padded with whitespace");
        }
    }
}

/// Checks a profile's type, and returns the name of a local one.
fn local_profile<'a>(profile: Field<'a>, module: &str, errors: &mut Errors) -> Option<Field<'a>> {
    let (kind, name) = (
        profile.present()?.at("type"),
        profile.at("localhostProfile"),
    );
    errors.require_one_of(kind, PROFILE_TYPES);
    match (kind.is("Localhost"), name.is_set()) {
        (true, true) => return Some(name),
        (true, false) => {
            errors.required(name, format!("must be set when {module} type is Localhost"))
        }
        (false, true) => errors.invalid(
            name,
            format!("can only be set when {module} type is Localhost"),
        ),
        (false, false) => {}
    }
    None
}

fn own_user_namespace(spec: Field, errors: &mut Errors) {
    const DETAIL: &str = "when `hostUsers` is false";
    for (name, shared) in spec
        .members(&["hostNetwork", "hostPID", "hostIPC"])
        .filter(|(_, it)| it.is_true())
    {
        if name != "hostNetwork" || !errors.has(Gate::UserNamespacesHostNetworkSupport) {
            errors.tolerable(name, |errors| errors.forbidden(shared, DETAIL));
        }
    }
    if errors.since(KubeVersion::V1_34) {
        errors.tolerable("devices in user namespaces", |errors| {
            pod_spec::containers(spec)
                .for_each(|container| errors.forbid(container.at("volumeDevices"), DETAIL));
        });
    }
}

fn sysctl_name(name: &str) -> Vec<String> {
    names::faults([(
        name.len() > 253 || !name.split(['.', '/']).all(names::is_underscored_label),
        r"must have at most 253 characters and match regex ^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$",
    )])
}

fn sysctls(list: Field, spec: Field, errors: &mut Errors) {
    errors.unique(list.each("name"));
    for name in list.each("name") {
        errors.require_format(name, sysctl_name);
        let dotted = name.text().replace('/', ".");
        let shared = match &*dotted {
            name if name.starts_with("net.") => "hostNetwork",
            name if name.starts_with("fs.mqueue.") || IPC_SYSCTLS.contains(&name) => "hostIPC",
            _ => continue,
        };
        if spec.at(shared).is_true() {
            errors.tolerable("sysctls of the host", |errors| {
                errors.invalid(
                    name,
                    format!("may not be specified when '{shared}' is true"),
                );
            });
        }
    }
}
