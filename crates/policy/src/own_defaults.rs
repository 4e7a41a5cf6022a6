//! What a policy fills in at or below a field that has `writers`. That is not the writer's doing.

use holdfast_core::Pattern;

use super::format::{FieldSpec, Spec};

/// One expression for the value that the field gets.
pub fn at(spec: &Spec, path: &Pattern) -> Option<String> {
    let siblings = (spec.fields.iter()).filter(|it| it.path.parse().as_ref() == Ok(path));
    // The first default whose `when` holds is the one that is filled in.
    siblings.rev().fold(None, |later: Option<String>, it| {
        match (&it.default, &it.when) {
            (None, _) => later,
            (Some(default), None) => Some(default.clone()),
            (Some(default), Some(when)) => {
                let later = later.as_deref().unwrap_or("null");
                Some(format!("({when}\n) ? dyn({default}\n) : dyn({later}\n)"))
            }
        }
    })
}

/// An entry with the same writers for each outermost field below `field` that has a default.
pub fn below(spec: &Spec, field: &FieldSpec) -> Vec<FieldSpec> {
    let defaulted = || (spec.fields.iter().filter(|it| it.default.is_some())).map(|it| &it.path);
    let mut paths: Vec<&String> = Vec::new();
    for path in defaulted().filter(|it| field.writers.is_some() && is_within(it, &field.path)) {
        let is_outermost = defaulted().all(|it| !is_within(path, it) || is_within(it, path));
        let is_covered =
            (field.except.iter().chain(paths.iter().copied())).any(|it| is_within(path, it));
        if is_outermost && !is_covered && !is_within(&field.path, path) {
            paths.push(path);
        }
    }
    let entry = |path: &String| FieldSpec {
        path: path.clone(),
        except: Vec::from_iter(
            field
                .except
                .iter()
                .filter(|it| is_within(it, path))
                .cloned(),
        ),
        writers: field.writers.clone(),
        when: field.when.clone(),
        unset: field.unset,
        action: field.action,
        message: field.message.clone(),
        message_expression: field.message_expression.clone(),
        hint: field.hint.clone(),
        ..FieldSpec::default()
    };
    paths.into_iter().map(entry).collect()
}

/// Whether the first path is the second, or leads on from it.
fn is_within(inner: &str, outer: &str) -> bool {
    let [inner, outer] = [inner, outer].map(|it| it.parse::<Pattern>().ok());
    inner
        .zip(outer)
        .is_some_and(|(inner, outer)| inner.below(&outer).is_some())
}
