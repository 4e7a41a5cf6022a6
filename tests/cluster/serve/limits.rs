//! Past each stated limit there is a clear refusal, and the server goes on.

use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use super::harness::{Serve, Site, freezing, policy, update};
use crate::support::wait_until;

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
fn stalled_uploads_give_way_to_good_ones() {
    let serve = capped(&Site::new(), &["--read-timeout=600"]);
    let stall = |_| {
        let mut connection = serve.connect();
        connection.send_head("/validate", 8 * MIB).unwrap();
        // The server hangs up on those that it has no room for.
        let _ = connection.send(&vec![b' '; 7 * MIB]);
        connection
    };
    let mut stalled: Vec<_> = (0..36).map(stall).collect();
    assert_judges(&serve);
    let large = holding("unread", &format!("{:?}", "x".repeat(7 * MIB)));
    wait_until("a large review is judged", || {
        let answer = serve.connect().post("/validate", &large);
        answer.is_ok_and(|it| it.code == 200)
    });
    let first = stalled[0].receive().unwrap();
    assert!(
        first.code == 408 && first.text.contains("stalled"),
        "{first:?}"
    );
}

#[test]
fn large_reviews_take_turns_within_the_memory_limit() {
    let serve = capped(&Site::new(), &[]);
    // Each takes about 50 MiB once parsed, so all at once would be killed.
    let wide = holding("a", &format!("[{}0]", r#"{"":0},"#.repeat(70_000)));
    let answers = std::thread::scope(|scope| {
        let asks = [(); 6].map(|()| scope.spawn(|| serve.connect().post("/validate", &wide)));
        asks.map(|it| it.join().unwrap().unwrap())
    });
    let (judged, busy): (Vec<_>, Vec<_>) = answers.iter().partition(|it| it.code == 200);
    assert!(!judged.is_empty() && judged.iter().all(|it| it.text.contains("a is immutable")));
    assert!(busy.iter().all(|it| it.code == 503), "{busy:?}");
    assert_judges(&serve);
}

#[test]
fn a_log_that_nobody_reads_holds_up_no_review() {
    let site = Site::new();
    site.write("policy.json", &freezing("a"));
    // The first line, which the harness waits for, is passed on. Then the pipe fills.
    let script =
        r#"exec "$0" "$@" 2> >(grep -m1 listening; while kill -0 $$ 2>&-; do sleep 1; done)"#;
    let mut shell = Command::new("bash");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_holdfast")]);
    let serve = site.launch(
        shell,
        &["--offline", "--packs=none", "--policies=policy.json"],
    );
    wait_until("serve is ready", || serve.readiness() == Some(200));
    let mut review = update(json!({"a": 1}), json!({"a": 2}));
    review["request"]["userInfo"]["username"] = "u".repeat(20_000).into();
    let mut connection = serve.connect();
    for _ in 0..200 {
        let answer = connection.post("/validate", &review.to_string()).unwrap();
        assert!(answer.text.contains("a is immutable"), "{answer:?}");
    }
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
fn a_new_connection_takes_the_place_of_the_most_idle() {
    let serve = capped(
        &Site::new(),
        &["--max-connections=50", "--idle-timeout=600"],
    );
    let mut silent: Vec<_> = (0..49).map(|_| serve.connect()).collect();
    let (mut busy, review) = (serve.connect(), holding("a", "1"));
    for _ in 0..60 {
        assert_eq!(busy.post("/validate", &review).unwrap().code, 200);
        silent.push(serve.connect());
    }
    assert_judges(&serve);
    assert_eq!(
        silent[0].receive().unwrap_err().kind(),
        ErrorKind::UnexpectedEof
    );
    assert!(
        serve
            .metrics()
            .contains(r#"holdfast_refusals_total{reason="connections"}"#)
    );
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
