//! `engine::values` in CEL: turns findings into the one message that a validation may give.
//!
//! A finding `f` is a list: a path into the field, the old and the new value there, the line, and the hint.

use super::syntax::{bind, embed, quote};
use super::variables::Variables;
use crate::Expression;
use crate::wording::{DESCENT, LEAD_IN, SHOWN_CHARACTERS, TEXT, show_value};

/// Stepping through a longer list would keep the server busy for seconds.
const LONGEST_NARROWED: usize = 1000;

/// Looking further for the place where two texts differ would cost too much.
const SEARCHED: usize = 8 * 4096 - 1;
const LONGEST_TEXT: usize = SEARCHED + SHOWN_CHARACTERS;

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

/// A `messageExpression` that gives an empty text leaves the words to `written`.
pub fn computed_or(computed: Option<&Expression>, written: String) -> String {
    match computed {
        Some(computed) => bind(
            "text",
            &format!("string{}", embed(computed)),
            &format!(r#"text != "" ? text : {written}"#),
        ),
        None => written,
    }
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
    let (narrowed, spelt, compared, shown) = (narrowed(), spelt(), compared(), shown());
    let stages = [("narrowed", narrowed.as_str()); DESCENT]
        .into_iter()
        .chain([
            ("spelt", &*spelt),
            ("compared", &compared),
            ("shown", &shown),
        ]);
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
        "{alike} && size(f[1]) <= {LONGEST_NARROWED} ? {} : f",
        bind(
            "ks",
            differences,
            &format!("size(ks) == 1 ? dyn({inner}) : f")
        )
    )
}

/// Adds each value, less what two maps share, with its text. The path becomes null if there is no change to tell of.
fn spelt() -> String {
    let changed = "type(p[0]) == map && type(p[1]) == map && p[0] != p[1] ? dyn(p[0].transformMap(k, x, p[1][?k] != optional.of(x), x)) : p[0]";
    let text = bind(
        "s",
        TEXT,
        &format!("size(s) > {LONGEST_TEXT} ? s.substring(0, {LONGEST_TEXT}) : s"),
    );
    format!(
        "dyn([oldObject == null || f[1] == f[2] ? dyn(null) : f[0], f[1], f[2], f[3], f[4]] + [[f[1], f[2]], [f[2], f[1]]].map(p, {changed}).map(v, dyn([v, dyn({text})])))"
    )
}

/// Adds the place from which the texts are shown. The length that they share is found digit by digit, in base 8.
fn compared() -> String {
    let digit = |stride: usize| {
        let end = format!("n + k * {stride}");
        format!(
            ".map(n, n + {stride} * size([1, 2, 3, 4, 5, 6, 7].filter(k, {end} <= size(a) && b.startsWith(a.substring(0, {end})))))"
        )
    };
    let shared: String = [4096, 512, 64, 8, 1].map(digit).concat();
    let start = format!(
        "f[0] == null || size(a) <= {SHOWN_CHARACTERS} && size(b) <= {SHOWN_CHARACTERS} ? 0 : [0]{shared}.map(n, n > {} ? n - {LEAD_IN} : 0)[0]",
        2 * LEAD_IN
    );
    let start = bind(
        "a",
        "string(f[5][1])",
        &bind("b", "string(f[6][1])", &start),
    );
    format!("dyn(f + [dyn({start})])")
}

fn shown() -> String {
    let show = bind(
        "v",
        "p[0]",
        &bind("s", "string(p[1])", &format!("dyn({})", show_value())),
    );
    let texts = bind(
        "start",
        "int(f[7])",
        &format!("[f[5], f[6]].map(p, {show})"),
    );
    // Texts that differ only beyond the search would be shown alike.
    let none = format!(
        "f[1] == null && f[2] == null || f[7] >= {}",
        SEARCHED - LEAD_IN
    );
    format!(
        "{none} ? dyn([f[0], dyn(null), dyn(null), f[3], f[4]]) : dyn([f[0]] + {texts} + [f[3], f[4]])"
    )
}
