//! `engine::values` in CEL: turns findings into the one message that a validation may give.

use super::syntax::{bind, quote};
use crate::policy::wording::{DESCENT, SHOW_VALUE};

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
    format!(
        r#"{{"line": dyn({field}({message})), "was": dyn({was}), "now": dyn({now}), "hint": dyn({hint})}}"#
    )
}

/// `findings` is a list that is nested `depth` more times.
pub fn joined(findings: &str, depth: usize) -> String {
    let sentence = format!(
        r#"string(found.line) + {} + string(found.hint) + "; ""#,
        values()
    );
    let each = (0..depth).fold(sentence, |inner, _| {
        format!(r#"found.map(found, {inner}).join("")"#)
    });
    // The server drops a message that has a line break or more than 5 kB.
    format!(
        r#"[{findings}.map(found, {each}).join("")]
.map(m, m.substring(0, size(m) - 2).replace("\n", " ").replace("\r", " "))
.map(m, size(m) > 4900 ? m.substring(0, 4900) + "..." : m)
.map(m, size(bytes(m)) > 5000 ? m.substring(0, 1200) + "..." : m)[0]"#
    )
}

/// `d` is a path into the field, and the old and new value there.
fn values() -> String {
    let differences = "d[1].transformList(k, x, d[2][?k] != optional.of(x), dyn(k)) + (type(d[1]) == map ? d[2].filter(k, !(k in d[1])) : [])";
    let step = r#"dyn(string(d[0]) + (type(d[1]) == map ? "." + string(ks[0]) : "[" + string(ks[0]) + "]"))"#;
    let down = bind(
        "ks",
        differences,
        &format!(
            "size(ks) == 1 ? [{step}, d[1][?ks[0]].orValue(dyn(null)), d[2][?ks[0]].orValue(dyn(null))] : d"
        ),
    );
    let alike = "type(d[1]) == type(d[2]) && (type(d[1]) == map || type(d[1]) == list && size(d[1]) == size(d[2]))";
    let descent = format!("\n.map(d, {alike} ? {down} : d)").repeat(DESCENT);

    let changed = "type(p[0]) == map && type(p[1]) == map && p[0] != p[1] ? dyn(p[0].transformMap(k, x, p[1][?k] != optional.of(x), x)) : p[0]";
    let shown = format!("[[d[1], d[2]], [d[2], d[1]]].map(p, {changed}).map(v, {SHOW_VALUE})");
    let words = r#"oldObject == null || d[1] == d[2] ? "got " + shown[1] : (d[0] == "" ? "" : string(d[0]) + " ") + "was " + shown[0] + ", now " + shown[1]"#;
    let words = bind("shown", &shown, words);
    format!(
        r#"[[dyn(""), found.was, found.now]]{descent}
.map(d, d[1] == null && d[2] == null ? "" : " (" + {words} + ")")[0]"#
    )
}
