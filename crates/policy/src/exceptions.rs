//! Exceptions, which turn an object's violations into warnings for a time.

use std::time::SystemTime;

use holdfast_core::Pattern;

use crate::entry::{BadKey, parse_path};
use crate::format::ExceptionSpec;
use crate::wording::one_line;
use crate::{FieldPolicy, PolicySet};

pub struct Exception {
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// Empty for the whole object.
    pub path: Pattern,
    pub until: jiff::Timestamp,
    pub reason: String,
}

impl Exception {
    pub fn compile(spec: &ExceptionSpec) -> Result<Self, BadKey> {
        for (key, text) in [("namespace", &spec.namespace), ("name", &spec.name)] {
            if text
                .as_ref()
                .is_some_and(|it| it.is_empty() || it.contains('*'))
            {
                return Err((key, format!("must be one {key}; leave it out for any")));
            }
        }
        let until = spec.until.parse().map_err(|_| {
            let cause = format!(
                "{:?} is not a time such as 2031-01-01T00:00:00Z",
                spec.until
            );
            ("until", cause)
        })?;
        let reason = one_line(&spec.reason);
        if reason.is_empty() {
            return Err(("reason", "must say why the exception was granted".into()));
        }
        Ok(Self {
            namespace: spec.namespace.clone(),
            name: spec.name.clone(),
            path: parse_path("path", spec.path.as_deref().unwrap_or("."))?,
            until,
            reason,
        })
    }
}

impl FieldPolicy {
    pub fn exceptions_in_force(&self) -> impl Iterator<Item = &Exception> {
        let now = self
            .clock
            .filter(|_| !self.exceptions.is_empty())
            .map(|clock| clock());
        let lasts = move |it: &&Exception| now.is_some_and(|now| now < SystemTime::from(it.until));
        self.exceptions.iter().filter(lasts)
    }
}

impl PolicySet {
    /// A ValidatingAdmissionPolicy has no clock, so the policies must be rendered again then.
    pub fn next_exception_end(&self) -> Option<SystemTime> {
        let policies = self.field_policies().iter();
        let in_force = policies.flat_map(FieldPolicy::exceptions_in_force);
        in_force.map(|it| it.until.into()).min()
    }
}
