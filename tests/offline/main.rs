//! Tests of the binary that need no API server. Some run real git, helm and kustomize.

mod support;

mod admission_policies;
mod cases;
mod changes;
mod check;
mod distribution;
mod docs;
mod explain;
mod field_policy;
mod git_base;
mod init;
mod inputs;
mod lint;
mod output;
mod pairing;
mod rendered;
mod roots;
mod secrets;
