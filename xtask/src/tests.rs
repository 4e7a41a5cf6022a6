//! The tables against what this machine has: a real API server of one version, and k8s-openapi's
//! source for all. The files that holdfast prints are compared where holdfast is built.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::kubernetes::MINORS;
use crate::kubernetes::read::{self, Tables};
use crate::server::{Server, record_defaults};
use crate::{cargo, output};

/// Written by hand in Go, so that their description is not their members'.
const UNIONS: &str = "JSONSchemaProps";

#[track_caller]
fn assert_same(subject: &str, ours: &BTreeSet<String>, theirs: &BTreeSet<String>) {
    assert!(ours.len() > 20, "{subject}: only {ours:?}");
    let [extra, missing] = [ours.difference(theirs), theirs.difference(ours)].map(Vec::from_iter);
    assert!(
        extra.is_empty() && missing.is_empty(),
        "{subject}\nonly in the tables: {extra:#?}\nnot in the tables: {missing:#?}"
    );
}

/// `io.k8s.api.core.v1.Pod` is `core/v1.Pod`.
fn short_name(name: &str) -> String {
    match Vec::from_iter(name.rsplit('.'))[..] {
        [name, version, group, ..] => format!("{group}/{version}.{name}"),
        _ => name.into(),
    }
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

fn members(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn target(schema: &Value) -> Option<String> {
    let reference = schema["$ref"]
        .as_str()
        .or(schema["allOf"][0]["$ref"].as_str());
    reference.map(short_name)
}

fn type_word(schema: &Value) -> String {
    if let Some(name) = target(schema) {
        return match name.rsplit('.').next().unwrap() {
            "Time" => "time".into(),
            "MicroTime" => "micro-time".into(),
            "Quantity" => "quantity".into(),
            "IntOrString" => "int-or-string".into(),
            "RawExtension" | "FieldsV1" => "any".into(),
            _ => name,
        };
    }
    match (schema["type"].as_str().unwrap(), schema["format"].as_str()) {
        ("array", _) => format!("[{}]", type_word(&schema["items"])),
        ("object", _) => format!("{{{}}}", type_word(&schema["additionalProperties"])),
        ("boolean", _) => "bool".into(),
        (_, Some("byte")) => "bytes".into(),
        (plain, format) => format.unwrap_or(plain).into(),
    }
}

/// A field in the table's words, as far as OpenAPI tells them.
fn described(schema: &Value, types: &BTreeMap<String, Value>) -> String {
    let extension = |name: &str| &schema[format!("x-kubernetes-{name}")];
    let strategy = extension("patch-strategy").as_str().unwrap_or_default();
    let map_type = extension("map-type").as_str();
    let map_type =
        map_type.or_else(|| types.get(&target(schema)?)?["x-kubernetes-map-type"].as_str());
    let patch_key = extension("patch-merge-key").as_str();
    let words = [
        Some(type_word(schema)),
        (extension("list-type") == "map")
            .then(|| format!("keys={}", texts(extension("list-map-keys")).join(","))),
        (extension("list-type") == "set").then(|| "set".into()),
        (map_type == Some("atomic")).then(|| "atomic".into()),
        strategy
            .contains("merge")
            .then(|| patch_key.map_or("patch-set".into(), |it| format!("patch-key={it}"))),
        (strategy == "replace").then(|| "patch-whole".into()),
        strategy.contains("retainKeys").then(|| "union".into()),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}

#[test]
fn the_tables_agree_with_a_real_server() {
    let server = Server::start().unwrap();
    let minor = server.minor().unwrap();
    let tables = Tables::of(minor).unwrap();
    let (mut served, mut types) = (BTreeSet::new(), BTreeMap::new());
    for (root, _) in members(&server.get("/openapi/v3").unwrap()["paths"]) {
        let api_version = root.split_once('/').map_or("", |it| it.1);
        if !root.starts_with("api") || !api_version.ends_with(|it: char| it.is_ascii_digit()) {
            continue;
        }
        let described = server.get(&format!("/openapi/v3/{root}")).unwrap();
        types.extend(
            members(&described["components"]["schemas"])
                .map(|(name, it)| (short_name(name), it.clone())),
        );
        for resource in server.get(&format!("/{root}")).unwrap()["resources"]
            .as_array()
            .unwrap()
        {
            let kind = resource["kind"].as_str().unwrap();
            let is_part = resource["name"].as_str().unwrap().contains('/');
            if texts(&resource["verbs"]).contains(&"create")
                && !is_part
                && !kind.ends_with("Review")
            {
                served.insert(format!("{kind} {api_version}"));
            }
        }
    }
    let kinds = tables
        .kinds
        .iter()
        .map(|it| format!("{} {}", it.name, it.api_version));
    assert_same("kinds", &kinds.collect(), &served);

    let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());
    for (name, schema) in types.iter().filter(|(name, _)| !name.ends_with(UNIONS)) {
        let Some(fields) = tables.types.get(name) else {
            continue;
        };
        let is_told = |word: &&String| {
            !["pointer", "since=", "last=", "default="]
                .iter()
                .any(|it| word.starts_with(it))
        };
        ours.extend(fields.iter().map(|(field, words)| {
            format!(
                "{name}.{field} {}",
                Vec::from_iter(words.iter().filter(is_told).cloned()).join(" ")
            )
        }));
        theirs.extend(
            members(&schema["properties"])
                .map(|(field, it)| format!("{name}.{field} {}", described(it, &types))),
        );
    }
    assert_same("fields", &ours, &theirs);

    gates_agree(&server, minor);
    let recorded = record_defaults(&server).unwrap().text;
    let rows = |text: &str| Vec::from_iter(text.lines().map(String::from));
    assert_eq!(
        rows(&recorded),
        rows(&read::text("defaults.txt").unwrap()),
        "run `cargo xtask generate`"
    );
}

fn gates_agree(server: &Server, minor: u16) {
    let column = MINORS.iter().position(|it| *it == minor).unwrap();
    let metrics = server.text("/metrics").unwrap();
    let state = |line: &str| {
        let (name, _) = line
            .strip_prefix("kubernetes_feature_enabled{name=\"")?
            .split_once('"')?;
        Some((name.to_owned(), line.ends_with('1')))
    };
    let known: BTreeMap<_, _> = metrics.lines().filter_map(state).collect();
    let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());
    for row in read::text("gates.rs").unwrap().lines() {
        if let [name, signs] = Vec::from_iter(row.split_whitespace())[..]
            && signs.starts_with('"')
            && let Some(is_on) = known.get(name)
        {
            ours.insert(format!("{name} {}", signs.as_bytes()[column + 1] == b'+'));
            theirs.insert(format!("{name} {is_on}"));
        }
    }
    assert_same("gates", &ours, &theirs);
}

fn k8s_openapi() -> PathBuf {
    let arguments = [
        "metadata",
        "--format-version=1",
        "--locked",
        "--filter-platform=host-tuple",
    ];
    let metadata: Value = serde_json::from_str(&output(cargo().args(arguments)).unwrap()).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|it| it["name"] == "k8s-openapi").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src")
}

/// The fields of each type in the files under `folder`, which are generated and all alike.
fn published(folder: &Path, types: &mut BTreeMap<String, BTreeSet<String>>) {
    for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        if path.is_dir() {
            published(&path, types);
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let first = source.lines().next().unwrap_or_default();
        if let Some(name) = first.strip_prefix("// Generated from definition ") {
            let arms = source
                .lines()
                .filter(|line| line.contains("\" => Field::Key_"));
            let fields = arms.filter_map(|line| Some(line.split('"').nth(1)?.to_owned()));
            types.insert(short_name(name), fields.collect());
        }
    }
}

#[test]
fn every_version_has_the_published_kinds_and_fields() {
    let source = k8s_openapi();
    for minor in MINORS {
        let (tables, mut types) = (Tables::of(minor).unwrap(), BTreeMap::new());
        published(&source.join(format!("v1_{minor}")), &mut types);
        let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = Vec::from_iter(tables.kinds.iter().map(|it| it.type_name.as_str()));
        let mut seen = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if let Some(fields) = tables.types.get(name).filter(|_| seen.insert(name)) {
                pending.extend(
                    fields
                        .values()
                        .map(|words| words[0].trim_matches(['[', ']', '{', '}'])),
                );
                ours.extend(fields.keys().map(|field| format!("{name}.{field}")));
                theirs.extend(
                    types
                        .get(name)
                        .into_iter()
                        .flatten()
                        .map(|field| format!("{name}.{field}")),
                );
            }
        }
        assert_same(&format!("1.{minor}"), &ours, &theirs);
    }
}
