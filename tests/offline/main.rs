//! Tests of the binary that need no API server. Some run real git, helm and kustomize.

mod support;

mod cases;
mod check;
mod docs;
mod field_policy;
mod git_base;
mod inputs;
mod output;
mod pairing;
mod rendered;
mod secrets;
