//! What `serve` answers, logs and counts.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::{Value, json};

use super::connection::trusting;
use super::harness::{Site, freezing, policy, review, thing, update};
use crate::support::{repository, run, tool, wait_until};

const POLICIES: [&str; 3] = ["--offline", "--packs=none", "--policies=policies"];

#[test]
fn a_denial_lists_every_violation_as_a_cause() {
    let site = Site::new();
    site.write("policies/a.json", &(freezing("a") + &freezing("b")));
    let serve = site.serve(&POLICIES);
    let response = serve.validate(&update(
        json!({"a": "x", "b": {"c": [1, 2]}}),
        json!({"a": "y", "b": {"c": [1, 3]}}),
    ));
    let causes = json!([
        {"reason": "FieldValueInvalid", "field": "spec.a", "message": r#"a is immutable (was "x", now "y")"#},
        {"reason": "FieldValueInvalid", "field": "spec.b", "message": "b is immutable (.c[1] was 2, now 3)"}]);
    assert_eq!(
        response["status"]["details"],
        json!({"group": "example.com", "kind": "Thing", "name": "one", "causes": causes})
    );
    assert_eq!(
        (
            &response["uid"],
            &response["allowed"],
            &response["status"]["code"]
        ),
        (&json!("the-uid"), &json!(false), &json!(422))
    );
    assert_eq!(
        serve.validate(&update(json!({"a": 1}), json!({"a": 1, "z": 2}))),
        json!({"uid": "the-uid", "allowed": true})
    );
}

#[test]
fn mutate_answers_with_a_json_patch_over_http2() {
    let site = Site::new();
    site.write(
        "policies/a.json",
        &policy(
            "a",
            json!({"fields": [{"path": r#"spec.size["a/b"]"#, "default": "object.spec.n + 1"}]}),
        ),
    );
    let serve = site.serve(&POLICIES);
    let mut config = trusting(&site.ca());
    config.alpn_protocols = vec![b"h2".to_vec()];
    let body = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let socket = tokio::net::TcpStream::connect(("127.0.0.1", serve.port))
            .await
            .unwrap();
        let tls = tokio_rustls::TlsConnector::from(Arc::new(config))
            .connect("127.0.0.1".try_into().unwrap(), socket);
        let handshake = hyper::client::conn::http2::handshake(
            TokioExecutor::new(),
            TokioIo::new(tls.await.unwrap()),
        );
        let (mut sender, connection) = handshake.await.unwrap();
        tokio::spawn(connection);
        let body = Full::new(Bytes::from(
            review(None, thing(json!({"n": 1}))).to_string(),
        ));
        let request = http::Request::post("https://127.0.0.1/mutate?timeout=10s")
            .body(body)
            .unwrap();
        sender
            .send_request(request)
            .await
            .unwrap()
            .collect()
            .await
            .unwrap()
            .to_bytes()
    });
    let response = serde_json::from_slice::<Value>(&body).unwrap()["response"].take();
    let patch = BASE64_STANDARD
        .decode(response["patch"].as_str().unwrap())
        .unwrap();
    assert_eq!(response["patchType"], "JSONPatch");
    assert_eq!(
        serde_json::from_slice::<Value>(&patch).unwrap(),
        json!([{"op": "add", "path": "/spec/size", "value": {"a/b": 2}}])
    );
}

#[test]
fn a_body_that_is_no_review_gets_a_400_with_the_cause() {
    let serve = Site::new().serve(&["--offline"]);
    let without = |key: &str| {
        let mut review = update(json!({}), json!({}));
        review["request"].as_object_mut().unwrap().remove(key);
        review.to_string()
    };
    let whole = update(json!({}), json!({})).to_string();
    for (body, cause) in [
        (String::new(), "EOF while parsing"),
        ("[]".into(), "expected an AdmissionReview"),
        (
            thing(json!({})).to_string(),
            "apiVersion must be admission.k8s.io/v1",
        ),
        (whole.replace("UPDATE", "PATCH"), "unknown variant `PATCH`"),
        (whole + "{}", "trailing characters"),
        (without("uid"), "missing field `uid`"),
        (without("resource"), "missing field `resource`"),
        (without("oldObject"), "missing field `oldObject`"),
    ] {
        let answer = serve.connect().post("/validate", &body).unwrap();
        assert!(
            answer.code == 400 && answer.text.contains(cause),
            "{cause}: {answer:?}"
        );
    }
}

#[test]
fn beside_the_rendered_policies_only_their_warnings_are_left_out() {
    let site = Site::new();
    let fields = json!([{"path": "spec.a", "change": "Never"}, {"path": "spec.b", "change": "Never", "action": "Warn"},
        {"path": "spec.c", "change": "Never", "action": "Audit"}]);
    site.write(
        "policies/a.json",
        &policy(
            "things",
            json!({"exempt": {"users": ["ann"]}, "fields": fields}),
        ),
    );
    let serve = site.serve(&POLICIES);
    let write = update(json!({}), json!({"a": 1, "b": 2, "c": 3}));
    let exempt = r#"spec.a: a is immutable, but "ann" is exempt (was unset, now 1)"#;

    let alone = serve.validate(&write);
    assert_eq!(
        alone["warnings"],
        json!([exempt, "spec.b: b is immutable (was unset, now 2)"])
    );
    assert_eq!(
        alone["auditAnnotations"]["violations"],
        r#"["things: spec.c: c is immutable (was unset, now 3)"]"#
    );
    let beside = serve.post("/validate/beside-vaps", &write).response();
    assert_eq!(
        (&beside["warnings"], &beside["auditAnnotations"]),
        (&json!([exempt]), &json!({"exemptions": "things"}))
    );
}

#[test]
fn each_denial_and_exemption_is_one_log_line_and_no_secret_is_in_any_output() {
    let site = Site::new();
    let fields = json!([{"path": "spec", "change": "Never"}, {"path": "spec.key", "sensitive": true, "rule": "isCIDR(string(cidr(self)))"}]);
    site.write(
        "policies/a.json",
        &policy(
            "things",
            json!({"exempt": {"users": ["bob\nforged"]}, "fields": fields}),
        ),
    );
    let secrets = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "secrets"}, "spec": {
        "match": {"kind": "Secret", "resource": "secrets"}, "fields": [{"path": "data.key", "change": "Never"}, {"path": "metadata", "change": "Never"}]}});
    site.write("policies/b.json", &secrets.to_string());
    let serve = site.serve(&POLICIES);

    let secret = |value: &str, team: &str| {
        let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": value});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "labels": {"team": team}, "annotations": annotations}, "data": {"key": value}})
    };
    let denied = update(json!({"key": "hunter1"}), json!({"key": "hunter2"}));
    let mut exempted = denied.clone();
    exempted["request"]["userInfo"]["username"] = "bob\nforged".into();
    let answers = [
        denied,
        exempted,
        review(Some(secret("hunter1", "a")), secret("hunter2", "b")),
    ]
    .map(|it| serve.validate(&it));
    assert_eq!(
        answers.each_ref().map(|it| it["allowed"] == true),
        [false, true, false]
    );

    wait_until("all three are logged", || {
        serve.process.log().matches(r#""uid""#).count() == 3
    });
    let (log, metrics) = (serve.process.log(), serve.metrics());
    assert!(
        !format!("{answers:?}{log}{metrics}").contains("hunter"),
        "{answers:?}{log}"
    );
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let verdicts: Vec<_> = lines
        .filter(|it| it["uid"].is_string())
        .map(|it| json!([it["message"], it["user"], it["rules"]]))
        .collect();
    let rules = "things: spec, things: spec.key";
    let expected = json!([
        ["denied", "ann", rules],
        ["exempted", "bob\nforged", rules],
        ["denied", "ann", "secrets: data.key, secrets: metadata"]
    ]);
    assert_eq!(json!(verdicts), expected);
}

#[test]
fn a_flood_of_denials_loses_no_log_line() {
    let site = Site::new();
    site.write("policies/a.json", &freezing("a"));
    let serve = site.serve(&POLICIES);
    let (mut connection, body) = (
        serve.connect(),
        update(json!({}), json!({"a": 1})).to_string(),
    );
    (0..1000).for_each(|_| drop(connection.post("/validate", &body).unwrap()));
    wait_until("every denial is logged", || {
        serve.process.log().matches(r#""denied""#).count() == 1000
    });
}

#[test]
fn metrics_have_bounded_labels_and_feed_every_alert() {
    let site = Site::new();
    site.write("policies/a.json", &freezing("a"));
    let serve = site.serve(&POLICIES);
    serve.validate(&update(json!({"a": 1}), json!({"a": 2})));
    for kind in ["Odd", "Odder"] {
        serve.validate(&review(None, json!({"apiVersion": "x/v1", "kind": kind})));
    }
    serve.post("/validate", &json!("no review"));
    let metrics = serve.metrics();
    for line in [
        r#"holdfast_requests_total{route="validate",resource="things",verdict="denied"} 1"#,
        r#"holdfast_requests_total{route="validate",resource="other",verdict="allowed"} 2"#,
        r#"holdfast_request_duration_seconds_count{route="validate"} 3"#,
        r#"holdfast_violations_total{policy="a",action="deny"} 1"#,
        r#"holdfast_refusals_total{reason="malformed"} 1"#,
    ] {
        assert!(
            metrics.lines().any(|it| it == line),
            "{line} is not in\n{metrics}"
        );
    }
    let alerts = std::fs::read_to_string(repository("manifests/alerts/rules.yaml")).unwrap();
    for name in alerts
        .split(|c: char| !c.is_ascii_lowercase() && c != '_')
        .filter(|word| word.starts_with("holdfast_"))
        // Only the manager has samples of this one, and `policy_api::counting` runs the rules on them.
        .filter(|word| *word != "holdfast_admission_policy_info")
    {
        assert!(
            metrics.lines().any(|line| line.starts_with(name)),
            "an alert reads {name}, which is not exported"
        );
    }
}

#[test]
fn the_alert_rules_pass_promtool() {
    for arguments in [
        ["check", "rules", "rules.yaml"],
        ["test", "rules", "rules.test.yaml"],
    ] {
        run(
            tool("promtool")
                .current_dir(repository("manifests/alerts"))
                .args(arguments),
            "",
        )
        .assert_ok();
    }
}

#[test]
fn a_field_policy_that_does_not_compile_is_refused_with_its_field() {
    let site = Site::new();
    site.write("policies/a.json", &freezing("a"));
    let serve = site.serve(&POLICIES);
    let vet = |old: Option<&Value>, new: &Value| {
        let review = review(old.cloned(), new.clone());
        serve.post("/validate/field-policy", &review).response()
    };
    let parsed = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let broken = parsed(policy(
        "b",
        json!({"fields": [{"path": "spec.b", "rule": "self >"}]}),
    ));
    let cause = vet(None, &broken)["status"]["details"]["causes"][0].take();
    assert_eq!(cause["field"], "spec.fields[0].rule", "{cause}");
    assert!(cause["message"].to_string().contains("bad CEL"), "{cause}");
    // One that got in anyway can still lose its finalizers.
    assert_eq!(vet(Some(&broken), &broken)["allowed"], true);
    assert_eq!(
        vet(None, &parsed(freezing("b"))),
        json!({"uid": "the-uid", "allowed": true})
    );
    let clashing = vet(None, &parsed(freezing("a")));
    assert!(
        clashing["warnings"][0]
            .to_string()
            .contains("has this name"),
        "{clashing}"
    );
}
