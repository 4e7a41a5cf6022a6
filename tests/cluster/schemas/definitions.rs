//! CRDs themselves: generated rules get the server's estimate of their cost, and damaged schemas its verdict.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::generate::Generator;
use super::{check, crd, items, text, try_write};
use crate::expressions;
use crate::support::Cluster;

const COLLECTION: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const EXPRESSIONS: usize = 600;
const RULES_OF_EACH_CRD: usize = 100;
const DAMAGED_SCHEMAS: usize = 300;

/// What the grammar doesn't reach: nested loops, whose sizes the server mixes up, and typed fields.
const NESTED: [&str; 12] = [
    "self.o.all(x, x.ls.all(y, x.s == y))",
    "self.o.all(x, x.o.all(y, y.ls.all(z, y.s == z && x.s == z)))",
    "self.o.map(x, x.s).all(y, y.matches('^a+$'))",
    "self.o.filter(x, has(x.s)).exists_one(y, y.s == self.s)",
    "self.mo.all(k, k.contains(self.mo[k].s))",
    "self.mo.all(k, v, k == v.s)",
    "self.o[0].ls.all(i, v, v.startsWith(self.e))",
    "['a', 'bc'].all(x, x + x == self.s)",
    "self.namespace == self.s + self.__namespace__",
    "self.?o[0].?s.orValue('') == self.e",
    "self.t > timestamp('2020-01-01T00:00:00Z') && string(self.y) == self.ls.join(', ')",
    "self.r.metadata.name.contains(self.r.kind)",
];

#[test]
fn generated_crds_get_the_servers_answer() {
    let seed = std::env::var("HOLDFAST_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let cluster = Cluster::start();
    costs_agree(&cluster, seed);
    verdicts_agree(&cluster, seed);
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn list(most: u64, item: Value) -> Value {
    json!({"type": "array", "maxItems": most, "items": item})
}

/// The fields that the grammar's expressions read, and some more.
fn subject() -> Value {
    let string = |most: u64| json!({"type": "string", "maxLength": most});
    let (int, either) = (
        json!({"type": "integer"}),
        json!({"x-kubernetes-int-or-string": true, "maxLength": 9}),
    );
    let leaf = object(json!({"s": string(30), "ls": list(7, string(11))}));
    let mut branch = leaf.clone();
    branch["properties"]["o"] = list(3, leaf.clone());
    object(json!({
        "i": int, "j": int, "d": {"type": "number"}, "b": {"type": "boolean"}, "s": string(40), "u": string(17),
        "li": list(12, int.clone()), "ls": list(9, string(25)), "w": either, "x": either, "none": either,
        "m": {"type": "object", "maxProperties": 6, "additionalProperties": int},
        "mo": {"type": "object", "maxProperties": 4, "additionalProperties": leaf},
        "o": list(5, branch), "namespace": string(63), "e": {"type": "string", "enum": ["a", "the longest member"]},
        "t": {"type": "string", "format": "date-time"}, "y": {"type": "string", "format": "byte", "maxLength": 90},
        "r": {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true},
        "long": string(100_000), "ballast": list(333_334, int.clone()),
    }))
}

/// The ballast takes a rule just past the budget, where the server gives the factor to the unit.
/// The comparison costs more as the expression's result is taken to be longer.
fn weighed(expression: &str) -> Value {
    json!({"rule": format!("self.ballast.all(it, true) && dyn({expression}) == dyn(self.long)"), "message": "no"})
}

/// Only that a rule doesn't compile is compared, not why. Among equals, the server blames at random.
fn about_rules(causes: &Value) -> BTreeSet<String> {
    let line = |cause: &Value| {
        let (_, rule) = text(&cause["field"]).split_once("x-kubernetes-validations")?;
        let factor = text(&cause["message"]).split(" (try").next()?;
        match factor.starts_with("Forbidden") {
            true => (!factor.contains("contributed")).then(|| format!("{rule} {factor}")),
            false => Some(format!("{rule} refused")),
        }
    };
    items(causes).iter().filter_map(line).collect()
}

fn costs_agree(cluster: &Cluster, seed: u64) {
    let mut generator = expressions::Generator::new(seed);
    let generated = (0..EXPRESSIONS).map(|_| generator.expression().replace("object", "self"));
    let sources = Vec::from_iter(generated.chain(NESTED.map(String::from)));
    let (mut disagreements, mut figures) = (Vec::new(), BTreeSet::new());
    for chunk in sources.chunks(RULES_OF_EACH_CRD) {
        let mut item = subject();
        item["x-kubernetes-validations"] = chunk.iter().map(|it| weighed(it)).collect();
        let crd = crd("Weighed", &object(json!({"spec": list(10, item)})), false);
        let theirs =
            about_rules(&try_write(cluster, "POST", COLLECTION, &crd).body["details"]["causes"]);
        let ours = about_rules(&check(cluster, &[], &[], &[crd], &[])[0]["violations"]);
        figures.extend(
            theirs
                .iter()
                .filter_map(|it| Some(it.split_once("factor")?.1.to_owned())),
        );
        for (index, source) in chunk.iter().enumerate() {
            let prefix = format!("[{index}]");
            let [ours, theirs] = [&ours, &theirs]
                .map(|all| Vec::from_iter(all.iter().filter(|it| it.starts_with(&prefix))));
            if ours != theirs {
                disagreements.push(format!(
                    "{source}\n  holdfast {ours:?}\n  server   {theirs:?}"
                ));
            }
        }
    }
    println!(
        "seed {seed}: {} rules, {} different costs, {} disagreements",
        sources.len(),
        figures.len(),
        disagreements.len()
    );
    assert!(
        disagreements.is_empty(),
        "seed {seed}:\n{}",
        disagreements.join("\n")
    );
    assert!(figures.len() > 50, "only {figures:?}");
}

/// The JSON pointer of each schema in this one.
fn nodes(schema: &Value, pointer: String, found: &mut Vec<String>) {
    let properties = schema["properties"].as_object().into_iter().flatten();
    for (name, property) in properties {
        nodes(property, format!("{pointer}/properties/{name}"), found);
    }
    for key in ["items", "additionalProperties"]
        .into_iter()
        .filter(|key| schema[key].is_object())
    {
        nodes(&schema[key], format!("{pointer}/{key}"), found);
    }
    found.push(pointer);
}

fn verdicts_agree(cluster: &Cluster, seed: u64) {
    let mut generator = Generator {
        random: fastrand::Rng::with_seed(seed),
        malformed: false,
    };
    let damages: Value = serde_json::from_str(include_str!("damages.json")).unwrap();
    let (mut crds, mut changes) = (Vec::new(), Vec::new());
    for index in 0..DAMAGED_SCHEMAS {
        let (mut root, mut pointers) = (generator.small_root(), Vec::new());
        nodes(&root, String::new(), &mut pointers);
        let pointer = generator.random.choice(pointers).unwrap();
        let damage = generator.random.choice(items(&damages)).unwrap();
        let node = root.pointer_mut(&pointer).unwrap();
        json_patch::merge(node, damage);
        changes.push(format!("{damage} at {pointer:?} gives {node}"));
        crds.push(crd(&format!("Kind{index}"), &root, generator.chance(50)));
    }
    let (mut disagreements, mut taken) = (Vec::new(), 0);
    for ((crd, change), ours) in crds
        .iter()
        .zip(changes)
        .zip(check(cluster, &[], &[], &crds, &[]))
    {
        let theirs = try_write(cluster, "POST", COLLECTION, crd);
        taken += usize::from(theirs.is_ok());
        if ours["allowed"] != theirs.is_ok() {
            disagreements.push(format!(
                "{change}\n  holdfast {}\n  server   {}",
                ours["violations"], theirs.body["message"]
            ));
        }
    }
    println!(
        "seed {seed}: {} schemas, {taken} taken, {} disagreements",
        crds.len(),
        disagreements.len()
    );
    assert!(
        disagreements.is_empty(),
        "seed {seed}:\n{}",
        disagreements.join("\n")
    );
    assert!(
        (crds.len() / 5..crds.len() * 4 / 5).contains(&taken),
        "{taken} were taken"
    );
}
