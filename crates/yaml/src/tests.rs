//! The expected values were measured with kubectl 1.34.

use holdfast_core::{FieldPath, Object};
use serde::Deserialize;
use serde_json::json;

use super::*;

pub const HEAD: &str = "apiVersion: a/v1\nkind: K\nmetadata: {name: a}\n";

pub fn parsed(text: &str) -> Parsed {
    read("f.yaml", text.as_bytes())
}

fn only(text: &str) -> Document {
    let mut parsed = parsed(text);
    assert_eq!(parsed.problems, [], "{text}");
    assert_eq!(parsed.documents.len(), 1, "{text}");
    parsed.documents.remove(0)
}

fn refusal(text: &str) -> String {
    let problems = parsed(text).problems;
    assert_eq!(problems.len(), 1, "{text}: {problems:?}");
    problems[0].to_string()
}

fn warnings(document: &Document) -> Vec<String> {
    let remarks = document.remarks.iter();
    remarks
        .map(|it| format!("{}:{} {}: {}", it.line, it.column, it.field, it.message))
        .collect()
}

#[test]
fn scalars_follow_go_yaml() {
    for (text, expected) in [
        (
            "[0644, 0o17, 0x1F, 0b11, -0b11, 0B11]",
            json!([420, 15, 31, 3, -3, 3]),
        ),
        (
            "[1_000, 089, 1e3, 1.0, 1., -0, +1]",
            json!([1000, 89, 1000, 1, 1, 0, 1]),
        ),
        (
            "[.5, +.5, 1_0.5, 1.30, 1e21]",
            json!([0.5, 0.5, 10.5, 1.3, 1e21]),
        ),
        (
            "[1e400, 0x, _1, 12:30, +inf]",
            json!(["1e400", "0x", "_1", "12:30", "+inf"]),
        ),
        (
            "[2001-01-01, 1.30.2, <<, =]",
            json!(["2001-01-01", "1.30.2", "<<", "="]),
        ),
        (
            "[~, Null, nULL, Y, n, oN]",
            json!([null, null, "nULL", true, false, "oN"]),
        ),
        ("[9223372036854775808]", json!([9223372036854775808.0])),
        (
            "[!!str 1, !!int '1', !!binary aGk=, !x 1, ! 1]",
            json!(["1", 1, "hi", "1", "1"]),
        ),
        (
            "{1.30: a, 1e6: b, 1e-5: c, y: d}",
            json!({"1.3": "a", "1e+06": "b", "1e-05": "c", "true": "d"}),
        ),
        (
            "{<<: [{a: 1}, {a: 2, b: 2}], '<<': 3}",
            json!({"a": 1, "b": 2, "<<": 3}),
        ),
        (
            "t: \"a\nb\"\nu: [a,\nb]\nv:\tw",
            json!({"t": "a b", "u": ["a", "b"], "v": "w"}),
        ),
        ("{&k a: 1, b: *k}", json!({"a": 1, "b": "a"})),
        ("|\n  a", json!("a\n")),
    ] {
        assert_eq!(parse_value(text), Ok(expected), "{text}");
    }
}

#[test]
fn what_only_go_yaml_reads_is_read() {
    let rest = "s: [cat, -, -]#why\nt: \"\\\\'\\'\"#why\nu: a\n  \t\nv: \"\\\\/\"\n";
    let document = only(&format!("---\n{HEAD}{rest}"));
    let values = ["s", "t", "u", "v"].map(|key| &document.value[key]);
    assert_eq!(
        json!(values),
        json!([["cat", "-", "-"], "\\''", "a", "\\/"])
    );
    assert_eq!(document.locate(&FieldPath::of_fields(&["v"])).line, 9);

    let tabs = only(&format!("{HEAD}t:\n- a\n \t\ns: |2\n  \ta\n"));
    assert_eq!(tabs.value["s"], "\ta\n");
}

#[test]
fn what_kubectl_refuses_is_refused_with_line_and_cause() {
    for (rest, expected) in [
        ("s: .inf", "f.yaml:4: JSON has no infinity"),
        ("s: {~: a}", "f.yaml:4: a key may not be null"),
        ("s: {{ .Values.a }}", "f.yaml:4: a key must be text"),
        (
            "s: !!int a",
            "f.yaml:4: the value does not fit its tag !!int",
        ),
        ("s: {<<: 3}", "f.yaml:4: `<<` takes a map"),
        (
            "s: &a [*a]",
            "f.yaml:4: the alias stands inside its own anchor",
        ),
        (
            "s: &a 1\n---\nt: *a",
            "f.yaml:6: invalid YAML: unknown anchor",
        ),
        ("s:\n\tt: 1", "f.yaml:5: invalid YAML: a tab can't indent"),
        ("s: a\u{1}b", "f.yaml:4: invalid YAML: a control character"),
        (
            "s: 1\n\t# why\nt: 2",
            "f.yaml:5: a tab can't indent, even on a blank",
        ),
        ("s:\n-\ta", "f.yaml:5: a tab can't indent"),
        ("s: \"a\\/b\"", "f.yaml:4: kubectl can't read the escape"),
        ("s: [http://a?b]", "f.yaml:4: kubectl can't read `?`"),
        (
            "s: |\n  \ta",
            "f.yaml:5: kubectl can't read a block that starts with a tab",
        ),
        ("--- a", "f.yaml:4: kubectl allows only a comment after"),
        (
            "---\n%YAML 1.1\n---",
            "f.yaml:5: invalid YAML: kubectl can't read directives",
        ),
        ("---\nspec: {}", "f.yaml:5: not a Kubernetes object"),
        ("---\n- a", "f.yaml:5: kubectl can't read a bare list"),
        (
            "items: []",
            "f.yaml:4: kubectl takes a document with `items` for a list",
        ),
        (
            "metadata:\n  labels:\n    a/b: yes",
            "f.yaml:6: metadata.labels[a/b] must be a string",
        ),
        ("s: \0", "f.yaml: holds NUL characters"),
    ] {
        let said = refusal(&format!("{HEAD}{rest}\n"));
        assert!(said.starts_with(expected), "{rest}: {said}");
    }
}

#[test]
fn what_pasting_left_behind_is_named() {
    for (text, cause) in [
        (
            HEAD.replace("kind: ", "kind:\u{a0}"),
            "line 2 has a no-break space",
        ),
        (
            format!("```yaml\n{HEAD}```\n"),
            "line 1 is a Markdown fence",
        ),
        (
            "// why\n{\n\"kind\": \"K\"}".into(),
            "line 1 is a // comment",
        ),
    ] {
        assert!(refusal(&text).contains(cause), "{}", refusal(&text));
    }
}

#[test]
fn silent_losses_are_remarked_on() {
    for (rest, expected) in [
        ("s:\n  a: 1\n  a: 2", "6:3 s.a: duplicate key"),
        (
            "kind: L",
            "4:1 kind: duplicate key: kubectl silently keeps only the last; is a `---`",
        ),
        (
            "s:\n- labels: {on: a}",
            "5:12 s[0].labels[true]: kubectl silently turns the key on into",
        ),
        (
            "s: {a: 1, <<: {a: 2}}",
            "4:11 s.a: in kubectl this `<<` overrides",
        ),
        (
            "s: 010",
            "4:4 s: YAML reads a number with a leading zero as octal",
        ),
        ("s: 18446744073709551616", "4:4 s: the number is too large"),
        ("version: 1.30", "4:10 version: YAML reads this as a number"),
        ("...\nkind: L", "5:1 : kubectl silently drops everything"),
    ] {
        let said = warnings(&only(&format!("{HEAD}{rest}\n")));
        assert!(
            matches!(&said[..], [it] if it.starts_with(expected)),
            "{rest}: {said:?}"
        );
    }
    let meant = "s: {<<: {a: 1}, a: 2, defaultMode: 0644, enabled: yes, cpu: 0.50}\n...\n# end\n";
    assert_eq!(warnings(&only(&format!("{HEAD}{meant}"))), [""; 0]);
}

#[test]
fn a_text_that_kubectl_would_misread_is_printed_quoted() {
    for text in ["\n\t", "0B11", "1__0"] {
        let object = json!({"apiVersion": "a/v1", "kind": "K", "s": text});
        assert_eq!(only(&to_yaml(std::slice::from_ref(&object))).value, object);
    }
}

#[test]
fn null_labels_are_none_or_empty() {
    let document = only("apiVersion: v1\nkind: K\nmetadata:\n  annotations:\n  labels: {a: ~}\n");
    assert_eq!(document.value["metadata"], json!({"labels": {"a": ""}}));
    assert!(warnings(&document)[0].starts_with("5:12 metadata.labels[a]: `kubectl apply` drops"));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = format!("{HEAD}s: |\n  Zoë\n  b\n");
    let utf16 = format!("\u{feff}{text}");
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        utf16.clone().into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        assert_eq!(read("f", &bytes).documents[0].value["s"], "Zoë\nb\n");
    }
    let latin1 = read("f", &[HEAD.as_bytes(), b"s: Zo\xeb\n"].concat());
    assert!(warnings(&latin1.documents[0])[0].starts_with("4:6 : the text is not UTF-8"));
}

#[test]
fn json_streams_and_lists_keep_their_lines() {
    let object = r#"{"apiVersion": "a/v1", "kind": "K", "s": "\ud83d\ude00\/"}"#;
    let list = "apiVersion: a/v1\nkind: KList\nitems:\n- s: 1\n- s: 2\n  s: 3\n";
    let parsed = parsed(&format!("{object}\n---\n{list}"));
    let summary = |it: &Document| (it.line, it.value.kind().to_owned(), it.value["s"].clone());
    let expected = [(1, json!("😀/")), (6, json!(1)), (7, json!(3))];
    let found: Vec<_> = parsed.documents.iter().map(summary).collect();
    assert_eq!(found, expected.map(|(line, s)| (line, "K".to_owned(), s)));
    assert!(warnings(&parsed.documents[2])[0].starts_with("8:3 s: duplicate"));

    let second = &self::parsed(&format!("{object} {object}")).documents[1];
    let position = second.locate(&FieldPath::of_fields(&["kind"]));
    assert_eq!((position.line, position.column), (1, object.len() + 25));
    assert_eq!(&second.file.text[position.key], "\"kind\"");
}

#[test]
fn fields_are_found_through_aliases_and_merges() {
    let document = only(&format!("---\n{HEAD}a: &a\n  é: [x, z]\nb:\n  <<: *a\n"));
    let place = |path: FieldPath| {
        let position = document.locate(&path);
        (position.line, position.column, position.steps)
    };
    assert_eq!(
        place(FieldPath::of_fields(&["b", "é"]).index(1)),
        (6, 10, 3)
    );
    assert_eq!(place(FieldPath::of_fields(&["b", "absent"])), (7, 1, 1));
    assert_eq!(place(FieldPath::default()), (2, 1, 0));
}

#[test]
fn an_unknown_key_is_pointed_at() {
    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Empty {}
    #[derive(Debug, Deserialize)]
    struct Root {
        #[serde(rename = "spec")]
        _spec: Vec<Empty>,
    }
    let problem = only(&format!("{HEAD}spec:\n- {{}}\n- typo: 1\n")).parse::<Root>();
    let said = problem.unwrap_err().to_string();
    assert!(
        said.starts_with("f.yaml:6: spec[1].typo: unknown field"),
        "{said}"
    );
}

#[test]
fn limits_refuse_size_depth_and_alias_bombs() {
    let large = read("f", &vec![b' '; MAX_FILE_BYTES + 1]);
    assert!(large.problems[0].message.contains("limit of 64 MiB"));

    let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
    only(&format!("{HEAD}s: {}", nested(128)));
    let through_alias = format!(
        "a: &a {}\nb: {}*a{}",
        nested(100),
        "[".repeat(99),
        "]".repeat(99)
    );
    for rest in [
        format!("s: {}", nested(129)),
        format!("s: {}", nested(100_000)),
        format!("s:\n{}a", "- ".repeat(100_000)),
        through_alias,
    ] {
        assert!(refusal(&format!("{HEAD}{rest}")).contains("limit of 128 levels"));
    }

    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9));
    let bomb = format!(
        "{HEAD}l0: &l0 a\n{}",
        (1..12).map(level).collect::<String>()
    );
    assert!(refusal(&bomb).contains("aliases expand past the limit"));
    let long_text = format!(
        "{HEAD}a: &a {}\nb: [{}]",
        "x".repeat(64_000),
        "*a,".repeat(999)
    );
    assert!(refusal(&long_text).contains("aliases expand past the limit"));
}

#[test]
fn the_limit_on_maps_counts_for_each_object_of_a_list() {
    let maps = |count| "  - a: 1\n".repeat(count);
    let large = format!("{HEAD}cells:\n{}", maps(100_000));
    assert!(refusal(&large).contains("more maps and lists than the limit of 100000"));

    let item = format!("- apiVersion: v1\n  kind: K\n  cells:\n{}", maps(50_000));
    let list = format!("apiVersion: v1\nkind: List\nitems:\n{item}{item}");
    assert_eq!(read("f.yaml", list.as_bytes()).documents.len(), 2);
}

#[test]
fn documents_of_any_shape_have_positions() {
    let parsed = super::read_any("f.yaml", b"---\n- op: add\n---\n---\na: 1\nb: {c: 2}\n");
    let field = holdfast_core::FieldPath::of_fields(&["b", "c"]);
    assert_eq!(parsed.documents.len(), 2);
    assert_eq!(parsed.documents[1].locate(&field).line, 6);
}
