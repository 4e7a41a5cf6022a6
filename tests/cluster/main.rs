//! Tests against a real kube-apiserver. `make test` finds the programs that they need.

mod support;

mod agreement;
mod harness;
mod serve;
