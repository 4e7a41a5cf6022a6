//! The parsers, on any bytes. None runs a program, and none may panic.

use std::path::Path;
use std::sync::Arc;

use holdfast_source::{Content, File, Tree};
use serde_json::json;

use super::flux::{self, Variable};
use super::helm::assume::{self, Assumption};
use super::helm::{Chart, Habits};
use super::kustomize::{self, Manner};
use super::locate::Trail;
use super::root::Object;
use super::tools::url::{self, RemoteBase};
use super::tools::{Tools, is_in_range};
use super::unknown::Unknowns;
use super::work::Context;
use super::{Config, argo};

pub fn config(bytes: &[u8]) {
    let _ = Config::parse("holdfast.yaml", bytes);
}

pub fn substitution(bytes: &[u8]) {
    let variable = |name: &str| match name.len() {
        1 => Variable::Is("né/1.2-x"),
        2 => Variable::Unknown,
        _ => Variable::Unset,
    };
    let _ = flux::substitute(
        &String::from_utf8_lossy(bytes),
        &variable,
        &mut Unknowns::default(),
        &mut Default::default(),
    );
}

/// Also reads the bytes as an address, a range of versions, and the file of a finding.
pub fn kustomization(bytes: &[u8]) {
    let file = Arc::new(File::in_memory("a/kustomization.yaml".into(), bytes.into()));
    let context = Context {
        pins: Default::default(),
        tree: Arc::new(Tree::of_files([(file.key.clone(), Arc::clone(&file))])),
        tools: Arc::new(Tools::new(&Tree::default(), false)),
        remotes: Vec::new(),
        kube_version: None,
        is_lenient: false,
    };
    kustomize::reach(&context, Path::new("a"), Manner::Lenient);
    let text = String::from_utf8_lossy(bytes);
    let _ = (
        RemoteBase::parse(&text),
        RemoteBase::is_certain(&text),
        url::identity(&text),
    );
    is_in_range(&semver::Version::new(1, 2, 3), &text);
    let object = Object::new(json!({"kind": "Job", "spec": {"a": "b"}}), Some(&file));
    let field = holdfast_core::FieldPath::of_fields(&["spec"]);
    Trail::new(&file, "", Vec::new()).locate(&object, Some(&field));
}

/// Also reads the bytes as a template.
pub fn chart_archive(bytes: &[u8]) {
    let content = Content::new(bytes);
    let (holds, word) = (true, "word");
    assume::rewrite(&content.text(), Assumption { holds, word });
    Habits::of(&Chart::of_archive(&content).unwrap_or_default(), &[content]);
}

/// Also reads the bytes as a jq expression.
pub fn application_set(bytes: &[u8]) {
    let (text, row) = (
        String::from_utf8_lossy(bytes),
        json!({"a": "{{a}}", "b.c": [1, {}]}),
    );
    argo::fill_plain(&text, &row);
    argo::jq::paths(&text, &row);
}
