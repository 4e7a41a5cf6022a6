//! Seeded property tests of the reader.

use holdfast_core::{FieldPath, same};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::chunk::Chunk;
use super::tests::{HEAD, parsed};
use super::{simple, to_yaml, yaml};

fn json_values() -> impl Strategy<Value = Value> {
    let text = prop_oneof![
        "[-+._0-9eExXoOb:]{0,5}",
        "y|n|on|Off|~|null|<<|---|\\.\\.\\.|\\.inf",
        "[ -~\n\t\r\u{85}\u{7f}\u{2028}\u{feff}é😀]{0,12}",
        "[a \n#:-]{0,8}",
    ];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.clone().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text.clone(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn yaml_soup() -> impl Strategy<Value = String> {
    let pieces = vec![
        HEAD,
        "\n",
        "\n  ",
        "\r",
        "\t",
        " ",
        "- ",
        ": ",
        "? ",
        ",",
        "[",
        "]",
        "{",
        "}",
        "\"",
        "'",
        "\\",
        "#",
        "&a ",
        "*a",
        "<<: ",
        "|",
        ">",
        "!!int ",
        "---",
        "...",
        "items: ",
        "kind: List",
        "s: ",
        "é",
        "010",
        "-",
        "\\'",
        "\u{feff}",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..16).prop_map(|it| it.concat())
}

/// Mostly valid, so that the fast reader takes a good share, with what should stop it mixed in.
fn nearly_simple_yaml() -> impl Strategy<Value = String> {
    let value = prop_oneof![
        6 => "[a-z/][a-z0-9]{0,3}|[0-9]{1,2}|1\\.[0-9]{1,2}|yes|null|--a|\\[a, ?1\\]|\\[\\]|\\{\\}",
        2 => "[a1\"'\\[-][ -~]{0,3}[a\"'\\]]?",
        2 => "[a0][ :#,'\"\\\\\\[\\]{}a8_-]{0,4}",
    ];
    let key = "[a-mo-x][a-z./-]?|[a-z]{2}|version";
    let entry = (key, value.clone()).prop_map(|(key, value)| format!("{key}: {value}\n"));
    let block = entry.prop_recursive(3, 8, 2, move |inner| {
        let nested = (key, "|  |    ", "|- |-  ", inner.clone()).prop_map(|(key, indent, dash, body)| {
            let margins = [dash.clone()].into_iter().chain(std::iter::repeat(" ".repeat(dash.len())));
            let lines = body.lines().zip(margins).map(|(line, margin)| format!("{indent}{margin}{line}\n"));
            format!("{key}:\n{}", lines.collect::<String>())
        });
        let list = (key, "|  ", value.clone(), value.clone());
        prop_oneof![
            3 => nested,
            2 => list.prop_map(|(key, indent, a, b)| format!("{key}:\n{indent}- {a}\n{indent}- {b}\n")),
            3 => (inner.clone(), inner.clone()).prop_map(|(a, b)| a + &b),
            1 => (inner.clone(), " {0,3}(# a||a|- a|-|a:|\\.\\.\\.)\n| ", inner).prop_map(|(a, odd, b)| a + &odd + &b),
        ]
    });
    ("(# a\n|\n)?", block).prop_map(|(above, block)| above + &block)
}

#[test]
fn the_fast_reader_agrees_with_the_full_parser() {
    let mut runner = TestRunner::deterministic();
    let (texts, mut taken) = (nearly_simple_yaml(), 0);
    for _ in 0..1500 {
        let text = texts.new_tree(&mut runner).unwrap().current();
        if let Some((value, lines_above)) = simple::parse(&text) {
            let full = yaml::parse_fully(&text, &Chunk::whole(&text), 0);
            let full = full.unwrap_or_else(|fault| panic!("{text}{fault:?}"));
            assert_eq!((full.value, full.line), (value, lines_above + 1), "{text}");
            assert!(
                full.remarks.is_empty() && full.objection.is_none(),
                "{text}"
            );
            taken += 1;
        }
    }
    assert!(taken > 500, "it took only {taken}");
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn printed_objects_read_back_the_same(spec in json_values()) {
        let object = json!({"apiVersion": "a/v1", "kind": "K", "spec": spec});
        let yaml = to_yaml(&[object.clone(), object.clone()]);
        for text in [yaml, format!("{object}\n{object:#}")] {
            let read = parsed(&text);
            prop_assert_eq!(read.documents.len(), 2, "{}: {:?}", text, read.problems);
            prop_assert!(read.documents.iter().all(|it| same(&it.value, &object)), "{}", text);
        }
    }

    #[test]
    fn any_text_gives_objects_whose_fields_can_be_found_or_problems(soup in yaml_soup()) {
        let text = format!("{HEAD}{soup}");
        let read = parsed(&text);
        prop_assert!(read.documents.len() + read.problems.len() > 0 || text.contains("List"));
        for document in &read.documents {
            let position = document.locate(&FieldPath::of_fields(&["kind"]));
            prop_assert_eq!(position.steps, 1);
            prop_assert_eq!(document.file.text.get(position.key), Some("kind"));
        }
    }
}
