//! Exceptions, which turn an object's violations into warnings for a time.

use std::time::SystemTime;

use holdfast_core::{Pattern, Segment};

use crate::engine::context::Context;
use crate::engine::sites::Item;
use crate::entry::{BadKey, parse_path};
use crate::format::ExceptionSpec;
use crate::render::syntax::{get, quote};
use crate::render::variables::Variables;
use crate::wording::one_line;
use crate::{Action, FieldPolicy, PolicySet};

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

    /// Whether a violation of a rule on `path` can lie at or under the exception's path. If so, the keys
    /// that it must have for that, each with the number of lists and maps that the rule enters before.
    pub fn reach(&self, path: &Pattern) -> Option<Vec<(usize, &str)>> {
        let (mut keys, mut level) = (Vec::new(), 0);
        for (own, theirs) in self.path.0.iter().zip(path.0.get(..self.path.0.len())?) {
            match (own.name(), theirs) {
                (Some(key), Segment::AllItems) => keys.push((level, key)),
                (Some(name), _) if theirs.name() != Some(name) => return None,
                // In `volumes[scratch]` the brackets name a key, and can't pick one item.
                (None, _) if *own != Segment::AllItems && own != theirs => return None,
                _ => {}
            }
            level += usize::from(theirs.name().is_none());
        }
        Some(keys)
    }

    /// What follows the violation's message.
    pub fn words(&self) -> String {
        format!(
            ", but an exception holds until {}: {}",
            self.until, self.reason
        )
    }

    fn is_for(&self, namespace: &str, name: &str) -> bool {
        self.namespace.as_ref().is_none_or(|it| it == namespace)
            && self.name.as_ref().is_none_or(|it| it == name)
    }

    fn is_for_in_cel(&self, namespace: &str) -> Vec<String> {
        let tests = [(namespace, &self.namespace), ("name", &self.name)].into_iter();
        let test = |(field, wanted): (&str, &Option<String>)| {
            let wanted = quote(wanted.as_ref()?);
            let own = format!(r#"request.?{field}.orValue("") == {wanted}"#);
            Some(match field {
                // The deletion of a collection, as by the namespace controller, names none of its objects.
                "name" => format!(
                    "({own} || oldObject != null && {} == {wanted})",
                    get("dyn(oldObject)", ["metadata", "name"])
                ),
                _ => own,
            })
        };
        tests.filter_map(test).collect()
    }
}

impl<'a> Context<'a> {
    /// The exception for a violation at these `items` of `path`. Only a denial needs one.
    pub(crate) fn exception(
        &self,
        action: Action,
        path: &Pattern,
        items: &[Item<'_>],
    ) -> Option<&'a Exception> {
        let request = self.request;
        let namespace = if self.policy.is_on_namespaces() {
            &request.name
        } else {
            &request.namespace
        };
        let has_key = |(level, key): &(usize, &str)| matches!(items.get(*level), Some(Item::Key(it)) if it == key);
        self.policy.exceptions_in_force().find(|it| {
            action == Action::Deny
                && it.is_for(namespace, &request.name)
                && it.reach(path).is_some_and(|keys| keys.iter().all(has_key))
        })
    }
}

/// The exceptions for one rule, as lists of the words of those that apply. The policy that denies
/// leaves such violations out, and the one that warns has only them.
#[derive(Default)]
pub struct ExceptionsInCel {
    for_object: Option<String>,
    for_site: Option<String>,
    warns: bool,
}

impl ExceptionsInCel {
    fn all(&self) -> Option<String> {
        let lists = self.for_object.iter().chain(&self.for_site).cloned();
        lists.reduce(|a, b| format!("({a} + {b})"))
    }

    /// Spares a rule that the exceptions settle, so that not even a failure of it counts.
    pub fn around(&self, findings: String) -> String {
        match (&self.for_object, self.warns) {
            (Some(list), false) => format!("size({list}) > 0 ? [] : {findings}"),
            (Some(list), true) if self.for_site.is_none() => {
                format!("size({list}) == 0 ? [] : {findings}")
            }
            _ => findings,
        }
    }

    pub fn at_site(&self, broken: String) -> String {
        match self.all().filter(|_| self.for_site.is_some()) {
            Some(list) => format!(
                "({broken}) && size({list}) {} 0",
                if self.warns { ">" } else { "==" }
            ),
            None => broken,
        }
    }

    pub fn worded<'h>(&self, message: String, hint: Option<&'h str>) -> (String, Option<&'h str>) {
        match self.all().filter(|_| self.warns) {
            Some(list) => (format!("({message}) + {list}[0]"), None),
            None => (message, hint),
        }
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

    /// For a rule of one action in the ValidatingAdmissionPolicy of another. `keys` are its site's, as expressions.
    pub(crate) fn exceptions_in_cel(
        &self,
        [own, rendered]: [Action; 2],
        path: &Pattern,
        keys: &[String],
        variables: &mut Variables,
    ) -> ExceptionsInCel {
        if own != Action::Deny {
            return ExceptionsInCel::default();
        }
        let namespace = if self.is_on_namespaces() {
            "name"
        } else {
            "namespace"
        };
        let (mut for_object, mut for_site) = (Vec::new(), Vec::new());
        for exception in self.exceptions_in_force() {
            let Some(wanted) = exception.reach(path) else {
                continue;
            };
            let mut tests = exception.is_for_in_cel(namespace);
            tests.extend(wanted.iter().map(|(level, key)| match keys.get(*level) {
                Some(own) => format!("{own} == {}", quote(key)),
                None => "false".into(),
            }));
            tests.push("true".into());
            let list = if wanted.is_empty() {
                &mut for_object
            } else {
                &mut for_site
            };
            list.push(format!(
                r#"{} ? {} : """#,
                tests.join(" && "),
                quote(&exception.words())
            ));
        }
        let applying =
            |all: &[String]| format!(r#"[{}].filter(words, words != "")"#, all.join(",\n"));
        // In several variables, because the server limits the size of one.
        let parts = for_object
            .chunks(50)
            .map(|part| variables.define("exceptions", applying(part)));
        let for_object = parts.reduce(|a, b| format!("{a} + {b}"));
        ExceptionsInCel {
            for_object: for_object.map(|sum| format!("({sum})")),
            for_site: (!for_site.is_empty()).then(|| applying(&for_site)),
            warns: rendered == Action::Warn,
        }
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
