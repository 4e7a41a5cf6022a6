//! `engine::values` in CEL: turns findings into the one message that a validation may give.
//!
//! A finding `f` is a list: a path into the field, the old and the new value there, the line, and the hint.

use super::syntax::{bind, quote};
use super::variables::Variables;
use crate::wording::{DESCENT, show_value};

/// `values` are the old and the new one; two nulls print nothing.
pub fn finding(at: &[String], message: &str, [was, now]: [&str; 2], hint: Option<&str>) -> String {
    let field = if at.is_empty() {
        String::new()
    } else {
        format!(r#"{} + ": " + "#, at.join(" + "))
    };
    let hint = quote(
        &hint
            .map(|hint| format!("; hint: {hint}"))
            .unwrap_or_default(),
    );
    format!(r#"[dyn(""), dyn({was}), dyn({now}), dyn({field}({message})), dyn({hint})]"#)
}

/// `findings` is a list that is nested `depth` more times.
pub fn joined(findings: String, depth: usize, variables: &mut Variables) -> String {
    let each = |list: &str, body: &str, after: &str| {
        let body = (0..depth).fold(body.to_owned(), |inner, _| {
            format!("f.map(f, {inner}){after}")
        });
        format!("{list}.map(f, {body}){after}")
    };
    let mut stage = |list: String, (label, body): (&str, &str)| {
        variables.define(label, format!("dyn({})", each(&list, body, "")))
    };
    let (narrowed, shown) = (narrowed(), shown());
    let stages = [("narrowed", narrowed.as_str()); DESCENT]
        .into_iter()
        .chain([("shown", shown.as_str())]);
    let findings = stages.fold(findings, &mut stage);

    let change = r#"f[0] == null ? "got " + f[2] : (f[0] == "" ? "" : f[0] + " ") + "was " + f[1] + ", now " + f[2]"#;
    let sentence =
        format!(r#"string(f[3] + (f[1] == null ? "" : " (" + ({change}) + ")") + f[4]) + "; ""#);
    // The server drops a message that has a line break or more than 5 kB.
    format!(
        r#"[{}]
.map(m, m.substring(0, size(m) - 2).replace("\n", " ").replace("\r", " "))
.map(m, size(m) > 4900 ? m.substring(0, 4900) + "..." : m)
.map(m, size(bytes(m)) > 5000 ? m.substring(0, 1200) + "..." : m)[0]"#,
        each(&findings, &sentence, r#".join("")"#)
    )
}

/// Steps into the values if they differ in just one place.
fn narrowed() -> String {
    let alike = "type(f[1]) == type(f[2]) && (type(f[1]) == map || type(f[1]) == list && size(f[1]) == size(f[2]))";
    let differences = "f[1].transformList(k, x, f[2][?k] != optional.of(x), dyn(k)) + (type(f[1]) == map ? f[2].filter(k, !(k in f[1])) : [])";
    let step = r#"dyn(string(f[0]) + (type(f[1]) == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]"))"#;
    let inner = format!(
        "[{step}, f[1][?ks[0]].orValue(dyn(null)), f[2][?ks[0]].orValue(dyn(null)), f[3], f[4]]"
    );
    format!(
        "{alike} ? {} : f",
        bind(
            "ks",
            differences,
            &format!("size(ks) == 1 ? dyn({inner}) : f")
        )
    )
}

/// Puts the values into words, less what two maps share. The path becomes null if there is no change to tell of.
fn shown() -> String {
    let changed = "type(p[0]) == map && type(p[1]) == map && p[0] != p[1] ? dyn(p[0].transformMap(k, x, p[1][?k] != optional.of(x), x)) : p[0]";
    let texts = format!(
        "[[f[1], f[2]], [f[2], f[1]]].map(p, {changed}).map(v, dyn({}))",
        show_value()
    );
    format!(
        "f[1] == null && f[2] == null ? f : dyn([oldObject == null || f[1] == f[2] ? dyn(null) : f[0]] + {texts} + [f[3], f[4]])"
    )
}
