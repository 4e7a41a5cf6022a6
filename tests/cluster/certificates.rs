//! Changing the CA under two replicas and a stream of writes.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use time::OffsetDateTime;

use crate::fixtures::*;
use crate::support::{Cluster, Pod, decoded, eventually, route_service, wait_until};

const SECRET: &str = "/api/v1/namespaces/holdfast-system/secrets/holdfast-tls";

#[test]
fn no_write_fails_while_the_ca_changes() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    cluster.write("policies.json", &list_of(&[freezing("a")]));
    let rules = [
        "--enforce",
        "webhook",
        "--packs",
        "none",
        "--policies",
        "policies.json",
    ];
    holdfast(
        &cluster,
        &[&["install", "--image", "holdfast", "--no-wait"][..], &rules].concat(),
    );
    let manager = Pod::of_deployment(&cluster, HOME, "holdfast-manager");
    let replicas = [(); 2].map(|()| Pod::of_deployment(&cluster, HOME, "holdfast-serve"));
    route_service(&cluster, HOME, &replicas.each_ref());
    subject.await_refusal(&cluster, "a", "a is immutable");
    assert!(!replicas[0].volume("tls").join("ca.key").exists());

    subject.keep_writing(&cluster, &["a"], || {
        an_old_ca_is_renewed(&cluster, &replicas);
        a_deleted_secret_is_made_anew(&cluster, &replicas);
        a_strangers_ca_is_drift(&cluster);
    });
    assert!(
        !manager.process.log().contains("ERROR"),
        "{}",
        manager.process.log()
    );
    a_secret_that_cannot_be_written_costs_one_ca(&cluster, &manager);
}

fn a_secret_that_cannot_be_written_costs_one_ca(cluster: &Cluster, manager: &Pod) {
    cluster
        .patch(
            SECRET,
            &json!({"immutable": true, "data": {"ca.key": null}}),
        )
        .assert_ok();
    wait_until("the write has failed three times", || {
        manager.process.log().matches("UpdateFailed").count() >= 3
    });
    assert_eq!(count(&bundle(cluster)), 2);
}

fn an_old_ca_is_renewed(cluster: &Cluster, [quick, slow]: &[Pod; 2]) {
    let before = data(cluster);
    let skip = cluster.writes().len();
    let aged = near_its_end(&decoded(&before["ca.crt"]), &decoded(&before["ca.key"]));
    cluster
        .patch(
            SECRET,
            &json!({"data": {"ca.crt": BASE64_STANDARD.encode(&aged)}}),
        )
        .assert_ok();
    wait_until(
        "a new certificate is issued, and the audit log has that",
        || {
            data(cluster)["tls.crt"] != before["tls.crt"]
                && writes_since(cluster, skip).contains(&"update secrets/holdfast-tls".into())
        },
    );
    assert_ne!(data(cluster)["ca.key"], before["ca.key"]);
    let trust_first = [
        &format!("update {VALIDATING}/holdfast"),
        "update secrets/holdfast-tls",
    ];
    assert_in_order(&writes_since(cluster, skip), &trust_first);

    // Longer than the manager would wait if both had switched.
    quick.refresh(cluster);
    std::thread::sleep(Duration::from_secs(16));
    assert!(
        bundle(cluster).contains(&aged),
        "a replica still needs the old CA"
    );
    slow.refresh(cluster);
    await_single_ca(cluster);
}

fn a_deleted_secret_is_made_anew(cluster: &Cluster, replicas: &[Pod; 2]) {
    let old = bundle(cluster);
    cluster.delete(SECRET).assert_ok();
    eventually("the Secret is back", || cluster.get(SECRET).ok());
    assert!(bundle(cluster).contains(&old) && count(&bundle(cluster)) == 2);
    replicas.iter().for_each(|it| it.refresh(cluster));
    await_single_ca(cluster);
    assert_ne!(bundle(cluster), old);
}

fn a_strangers_ca_is_drift(cluster: &Cluster) {
    let ours = bundle(cluster);
    let both = ours.clone() + &std::fs::read_to_string(cluster.path("ca.crt")).unwrap();
    let patch = json!([{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": BASE64_STANDARD.encode(both)}]);
    cluster
        .patch(&admission(VALIDATING, "holdfast"), &patch)
        .assert_ok();
    wait_until("the stranger is gone", || bundle(cluster) == ours);
    assert_eq!(decoded(&data(cluster)["ca.crt"]), ours);
}

fn await_single_ca(cluster: &Cluster) {
    wait_until("the old CA is retired", || {
        let bundle = bundle(cluster);
        count(&bundle) == 1 && bundle == decoded(&data(cluster)["ca.crt"])
    });
}

/// The same authority, as it will be when it has a month left.
fn near_its_end(certificate: &str, key: &str) -> String {
    let (_, pem) = x509_parser::pem::parse_x509_pem(certificate.as_bytes()).unwrap();
    let parsed = pem.parse_x509().unwrap();
    let name = parsed
        .subject()
        .iter_common_name()
        .next()
        .unwrap()
        .as_str()
        .unwrap();
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.not_before = OffsetDateTime::now_utc() - time::Duration::days(3620);
    params.not_after = OffsetDateTime::now_utc() + time::Duration::days(30);
    params
        .self_signed(&KeyPair::from_pem(key).unwrap())
        .unwrap()
        .pem()
}

fn data(cluster: &Cluster) -> Value {
    cluster.get(SECRET).assert_ok()["data"].take()
}

fn bundle(cluster: &Cluster) -> String {
    decoded(
        &cluster.get(&admission(VALIDATING, "holdfast")).assert_ok()["webhooks"][0]["clientConfig"]
            ["caBundle"],
    )
}

fn count(bundle: &str) -> usize {
    bundle.matches("BEGIN CERTIFICATE").count()
}
