//! The `flux` program decides what is right.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use holdfast_core::Identity;
use serde_json::Value;

use super::{Variable, substitute};
use crate::unknown::Unknowns;
use crate::{Options, Owner};

const VARIABLES: [(&str, &str); 3] = [("A", "one/Two.three-one"), ("B", "Ünï"), ("EMPTY", "")];

fn flux(folder: &Path, args: &[&str], input: &str) -> Option<String> {
    let mut command = Command::new("flux");
    command
        .args(args)
        .current_dir(folder)
        .env_clear()
        .envs(VARIABLES);
    command.envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = piped.spawn().expect("flux is needed");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    output
        .status
        .success()
        .then(|| String::from_utf8(output.stdout).unwrap())
}

fn ours(text: &str) -> Option<String> {
    let variable = |name: &str| {
        let found = VARIABLES.iter().find(|it| it.0 == name);
        found.map_or(Variable::Unset, |it| Variable::Is(it.1))
    };
    substitute(
        text,
        &variable,
        &mut Unknowns::default(),
        &mut Default::default(),
    )
    .ok()
}

#[test]
fn expressions_are_substituted_as_by_flux_envsubst() {
    let operations = r"} ^} ^^} ,} ,,} :4} :4:3} :99} :x} :=d} :-d} =d} :+d} :?d} :=} :=a${B}c} :=${NONE:-${B}}}
        #*e} ##*e} #o?e} ##*/} %e*} %%e*} %.*} #[a-z]} /one/1} //one/1} /one/} //\//-} /#one/1} /%one/1} /#one/} /one/${B}}";
    let uses = operations
        .split_whitespace()
        .flat_map(|it| ["A", "EMPTY", "NONE"].map(|name| format!("${{{name}{it}")));
    let others = r"${#A} ${#B} ${B,} ${B^^} $A $$A $${A} $$${A} $$$${A} \${A} a$ ${A}${B} {$}";
    let all: Vec<_> = uses
        .chain(others.split(' ').map(Into::into))
        .map(|it| format!("<{it}>\n"))
        .collect();
    let theirs = flux(
        Path::new("/"),
        &["envsubst", "--strict=false"],
        &all.concat(),
    )
    .unwrap();
    assert_eq!(theirs.lines().count(), all.len());
    for (text, theirs) in all.iter().zip(theirs.split_inclusive('\n')) {
        assert_eq!(ours(text).as_deref(), Some(theirs), "{text}");
    }
    for text in [
        "${}", "${A", "${A.b}", "${A-d}", "${A[0]}", "${ A }", "${A/one}",
    ] {
        assert_eq!(
            [ours(text), flux(Path::new("/"), &["envsubst"], text)],
            [None, None],
            "{text}"
        );
    }
}

const SYNC: &str = r#"
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  targetNamespace: shop
  namePrefix: eu-
  components: [../extra, ../absent]
  ignoreMissingComponents: true
  commonMetadata: {labels: {team: a}, annotations: {note: b}}
  images: [{name: web, newName: example.com/web, newTag: "2"}]
  patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]
  postBuild: {substitute: {COUNT: "3", ZONE: north}}
"#;

const WEB: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {zone: "${ZONE}"}}
spec:
  replicas: "${COUNT}"
  template: {spec: {containers: [{name: web, image: "web:1", args: ["$${HOME}", "${NONE:=a b}"]}]}}
"#;

const SCRIPT: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: script, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
data: {run: "echo ${ZONE} ${a[0]}\n---\nexit\n"}
"#;

#[test]
fn a_kustomization_is_built_as_by_flux_build() {
    let folder = tempfile::tempdir().unwrap();
    let component = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {extra: c}}";
    for (name, text) in [
        ("sync.yaml", SYNC),
        ("apps/deep/web.yml", WEB),
        ("apps/notes.json", "{}"),
        (
            "apps/own/kustomization.yaml",
            "{resources: [script.yaml], configMapGenerator: [{name: made, files: [../../extra/file]}]}",
        ),
        ("apps/own/script.yaml", SCRIPT),
        ("apps/own/unused.yaml", "not: [a manifest]"),
        ("extra/kustomization.yaml", component),
        ("extra/file", "zone ${ZONE}\n"),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let args = [
        "build",
        "kustomization",
        "shop",
        "--path=apps",
        "--kustomization-file=sync.yaml",
        "--dry-run",
    ];
    let theirs = flux(folder.path(), &args, "").unwrap();
    let mut theirs: Vec<_> = holdfast_yaml::read("", theirs.as_bytes())
        .documents
        .into_iter()
        .map(|it| it.value)
        .collect();
    for labels in theirs
        .iter_mut()
        .filter_map(|it| it["metadata"]["labels"].as_object_mut())
    {
        labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/name"));
    }
    let options = Options {
        paths: vec![folder.path().into()],
        ..Options::default()
    };
    let roots = crate::read(&options).unwrap().current.roots;
    assert_eq!(
        Vec::from_iter(roots.iter().map(|it| it.owner)),
        [Owner::FluxKustomization]
    );
    let mut ours: Vec<Value> = roots[0]
        .objects
        .as_ref()
        .unwrap()
        .iter()
        .map(|it| it.value().clone())
        .collect();
    [&mut ours, &mut theirs]
        .into_iter()
        .for_each(|it| it.sort_by_key(Identity::of));
    assert_eq!(ours.len(), 3);
    assert_eq!(ours, theirs);
}
