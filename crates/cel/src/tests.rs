//! The expected values are kube-apiserver 1.34.3's. `tests/cluster` compares many more with it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;

fn env() -> Env {
    Env::new().variable("o", Type::Dyn)
}

fn object() -> Json {
    json!({"i": 3, "s": "a😀é", "z": null, "l": [1, 2, 3], "m": {"a": 1}, "max": i64::MAX, "big": vec![0; 2000]})
}

fn eval(source: &str) -> Result<Json, EvalError> {
    let (program, object) = (env().compile(source).unwrap(), object());
    let value = program.eval(&[Value::json(&object)], &Budget::default())?;
    Ok(value.to_json().unwrap())
}

fn refusal(source: &str) -> CompileError {
    env().compile(source).unwrap_err()
}

#[test]
fn values_are_the_servers() {
    for (source, expected) in [
        ("o.no == 1 || o.i == 3.0", json!(true)),
        ("o.l.all(x, 6 / (x - 1) == 0)", json!(false)),
        ("has(o.z.a) || o.?z.?a.hasValue()", json!(false)),
        ("o.?i.orValue(o.no)", json!(3)),
        ("o.l.transformList(i, x, i > 0, i * x)", json!([2, 6])),
        ("o.s.substring(1, 2) + o.s.charAt(3)", json!("😀")),
        (
            "'%.1f %s'.format([1500.0, o.m])",
            json!("1,500.0 {\"a\":1}"),
        ),
        ("'%e'.format([1234.5])", json!("1.234500×10⁰³")),
        ("string(7e6) + string(duration('90m'))", json!("7e+065400s")),
        (r"'é1{'.findAll(r'\w|{')", json!(["1", "{"])),
        ("quantity('1.5Gi').isInteger()", json!(false)),
        ("cidr('10.1.2.3/8').masked()", json!("10.0.0.0/8")),
        (
            "url('https://[::1]:80/a b').getEscapedPath()",
            json!("/a%20b"),
        ),
        ("semver('v1.02', true).minor()", json!(2)),
        (
            "timestamp('2024-03-31T01:30:00Z').getHours('Europe/Berlin')",
            json!(3),
        ),
        (
            "format.dns1123Label().validate('a.b').value()",
            json!(["must not contain dots"]),
        ),
    ] {
        assert_eq!(eval(source), Ok(expected), "{source}");
    }
}

#[test]
fn errors_name_their_cause() {
    for (source, cause) in [
        ("o.no", "no such key: no"),
        ("o.l[3]", "index out of bounds: 3"),
        ("o.max + 1", "integer overflow"),
        ("o.s > 1", "no such overload"),
        ("o.i.lowerAscii()", "no such overload: lowerAscii(int)"),
        ("quantity('2') == quantity('1').add(1)", "no such overload"),
    ] {
        assert_eq!(eval(source).unwrap_err().to_string(), cause, "{source}");
    }
}

#[test]
fn a_redacted_error_quotes_no_data() {
    for source in [
        "o.m[o.s]",
        "ip(o.s)",
        "url(o.s)",
        "cidr(o.s)",
        "o.s.matches('(' + o.s)",
    ] {
        let error = eval(source).unwrap_err();
        assert!(error.to_string().contains('😀'), "{source}: {error}");
        assert!(!error.redacted().contains('😀'), "{source}");
    }
    assert_eq!(eval("o.no").unwrap_err().redacted(), "no such key: no");
}

#[test]
fn a_refusal_has_its_cause_and_position() {
    for (source, line, column, cause) in [
        ("true &&\n  nope", 2, 3, "undeclared reference to 'nope'"),
        ("'é' == 1.0", 1, 5, "'_==_' applied to '(string, double)'"),
        ("[1, o.i]", 1, 6, "expected type 'int' but found 'dyn'"),
        ("o.l.spin()", 1, 9, "undeclared reference to 'spin'"),
        ("o.s.matches('(?=a)')", 1, 13, "invalid matches argument"),
        ("duration('1d')", 1, 10, "invalid duration argument"),
        (
            "'%d'.format(['a'])",
            1,
            14,
            "decimal clause can only be used on integers",
        ),
        ("1 +", 1, 4, "Syntax error"),
    ] {
        let error = refusal(source);
        assert!(error.message.contains(cause), "{source}: {error}");
        assert_eq!((error.line, error.column), (line, column), "{source}");
    }
    let error = env().compile_to("o.i", &Type::Bool).unwrap_err();
    assert_eq!(error.message, "must evaluate to bool but got dyn");
}

/// Runs on a test thread's 2 MiB of stack, as a rayon or tokio worker does.
#[test]
fn nesting_is_refused_before_it_overflows_the_stack() {
    let shapes = [
        ("", "1", "+1"),
        ("", "o", ".a"),
        ("", "o", "[0]"),
        ("", "o", ".trim()"),
        ("", "o", ".map(x,[[x]])"),
        ("[", "o", "]"),
        ("{1:", "o", "}"),
        ("dyn(", "o", ")"),
        ("-(", "o", ")"),
        ("true?1:", "o", ""),
        ("o.l.exists(x,", "true", ")"),
        ("(true||", "true", ")"),
        ("optional.of(", "o", ")"),
    ];
    let object = object();
    for (before, core, after) in shapes {
        let nested = |depth| format!("{}{core}{}", before.repeat(depth), after.repeat(depth));
        assert!(env().compile(&nested(40)).is_ok(), "{}", nested(1));
        for program in (100..320)
            .step_by(7)
            .filter_map(|depth| env().compile(&nested(depth)).ok())
        {
            drop(program.eval(&[Value::json(&object)], &Budget::default()));
        }
        assert!(
            refusal(&nested(6000)).message.contains("recursion"),
            "{}",
            nested(1)
        );
    }
    assert!(
        refusal(&"1".repeat(100_001))
            .message
            .contains("longer than")
    );
    let doubling = format!("[1]{}", ".map(x, {x: x})".repeat(60));
    assert!(refusal(&doubling).message.contains("too large to check"));
}

#[test]
fn a_long_chain_of_definitions_is_refused() {
    let mut env = Env::new();
    let error = (0..1000).find_map(|n| {
        let source = if n == 0 {
            "1".into()
        } else {
            format!("variables.v{} + 1", n - 1)
        };
        env.compile(&source)
            .map(|program| env.define(&format!("v{n}"), &program))
            .err()
    });
    assert_eq!(error.unwrap().message, "max recursion depth exceeded");
}

#[test]
fn the_cost_limit_cannot_be_absorbed() {
    let error = eval("o.big.all(a, o.big.all(b, true)) || true").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CostLimit);
}

#[test]
fn expressions_share_a_budget() {
    let (program, object) = (env().compile("o.m.a == 1").unwrap(), object());
    let budget = Budget::new(9);
    let run = || {
        program
            .eval(&[Value::json(&object)], &budget)
            .map(drop)
            .map_err(|it| it.kind())
    };
    assert_eq!(
        [run(), run(), run()],
        [Ok(()), Ok(()), Err(ErrorKind::OutOfBudget)]
    );
}

#[test]
fn work_that_the_server_does_not_charge_for_is_limited_too() {
    let doubling = format!("[o.s]{}[0] == ''", ".map(x, x + x)".repeat(50));
    assert_eq!(eval(&doubling).unwrap_err().kind(), ErrorKind::Unknown);
}

#[test]
fn what_is_unknown_decides_nothing() {
    let values = [Value::map([
        ("a", Value::unknown("why")),
        ("b", Value::Int(1)),
    ])];
    for (source, expected) in [
        ("o.b == 1 || o.a", Ok(Some(true))),
        ("o.a && false", Ok(Some(false))),
        ("o.no || o.a", Err(ErrorKind::Unknown)),
        ("o.?a.orValue(true)", Err(ErrorKind::Unknown)),
        ("has(o.a)", Err(ErrorKind::Unknown)),
        ("o == o", Err(ErrorKind::Unknown)),
    ] {
        let program = env().compile(source).unwrap();
        let result = program.eval(&values, &Budget::default());
        assert_eq!(
            result.map(|it| it.as_bool()).map_err(|it| it.kind()),
            expected,
            "{source}"
        );
    }
}

#[test]
fn a_schema_gives_names_formats_and_list_types() {
    let item = Type::object(
        "item",
        [("k".into(), Type::String), ("v".into(), Type::Int)],
    );
    let fields = [
        ("max-age", Type::Duration),
        ("namespace", Type::String),
        ("tags", Type::set(Type::String)),
        ("items", Type::keyed_list(item, vec!["k".into()])),
    ];
    let ty = Type::object("root", fields.map(|(name, ty)| (name.into(), ty)));
    let env = Env::new()
        .variable("a", ty.clone())
        .variable("b", ty.clone());
    let a = json!({"max-age": "1h", "namespace": null, "tags": ["x", "y"], "items": [{"k": "p", "v": 1}, {"k": "q", "v": 2}]});
    let b = json!({"max-age": "60m", "tags": ["y", "x"], "items": [{"k": "q", "v": 5}]});
    for source in [
        "a.max__dash__age == b.max__dash__age",
        "!has(a.namespace) && !has(a.__namespace__)",
        "a.tags == b.tags && size(a.tags + b.tags) == 2",
        "(a.items + b.items).map(it, it.v) == [1, 5]",
    ] {
        let program = env.compile(source).unwrap();
        let result = program.eval(
            &[Value::typed(&a, &ty), Value::typed(&b, &ty)],
            &Budget::default(),
        );
        assert_eq!(result.unwrap().as_bool(), Some(true), "{source}");
    }
    assert_eq!(
        env.compile("a.nope").unwrap_err().message,
        "undefined field 'nope'"
    );
}

#[test]
fn equality_under_a_schema_has_the_servers_quirks() {
    let object = |name: &str| {
        Type::object(
            "item",
            [(name.into(), Type::String), ("m".into(), Type::String)],
        )
    };
    let by_namespace = Type::keyed_list(object("namespace"), vec!["namespace".into()]);
    let two = json!([{"namespace": "a"}, {"namespace": "b"}]);
    for (ty, a, b, expected) in [
        (
            object("n"),
            json!({"n": null}),
            json!({"m": "x"}),
            Some(true),
        ),
        (
            object("n"),
            json!({"n": "x"}),
            json!({"m": "x"}),
            Some(false),
        ),
        (
            object("n"),
            json!({"kept": 1}),
            json!({"other": 2}),
            Some(true),
        ),
        (
            object("n"),
            json!({"kept": 1}),
            json!({"kept": 2}),
            Some(false),
        ),
        (
            Type::set(Type::Double),
            json!([1.5]),
            json!([1.5]),
            Some(true),
        ),
        (Type::set(Type::Double), json!([1]), json!([1]), Some(false)),
        (
            Type::set(Type::Duration),
            json!(["1h"]),
            json!(["1h"]),
            Some(false),
        ),
        (Type::set(object("n")), json!([{}]), json!([{}]), None),
        (by_namespace, two.clone(), two, Some(false)),
    ] {
        let env = Env::new()
            .variable("a", ty.clone())
            .variable("b", ty.clone());
        let program = env.compile("a == b").unwrap();
        let result = program.eval(
            &[Value::typed(&a, &ty), Value::typed(&b, &ty)],
            &Budget::default(),
        );
        assert_eq!(
            result.ok().and_then(|it| it.as_bool()),
            expected,
            "{a} == {b}"
        );
    }
}

#[test]
fn reads_cover_all_that_can_be_seen() {
    let reads = |source| json!(env().compile(source).unwrap().reads("o"));
    assert_eq!(
        reads("o.a.b == o.a && has(o['c/d'].e)"),
        json!([["a"], ["c/d", "e"]])
    );
    assert_eq!(reads("o.l[o.?i.value()].x"), json!([["i"], ["l"]]));
    assert_eq!(reads("(true ? o : o.a).b"), json!([[]]));
    assert_eq!(reads("[1].all(o, o > 0)"), json!([]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_quoted_text_reads_back(text in any::<Vec<char>>().prop_map(String::from_iter)) {
        prop_assert_eq!(eval(&quote(&text)), Ok(Json::from(text)));
    }

    #[test]
    fn a_refusal_points_into_the_source(source in r#"(o|\.|\?|:|\(|\)|\[|\]|\{|\}|,|'|r'|\\|é|1|-|!|&&|\n|map|has|`){0,12}"#) {
        if let Err(error) = env().compile(&source) {
            prop_assert!((1..=source.lines().count() + 1).contains(&error.line), "{error}");
        }
    }

    /// So a pattern that loads never turns out unusable.
    #[test]
    fn what_translates_compiles(pattern in r"([ab.^$*+?|()\[\]{}\\,:12é-]|\(\?i|\\[bBdpQEx]|\[:word:\]){0,9}") {
        if let Ok(compiled) = go::Pattern::new(&pattern) {
            prop_assert!(compiled.is_match("a").is_ok());
        }
    }
}

#[test]
fn lists_are_reshaped_from_1_35_on() {
    use holdfast_core::KubeVersion;
    for (source, expected) in [
        ("[3, 1, 2].sort()", json!([1, 2, 3])),
        ("o.l.sortBy(x, -x)", json!([3, 2, 1])),
        ("[1, 2, 1].distinct().reverse()", json!([2, 1])),
        ("[[[1]], [[2]]].flatten()", json!([[1], [2]])),
        ("[[[1]], [[2]]].flatten(2)", json!([1, 2])),
        ("lists.range(4).slice(1, 3)", json!([1, 2])),
    ] {
        assert_eq!(eval(source), Ok(expected), "{source}");
        let program = env().on(KubeVersion::V1_35).compile(source).unwrap();
        assert_eq!(program.since(), KubeVersion::V1_35);
        let refusal = env().on(KubeVersion::V1_34).compile(source).unwrap_err();
        assert!(
            refusal.message.ends_with("needs Kubernetes 1.35"),
            "{refusal}"
        );
    }
    assert_eq!(
        env().compile("o.l.max()").unwrap().since(),
        KubeVersion::OLDEST
    );
    for (source, cause) in [
        ("o.l.slice(1, 9)", "cannot slice(1, 9), list is length 3"),
        (
            "[dyn(1), dyn('a')].sort()",
            "list elements must have the same type",
        ),
        ("o.big.distinct()", "cost limit exceeded"),
    ] {
        let error = eval(source).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn loops_may_build_on_each_other_beyond_the_limit_of_nesting() {
    // Each level's range lies 20 selections below the variable of the level before.
    let levels = |count| {
        let level = format!("[x{}].map(x, ", ".a".repeat(20));
        format!("[o].map(x, {}x{})", level.repeat(count), ")".repeat(count))
    };
    assert!(
        eval(&levels(40))
            .unwrap_err()
            .to_string()
            .contains("no such key")
    );
    assert_eq!(
        refusal(&levels(100)).message,
        "max recursion depth exceeded"
    );
}

#[test]
fn versions_are_parsed_from_1_34_on() {
    for source in ["isSemver('1.2.3')", "semver('1.2.3').major()"] {
        let since = env().compile(source).unwrap().since();
        assert_eq!(since, holdfast_core::KubeVersion::V1_34, "{source}");
    }
}
