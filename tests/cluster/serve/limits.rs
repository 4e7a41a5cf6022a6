//! Past each stated limit there is a clear refusal, and the server goes on.

use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use super::connection::{Connection, trusting};
use super::harness::{Serve, Site, freezing, policy, update};
use crate::support::{eventually, wait_until};

const MIB: usize = 1 << 20;

/// Serves with a frozen `spec.a`, and is killed by the kernel if its data exceeds 256 MiB.
fn capped(site: &Site, flags: &[&str]) -> Serve {
    site.write("policies/a.json", &freezing("a"));
    let mut shell = Command::new("sh");
    shell
        .args([
            "-c",
            r#"ulimit -d 262144 && exec "$0" "$@""#,
            env!("CARGO_BIN_EXE_holdfast"),
        ])
        .env("TOKIO_WORKER_THREADS", "2");
    let serve = site.launch(
        shell,
        &[&["--offline", "--packs=none", "--policies=policies"], flags].concat(),
    );
    wait_until("serve is ready", || serve.readiness() == Some(200));
    serve
}

#[track_caller]
fn assert_judges(serve: &Serve) {
    assert_eq!(
        serve.validate(&update(json!({"a": 1}), json!({"a": 2})))["status"]["message"],
        "spec.a: a is immutable (was 1, now 2)"
    );
}

/// A review in which `spec.FIELD` is this JSON text.
fn holding(field: &str, text: &str) -> String {
    update(json!({}), json!({field: "HERE"}))
        .to_string()
        .replace(r#""HERE""#, text)
}

#[test]
fn a_body_is_bounded_in_size_nesting_and_memory() {
    let serve = capped(&Site::new(), &[]);
    let mut announced = serve.connect();
    announced.send_head("/validate", 8 * MIB + 1).unwrap();
    let answer = announced.receive().unwrap();
    assert_eq!(
        (answer.code, answer.text.as_str()),
        (413, "the body is over the limit of 8 MiB\n")
    );

    let mut chunked = serve.connect();
    chunked
        .send(b"POST /validate HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n900000\r\n")
        .unwrap();
    chunked.send(&vec![b' '; 8 * MIB + 1]).unwrap();
    assert_eq!(chunked.receive().unwrap().code, 413);

    let (deep, wide) = (
        "[".repeat(MIB) + &"]".repeat(MIB),
        format!("[{}0]", r#"{"":0},"#.repeat(MIB)),
    );
    for (text, cause) in [
        (&deep, "recursion limit exceeded"),
        (&wide, "more than 96 MiB of memory"),
    ] {
        let answer = serve
            .connect()
            .post("/validate", &holding("a", text))
            .unwrap();
        assert!(
            answer.code == 400 && answer.text.contains(cause),
            "{answer:?}"
        );
        // What no policy reads is skipped, whatever its shape.
        assert_eq!(
            serve
                .connect()
                .post("/validate", &holding("unread", text))
                .unwrap()
                .response()["allowed"],
            true
        );
    }
    assert_judges(&serve);
}

#[test]
fn large_bodies_share_one_budget_that_small_ones_do_not_need() {
    let serve = capped(&Site::new(), &["--read-timeout=600"]);
    let stall = |_| {
        let mut connection = serve.connect();
        connection.send_head("/validate", 8 * MIB).unwrap();
        // The server hangs up on those that are over the budget.
        let _ = connection.send(&vec![b' '; 7 * MIB]);
        connection
    };
    let stalled: Vec<_> = (0..48).map(stall).collect();
    assert!(
        serve
            .metrics()
            .contains(r#"holdfast_refusals_total{reason="busy"}"#)
    );
    assert_judges(&serve);
    drop(stalled);
    let large = holding("unread", &format!("{:?}", "x".repeat(7 * MIB)));
    wait_until("the budget is free again", || {
        serve
            .connect()
            .post("/validate", &large)
            .is_ok_and(|it| it.code == 200)
    });
}

#[test]
fn an_expression_that_runs_away_denies() {
    let site = Site::new();
    let rule = "self.all(x, self.all(y, self.all(z, x + y + z >= 0)))";
    site.write(
        "policies/b.json",
        &policy(
            "cubic",
            json!({"fields": [{"path": "spec.b", "rule": rule, "message": "no"}]}),
        ),
    );
    let serve = capped(&site, &[]);
    let response = serve.validate(&update(
        json!({}),
        json!({"b": (0..5000).collect::<Value>()}),
    ));
    let message = response["status"]["message"].as_str().unwrap();
    assert!(
        response["allowed"] == false && message.contains("cost limit exceeded"),
        "{message}"
    );
    assert_judges(&serve);
}

#[test]
fn idle_connections_hold_nobody_up_and_one_too_many_is_closed() {
    let site = Site::new();
    let serve = capped(&site, &["--max-connections=502", "--idle-timeout=600"]);
    let mut idle: Vec<_> = (0..500).map(|_| serve.connect()).collect();
    assert_judges(&serve);
    let open =
        || Connection::open(serve.port, trusting(&site.ca())).map_err(|error| error.to_string());
    idle.extend([(); 2].map(|()| eventually("there is room", open)));
    assert!(open().is_err());
    assert!(
        serve
            .metrics()
            .contains(r#"holdfast_refusals_total{reason="connections"}"#)
    );
    idle.truncate(100);
    eventually("there is room again", open);
}

#[test]
fn slow_and_idle_clients_are_let_go() {
    let serve = capped(&Site::new(), &["--read-timeout=2", "--idle-timeout=3"]);
    let mut silent = TcpStream::connect(("127.0.0.1", serve.port)).unwrap();
    let (mut idle, mut half_a_head, mut half_a_body) =
        (serve.connect(), serve.connect(), serve.connect());
    half_a_head.send(b"POST /validate HT").unwrap();
    half_a_body.send_head("/validate", 100).unwrap();

    let answer = half_a_body.receive().unwrap();
    assert_eq!(
        (answer.code, answer.text.as_str()),
        (408, "the body did not arrive in 2 s\n")
    );
    silent
        .set_read_timeout(Some(std::time::Duration::from_secs(60)))
        .unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    for connection in [&mut idle, &mut half_a_head] {
        assert_eq!(
            connection.receive().unwrap_err().kind(),
            ErrorKind::UnexpectedEof
        );
    }
}
