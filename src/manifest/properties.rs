//! Seeded property tests of the reader.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::tests::{HEAD, parsed};
use super::to_yaml;
use crate::object::{FieldPath, same};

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
