//! Pieces of CEL. Users' text enters an expression only through `quote` or `embed`.

use crate::Expression;
pub use holdfast_cel::quote;

/// The server has no `cel.bind`, so a list of one stands in for it.
pub fn bind(name: &str, value: &str, body: &str) -> String {
    format!("[{value}].map({name}, {body})[0]")
}

/// Names the two values of a list.
pub fn bind_sides([old, new]: [&str; 2], sides: &str, body: &str) -> String {
    bind(
        "both",
        sides,
        &bind(old, "both[0]", &bind(new, "both[1]", body)),
    )
}

/// It has compiled on its own, so it is balanced. Only a comment at its end could reach beyond it.
pub fn embed(expression: &Expression) -> String {
    let end = if expression.source.contains("//") {
        "\n"
    } else {
        ""
    };
    format!("({}{end})", expression.source)
}

pub fn strings<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> String {
    let quoted: Vec<_> = texts.into_iter().map(|text| quote(text.as_ref())).collect();
    format!("[{}]", quoted.join(", "))
}

/// The text of a list or map, which the server makes without a loop. Keys are sorted and strings quoted.
pub fn text_of(value: &str) -> String {
    format!(r#""%s".format([{value}])"#)
}

/// At least the number of values in such a text.
pub fn commas(text: &str) -> String {
    format!(r#"size({text}.split(","))"#)
}

/// Takes each value of a list to its field, or to null if it is no map or lacks the field.
///
/// Not `optFlatMap`, which the server expands to twice the expression before it.
pub fn child(name: &str) -> String {
    let name = quote(name);
    format!(".map(v, type(v) == map && {name} in v ? v[{name}] : dyn(null))")
}

/// The value below `parent`, or null.
pub fn get<'a>(parent: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let steps: String = names.into_iter().map(child).collect();
    if steps.is_empty() {
        parent.into()
    } else {
        format!("[{parent}]{steps}[0]")
    }
}
