//! Pieces of CEL. Users' text enters an expression only through `quote` or `embed`.

pub use crate::cel::quote;
use crate::policy::Expression;

/// The server has no `cel.bind`, so a list of one stands in for it.
pub fn bind(name: &str, value: &str, body: &str) -> String {
    format!("[{value}].map({name}, {body})[0]")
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

/// The value below `parent`, or null if a step is missing or no map.
pub fn get<'a>(parent: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let step = |name| {
        format!(
            ".optFlatMap(v, type(v) == map ? v[?{}] : optional.none())",
            quote(name)
        )
    };
    let steps: String = names.into_iter().map(step).collect();
    if steps.is_empty() {
        parent.into()
    } else {
        format!("optional.of({parent}){steps}.orValue(dyn(null))")
    }
}
