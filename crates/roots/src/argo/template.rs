//! An ApplicationSet's two kinds of template.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use holdfast_core::Loose;
use holdfast_source::Content;
use holdfast_yaml as yaml;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::tools::{Clock, Job, Program, Tools};
use crate::unknown::pattern;
use crate::values::{printed, rewrite_texts};

/// The functions that Argo CD adds to those that it shares with Helm.
const HELPERS: &str = r#"
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}{{ regexReplaceAll "[^a-z0-9_]+" (lower .) "-" | trunc 50 | trimAll "-" }}{{ end }}
"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    Go,
    /// With `missingkey=error`.
    StrictGo,
}

impl Syntax {
    pub fn of(spec: &Value) -> Self {
        let is_strict = spec["goTemplateOptions"]
            .texts()
            .any(|it| it == "missingkey=error");
        match (spec["goTemplate"] == true, is_strict) {
            (false, _) => Self::Plain,
            (true, false) => Self::Go,
            (true, true) => Self::StrictGo,
        }
    }

    pub fn is_go(self) -> bool {
        self != Self::Plain
    }
}

/// The template once for each set of parameters.
pub fn fill(tools: &Tools, syntax: Syntax, template: &Value, rows: &[Value]) -> Result<Vec<Value>> {
    let mut texts = BTreeSet::new();
    rewrite_texts(&mut template.clone(), &mut |text| {
        texts.extend(text.contains("{{").then(|| text.to_owned()));
        None
    });
    let by_hand = |row: &Value| -> Option<Vec<String>> {
        let fill = |text: &String| {
            if syntax.is_go() {
                fill_fields(text, row)
            } else {
                Some(fill_plain(text, row))
            }
        };
        texts.iter().map(fill).collect()
    };
    let filled = match rows.iter().map(by_hand).collect() {
        Some(filled) => filled,
        None => fill_with_helm(tools, syntax, &texts, rows)?,
    };
    let object = |row: Vec<String>| {
        let (filled, mut object): (HashMap<_, _>, _) = (
            texts.iter().map(String::as_str).zip(row).collect(),
            template.clone(),
        );
        rewrite_texts(&mut object, &mut |text| filled.get(text).cloned());
        object
    };
    Ok(filled.into_iter().map(object).collect())
}

/// `{{name}}`, which stays as it is if there is no such parameter.
pub fn fill_plain(text: &str, parameters: &Value) -> String {
    replace_tags(text, |tag| parameters.get(tag.trim()).map(printed))
}

/// A Go template that only prints fields needs no other program.
fn fill_fields(text: &str, parameters: &Value) -> Option<String> {
    let mut is_simple = true;
    let filled = replace_tags(text, |tag| {
        let names = tag.trim().strip_prefix('.').map(|it| it.split('.'));
        let found = names.and_then(|mut it| it.try_fold(parameters, |value, name| value.get(name)));
        let found = found.filter(|it| it.is_string() || it.is_boolean());
        is_simple &= found.is_some();
        found.map(printed)
    });
    is_simple.then_some(filled)
}

fn replace_tags(text: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{(.*?)\}\}"));
    let replace = |found: &Captures| value(&found[1]).unwrap_or_else(|| found[0].into());
    TAG.replace_all(text, replace).into()
}

/// In Argo CD a field of a missing key is missing too. In Helm that takes parentheses, as in `(.a).b`.
fn forgiving(tag: &str) -> Cow<'_, str> {
    static CHAIN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#""(?:[^"\\]|\\.)*"|`[^`]*`|(^|[\s(|])((?:\$\w*)?\.\w+)((?:\.\w+)+)"#)
    });
    CHAIN.replace_all(tag, |found: &Captures| match found.get(3) {
        Some(rest) => {
            let below = |chain, name| format!("({chain}).{name}");
            found[1].to_owned()
                + &rest
                    .as_str()
                    .split('.')
                    .skip(1)
                    .fold(found[2].to_owned(), below)
        }
        None => found[0].to_owned(),
    })
}

/// Helm has Go's templates and the same library of functions.
fn fill_with_helm(
    tools: &Tools,
    syntax: Syntax,
    texts: &BTreeSet<String>,
    rows: &[Value],
) -> Result<Vec<Vec<String>>> {
    static OWN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[\s(|])(normalize|slugify)\b"));
    let (mut helpers, mut calls) = (HELPERS.to_owned(), String::new());
    for (index, text) in texts.iter().enumerate() {
        let text = replace_tags(text, |tag| {
            let tag = OWN.replace_all(tag, "${1}include \"$2\"");
            Some(match syntax {
                Syntax::Go => ["{{", &forgiving(&tag), "}}"].concat(),
                _ => ["{{", &tag, "}}"].concat(),
            })
        });
        helpers += &format!("{{{{ define \"{index}\" }}}}{text}{{{{ end }}}}\n");
        calls += &format!(" (include \"{index}\" .)");
    }
    let output = format!(
        "rows:\n{{{{- range .Values.rows }}}}\n- {{{{ list{calls} | toJson }}}}\n{{{{- end }}}}\n"
    );
    let files = [
        (
            "set/Chart.yaml",
            "{apiVersion: v2, name: set, version: 1.0.0}".into(),
        ),
        ("set/values.yaml", yaml::to_yaml(&[json!({"rows": rows})])),
        ("set/templates/_template", helpers),
        ("set/templates/rows.yaml", output),
    ];
    let job = Job {
        program: Program::Helm,
        files: files
            .map(|(path, text)| (path.into(), Content::new(text)))
            .into(),
        args: vec!["template".into(), "./set".into()],
        clock: Clock::Unread,
    };
    let output =
        yaml::parse_value(tools.run(&job)?.trim_start_matches("---")).map_err(Failure::broken)?;
    let row = |row: &Value| row.texts().map(Into::into).collect();
    Ok(output["rows"].items().iter().map(row).collect())
}
