//! Users and groups, as `writers` and `exempt` list them.

use holdfast_core::User;

use crate::format::Names;
use crate::render::syntax::{quote, strings};

impl Names {
    pub fn is_empty(&self) -> bool {
        self.users.is_empty() && self.groups.is_empty()
    }

    /// A name that nobody could have.
    pub(crate) fn fault(&self) -> Option<String> {
        self.users.iter().chain(&self.groups).find_map(|name| {
            match name.strip_suffix('*').unwrap_or(name) {
                _ if name.is_empty() => Some("a name must not be empty".into()),
                start if start.contains('*') => Some(format!(
                    "{name:?}: a * may only stand at the end, for any rest"
                )),
                _ => None,
            }
        })
    }

    pub fn includes(&self, user: &User) -> bool {
        let lists = |listed: &[String], name: &String| {
            let fits = |it: &String| match it.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => it == name,
            };
            !name.is_empty() && listed.iter().any(fits)
        };
        lists(&self.users, &user.username) || user.groups.iter().any(|it| lists(&self.groups, it))
    }

    pub(crate) fn includes_in_cel(&self) -> String {
        let lists = |listed: &[String], name: &str| {
            let (starts, whole): (Vec<_>, Vec<_>) = listed.iter().partition(|it| it.ends_with('*'));
            let whole = (!whole.is_empty()).then(|| format!("{name} in {}", strings(whole)));
            let starts = starts.iter().map(|it| quote(it.trim_end_matches('*')));
            let starts = starts.map(|start| format!("{name}.startsWith({start})"));
            whole
                .into_iter()
                .chain(starts)
                .reduce(|a, b| format!("{a} || {b}"))
        };
        let by_group = lists(&self.groups, "g")
            .map(|test| format!("request.userInfo.?groups.orValue([]).exists(g, {test})"));
        let tests = lists(&self.users, "request.userInfo.username")
            .into_iter()
            .chain(by_group);
        tests
            .reduce(|a, b| format!("{a} || {b}"))
            .unwrap_or("false".into())
    }
}
