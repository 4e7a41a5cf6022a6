//! Tests against a real kube-apiserver. `make test` finds the programs that they need.

mod fixtures;
mod support;

mod admission_policies;
mod agreement;
mod certificates;
mod check;
mod demo;
mod dev;
mod doors;
mod expressions;
mod install;
mod kubectl;
mod leader;
mod lint;
mod manager;
mod manifests;
mod modes;
mod neighbours;
mod outage;
mod policy_api;
mod schemas;
mod serve;
mod walkthroughs;
