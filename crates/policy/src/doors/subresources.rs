//! The subresources whose requests carry the whole object.

use crate::FieldPolicy;

type Fields = &'static [&'static [&'static str]];

/// By group and resource, with the fields that each can write. `/status` is not listed.
const WHOLE: [(&str, &str, &str, Fields); 4] = [
    ("", "namespaces", "finalize", &[&["metadata"], &["spec"]]),
    (
        "",
        "pods",
        "ephemeralcontainers",
        &[&["spec", "ephemeralContainers"]],
    ),
    (
        "",
        "pods",
        "resize",
        &[
            &["spec", "containers"],
            &["spec", "initContainers"],
            &["spec", "resources"],
        ],
    ),
    (
        "certificates.k8s.io",
        "certificatesigningrequests",
        "approval",
        &[&["metadata"], &["status"]],
    ),
];

impl FieldPolicy {
    fn whole_subresources(&self) -> impl Iterator<Item = (&'static str, Fields)> {
        // Unlike a custom resource's, a built-in kind's `/status` can write labels and annotations.
        let status: Fields = match self.is_built_in() {
            true => &[&["status"], &["metadata"]],
            false => &[&["status"]],
        };
        let own = WHOLE.into_iter().filter(|(group, resource, ..)| {
            (*group, *resource) == (&self.target.group, &self.target.resource)
        });
        let own = own.map(|(.., name, fields)| (name, fields));
        [("status", status)].into_iter().chain(own)
    }

    /// Those through which some rule can be broken.
    pub(crate) fn reached_subresources(&self) -> Vec<&'static str> {
        let is_reached = |field: &&[&str]| self.rules.iter().any(|it| it.is_reached_at(field));
        let all = self.whole_subresources();
        let reached = all.filter(|(_, fields)| fields.iter().any(is_reached));
        reached.map(|(name, _)| name).collect()
    }

    pub(crate) fn labelling_subresources(&self) -> Vec<&'static str> {
        let all = self.whole_subresources();
        let labelling = all.filter(|(_, fields)| fields.contains(&&["metadata"][..]));
        labelling.map(|(name, _)| name).collect()
    }

    pub fn judges(&self, subresource: &str) -> bool {
        subresource.is_empty() || self.subresources.contains(&subresource)
    }
}
