//! The shipped rules and dashboard, on the series that the API server and holdfast really give.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Scene, with};
use crate::fixtures::*;
use crate::support::{path_of, repository, run, tool};

impl Scene {
    pub fn refusals_are_counted(&self) {
        let Self {
            cluster, subject, ..
        } = self;
        let policies = [
            freezing("refusing"),
            with(freezing("warning"), json!({"action": "Warn"})),
            reading_facts("webhook"),
        ];
        policies
            .iter()
            .for_each(|it| drop(cluster.create(it).assert_ok()));
        for (name, count) in [("refusing", 3), ("warning", 2), ("webhook", 4)] {
            await_reason(cluster, name, "InForce");
            (0..count)
                .for_each(|_| assert_eq!(subject.set(cluster, name).is_ok(), name == "warning"));
        }

        let mut pages = cluster
            .get("/metrics")
            .assert_ok()
            .as_str()
            .unwrap()
            .to_owned();
        let mut ops = TcpStream::connect(("127.0.0.1", self.ops_port)).unwrap();
        ops.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        ops.read_to_string(&mut pages).unwrap();
        let lines = pages.lines().filter(|it| {
            it.starts_with("holdfast_")
                || it.starts_with("apiserver_validating_admission_policy_check_total")
        });
        let series = lines
            .filter_map(|it| it.rsplit_once(' '))
            .map(|(series, value)| json!({"series": series, "values": value}));
        let counts = [("refusing", "deny", 3), ("warning", "warn", 2), ("webhook", "deny", 4)].map(|(policy, action, value)| {
            json!({"labels": format!(r#"holdfast:violations:increase5m{{policy="{policy}", action="{action}"}}"#), "value": value})
        });
        let query = json!({"expr": r#"holdfast:violations:increase5m{policy=~"refusing|warning|webhook"}"#, "eval_time": "1m", "exp_samples": counts});
        let test = json!({"rule_files": [repository("manifests/alerts/rules.yaml")], "tests": [{"input_series": Vec::from_iter(series), "promql_expr_test": [query]}]});
        let file = cluster.write("counts.json", &test.to_string());
        run(tool("promtool").args(["test", "rules"]).arg(file), "").assert_ok();
        policies
            .iter()
            .for_each(|it| drop(cluster.delete(&path_of(it)).assert_ok()));
    }
}

#[test]
fn the_dashboards_queries_parse() {
    let dashboard =
        std::fs::read_to_string(repository("manifests/dashboards/holdfast.json")).unwrap();
    let dashboard: Value = serde_json::from_str(
        &dashboard
            .replace("$__range", "1h")
            .replace("$__rate_interval", "5m"),
    )
    .unwrap();
    let targets = dashboard["panels"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["targets"].as_array().unwrap());
    let rules = targets
        .enumerate()
        .map(|(n, it)| json!({"record": format!("query{n}"), "expr": it["expr"]}));
    let groups = json!({"groups": [{"name": "dashboard", "rules": Vec::from_iter(rules)}]});
    let said = run(
        tool("promtool").args(["check", "rules", "/dev/stdin"]),
        &groups.to_string(),
    )
    .assert_ok();
    assert!(
        said.contains("SUCCESS") && !said.contains(" 0 rules"),
        "{said}"
    );
}
