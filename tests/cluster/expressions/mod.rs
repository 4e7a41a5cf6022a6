//! Sends the same CEL to holdfast and to a real API server. Both must refuse the same
//! expressions, infer the same types and compute the same values.
//!
//! `HOLDFAST_TEST_SEED` and `HOLDFAST_TEST_EXPRESSIONS` choose another, or a longer, run.

mod generate;
mod trial;

use serde_json::{Value, json};

pub use generate::Generator;
use trial::Trial;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn lines(text: &str) -> Vec<String> {
    let expressions = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    expressions.map(String::from).collect()
}

fn sample() -> Value {
    json!({
        "i": 3, "j": -1, "d": 1.5, "s": "abc", "e": "", "u": "a😀é", "z": null, "b": true,
        "li": [1, 2, 3], "ls": ["b", "a", "b"], "el": [], "mix": [1, "a", 2.5, null],
        "m": {"a": 1, "b": 2}, "em": {}, "o": {"a": {"b": 1}}, "max": i64::MAX, "min": i64::MIN,
        "long": "abcdefghij".repeat(12), "many": Vec::from_iter(0..15),
    })
}

#[test]
fn generated_expressions_agree() {
    let seed = setting("HOLDFAST_TEST_SEED", 1);
    let mut generator = Generator::new(seed);
    let count = setting("HOLDFAST_TEST_EXPRESSIONS", 1000);
    let expressions: Vec<_> = (0..count).map(|_| generator.expression()).collect();
    let objects: Vec<_> = (0..4).map(|_| generator.object()).collect();
    let tally = Trial::start().compare(&expressions, &objects, 16);
    println!("seed {seed}: {tally:?}");
    assert!(
        tally.refused > 0 && tally.errors > 0 && tally.values > tally.errors,
        "{tally:?}"
    );
}

#[test]
fn edge_cases_agree() {
    let mut expressions = lines(include_str!("edges.txt"));
    // On both sides of the server's limit, less the two levels that the trial puts around them.
    for depth in [200, 260] {
        expressions.extend([
            format!("1{}", " + 1".repeat(depth)),
            format!("object{}", ".o".repeat(depth)),
            format!("{}1{}", "int(".repeat(depth), ")".repeat(depth)),
            format!("{}1", "false ? 0 : ".repeat(depth)),
            format!("true{}", " && object.b".repeat(depth)),
        ]);
    }
    let tally = Trial::start().compare(&expressions, &[sample()], 16);
    println!("{tally:?}");
    assert!(
        tally.refused > 50 && tally.errors > 50 && tally.values > 50,
        "{tally:?}"
    );
}

/// Each expression follows a call that uses up most of the limit, and each object leaves one unit
/// less. So the first object on which an expression fails shows what it costs.
#[test]
fn expressions_reach_the_cost_limit_at_the_same_unit() {
    const SPEND: &str =
        "string(object.a).contains(string(object.c)) || string(object.rest).startsWith('y')";
    let costly = |expression: &String| format!("({SPEND}) ? false : type({expression}) == int");
    let expressions: Vec<_> = lines(include_str!("costs.txt"))
        .iter()
        .map(costly)
        .collect();
    let leaving = |units: usize| {
        let mut object = sample();
        object["a"] = "x".repeat(9_990).into();
        object["c"] = "y".repeat(10_000).into();
        object["rest"] = "x".repeat(10 * (1000 - units)).into();
        object
    };
    let objects: Vec<_> = (20..100).map(leaving).collect();
    let tally = Trial::start().compare(&expressions, &objects, 9);
    println!("{tally:?}");
    assert_eq!(
        (tally.refused, tally.mixed),
        (0, expressions.len()),
        "each must cross the limit"
    );
}
