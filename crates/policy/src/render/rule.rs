//! `engine::rules` in CEL: an expression that lists a rule's findings.
//!
//! `oldSelf` and `self` are the field as written; `was` and `now` are what the rule compares.

use super::message::finding;
use super::normal::normal_forms;
use super::sites::{Site, path_below, visit};
use super::syntax::{bind, bind_sides, embed, get, quote, strings};
use super::variables::Variables;
use crate::{Change, Check, Rule, Unset};

/// The result is nested one level deeper than the rule's path has lists.
pub fn findings(rule: &Rule, variables: &mut Variables) -> String {
    visit(&rule.path, variables, skips_unchanged(rule), &|site| {
        at_site(rule, site)
    })
}

/// True on an update that leaves the rule's part of the object, such as `spec`, as it was. Most writes
/// do, and then pay for one comparison rather than for every rule.
pub fn idle(rule: &Rule, variables: &mut Variables) -> Option<String> {
    let part = rule
        .path
        .leading_names()
        .next()
        .filter(|_| skips_unchanged(rule))?;
    let sides = variables.sides([part]);
    Some(variables.define(
        &format!("{part}Unchanged"),
        format!("oldObject != null && {sides}[0] == {sides}[1]"),
    ))
}

fn skips_unchanged(rule: &Rule) -> bool {
    !matches!(&rule.check, Check::Holds { runs, .. } if runs.if_unchanged)
}

fn at_site(rule: &Rule, site: Site) -> String {
    let Site { sides, paired, at } = site;
    let mut body = format!("\n{}\n? [{}] : []", broken(rule, &paired), report(rule, at));
    if rule.entry.unset == Unset::Zero {
        body = bind(
            "oldSelf",
            "was == null ? was : oldSelf",
            &bind("self", "now == null ? now : self", &body),
        );
    }
    body = if rule.normalises() {
        let forms = normal_forms("[oldSelf, self]", rule.entry.unset, &rule.except);
        bind_sides(["was", "now"], &forms, &body)
    } else {
        bind("was", "oldSelf", &bind("now", "self", &body))
    };
    let idle = match rule.check {
        Check::Change(_) | Check::Transitions(_) | Check::ChangeHolds(_) => {
            format!("!({paired}) || oldSelf == self ? [] :")
        }
        _ if skips_unchanged(rule) => format!("{paired} && oldSelf == self ? [] :"),
        _ => String::new(),
    };
    bind_sides(["oldSelf", "self"], &sides, &format!("\n{idle}\n{body}"))
}

fn broken(rule: &Rule, paired: &str) -> String {
    match &rule.check {
        Check::Change(change) => broken_change(*change),
        Check::Transitions(transitions) => {
            let arms = transitions.iter().map(|(from, to)| {
                format!(
                    "string(was) == {} && string(now) in {}",
                    quote(from),
                    strings(to)
                )
            });
            let allowed: Vec<_> = arms.chain(["false".into()]).collect();
            format!(
                "was != null && was != now && !({} && {} && ({}))",
                is_state("was"),
                is_state("now"),
                allowed.join(" || ")
            )
        }
        Check::Required => format!("now == null && (!({paired}) || was != null)"),
        Check::HasChild(_) => {
            format!(
                "now != null && {} == null && (was == null || {} != null)",
                child(rule, "now"),
                child(rule, "was")
            )
        }
        Check::Holds {
            rule: expression,
            runs,
        } => {
            let again = if runs.if_unchanged {
                "true"
            } else {
                "was != now"
            };
            let first = match (runs.without_old_value, runs.on_create) {
                (false, _) => "false",
                (true, false) => "oldObject != null",
                (true, true) => "true",
            };
            format!(
                "now != null && (was == null ? {first} : {again}) && !{}",
                embed(expression)
            )
        }
        Check::ChangeHolds(expression) => format!("was != now && !{}", embed(expression)),
    }
}

fn broken_change(change: Change) -> String {
    let permitted = match change {
        Change::Never => return "was != now".into(),
        Change::SetOnce => return "was != null && was != now".into(),
        Change::NoRemoval => return "was != null && now == null".into(),
        Change::AppendOnly => {
            "type(was) == map ? was.all(k, x, type(now) == map && k in now && now[k] == x) \
             : type(was) == list && was.all(i, x, type(now) == list && (i < size(now) && now[i] == x || x in now))"
        }
        // An exponent of a billion would keep the API server computing.
        Change::GrowOnly => {
            "[was, now].all(v, type(v) == int || type(v) == double) ? now >= was \
             : [was, now].all(v, (type(v) == int || type(v) == double || type(v) == string) && !string(v).matches('[eE][-+]?[0-9]{4}') && isQuantity(string(v))) \
             && quantity(string(now)).compareTo(quantity(string(was))) >= 0"
        }
    };
    format!("was != null && was != now && !({permitted})")
}

fn is_state(value: &str) -> String {
    format!("{value} != null && type({value}) != map && type({value}) != list")
}

/// The entry's own field, for a rule that is checked on its parent.
fn child(rule: &Rule, parent: &str) -> String {
    get(parent, [rule.entry.path.last_name()])
}

fn report(rule: &Rule, at: Vec<String>) -> String {
    let at = path_below(at, &rule.entry.path.0[rule.path.0.len()..]);
    let values = if rule.shows_values() {
        ["was", "now"]
    } else {
        ["null"; 2]
    };
    let report = finding(&at, &message(rule), values, rule.entry.hint.as_deref());
    let descend = |body: String, name: &str| bind(name, &child(rule, name), &body);
    match rule.check {
        Check::HasChild(_) => ["oldSelf", "self", "was", "now"]
            .into_iter()
            .fold(report, descend),
        _ => report,
    }
}

fn message(rule: &Rule) -> String {
    let usual = rule.message(None);
    let mut message = quote(&usual);
    if let Check::Transitions(transitions) = &rule.check {
        let by_state = transitions
            .iter()
            .map(|(from, to)| (from, rule.message(Some(to))))
            .filter(|(_, text)| *text != usual);
        let by_state: Vec<_> = by_state
            .map(|(from, text)| format!("{}: {}", quote(from), quote(&text)))
            .collect();
        if !by_state.is_empty() {
            message = format!(
                "{} ? {{{}}}[?string(was)].orValue({message}) : {message}",
                is_state("was"),
                by_state.join(", ")
            );
        }
    }
    if rule.removal_message() != usual {
        message = format!(
            "now == null ? {} : {message}",
            quote(&rule.removal_message())
        );
    }
    match &rule.entry.message_expression {
        Some(computed) => bind(
            "text",
            &format!("string{}", embed(computed)),
            &format!(r#"text != "" ? text : {message}"#),
        ),
        None => message,
    }
}
