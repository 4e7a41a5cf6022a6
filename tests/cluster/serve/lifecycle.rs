//! Stopping, replacing and reloading without a lost request or a wrong verdict.

use std::fs;
use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicUsize, Ordering::Relaxed};
use std::thread;

use serde_json::json;

use super::connection::{self, Connection, trusting};
use super::harness::{Site, THING_DRY_RUN, freezing, update};
use crate::support::{Cluster, eventually, wait_until};

const FLAGS: [&str; 4] = [
    "--offline",
    "--packs=none",
    "--policies=policies",
    "--shutdown-delay=6",
];

/// Stands in for a Service: each new connection goes to the port that `endpoint` holds then.
fn service(endpoint: Arc<AtomicU16>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let pipe = |mut from: TcpStream, mut to: TcpStream| {
        thread::spawn(move || {
            to.set_nodelay(true).ok();
            io::copy(&mut from, &mut to).ok();
            to.shutdown(Shutdown::Write).ok();
        });
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            if let Ok(replica) = TcpStream::connect(("127.0.0.1", endpoint.load(Relaxed))) {
                pipe(client.try_clone().unwrap(), replica.try_clone().unwrap());
                pipe(replica, client);
            }
        }
    });
    port
}

/// Repeats each piece of load on a thread of its own while `scenario` runs. That can wait for more of each.
fn under_load(loads: Vec<Box<dyn FnMut() + Send + '_>>, scenario: impl FnOnce(&dyn Fn())) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let stopped = &AtomicBool::new(false);
    let counts: Vec<_> = loads.iter().map(|_| AtomicUsize::new(0)).collect();
    thread::scope(|scope| {
        let _stop = Stop(stopped);
        for (mut load, count) in loads.into_iter().zip(&counts) {
            scope.spawn(move || {
                let _stop = Stop(stopped);
                while !stopped.load(Relaxed) {
                    load();
                    count.fetch_add(1, Relaxed);
                }
            });
        }
        scenario(&|| {
            for count in &counts {
                let before = count.load(Relaxed);
                wait_until("more requests are answered", || {
                    count.load(Relaxed) > before + 5 || stopped.load(Relaxed)
                });
            }
        });
    });
}

#[test]
fn replacing_replicas_under_load_fails_no_request() {
    let (site, cluster) = (Site::new(), Cluster::start());
    site.write("policies/a.json", &freezing("a"));
    let mut replica = site.serve(&FLAGS);
    let endpoint = Arc::new(AtomicU16::new(replica.port));
    let port = service(endpoint.clone());
    site.register(&cluster, port, "a is immutable");

    // The API server speaks HTTP/2 to loopback and HTTP/1.1 to a Service, so the test's own client covers that.
    let (client, ca) = ((*cluster).clone(), site.ca());
    let through_api_server = || {
        drop(
            client
                .patch(THING_DRY_RUN, &json!({"spec": {"b": 1}}))
                .assert_ok(),
        )
    };
    let mut open = None;
    let direct = || {
        let connection = open.get_or_insert_with(|| Connection::open(port, trusting(&ca)).unwrap());
        let answer = connection
            .post(
                "/validate",
                &update(json!({"a": 1}), json!({"a": 2})).to_string(),
            )
            .unwrap();
        assert_eq!(answer.response()["allowed"], false);
        open.take_if(|_| answer.closes);
    };
    under_load(
        vec![
            Box::new(through_api_server),
            Box::new(through_api_server),
            Box::new(direct),
        ],
        |more_requests| {
            for _ in 0..3 {
                let next = site.serve(&FLAGS);
                more_requests();
                replica.process.signal("TERM");
                wait_until("the replica is unready", || {
                    replica.readiness() == Some(503)
                });
                assert_eq!(connection::get(replica.ops, "/healthz").unwrap().code, 200);
                assert_eq!(
                    replica.validate(&update(json!({}), json!({})))["allowed"],
                    true
                );
                endpoint.store(next.port, Relaxed);
                replica.process.wait().assert_ok();
                replica = next;
            }
            more_requests();
        },
    );
}

#[test]
fn a_request_in_flight_is_finished_after_the_port_has_closed() {
    let mut serve = Site::new().serve(&["--offline", "--shutdown-delay=0", "--read-timeout=100"]);
    let (mut connection, body) = (serve.connect(), update(json!({}), json!({})).to_string());
    connection.post("/validate", &body).unwrap();
    connection.send_head("/validate", body.len()).unwrap();
    serve.validate(&update(json!({}), json!({})));
    serve.process.signal("TERM");
    wait_until("the port is closed", || {
        TcpStream::connect(("127.0.0.1", serve.port)).is_err()
    });
    connection.send(body.as_bytes()).unwrap();
    assert_eq!(connection.receive().unwrap().response()["allowed"], true);
    serve.process.wait().assert_ok();
}

#[test]
fn each_request_sees_one_whole_set_while_a_config_map_is_swapped() {
    let site = Site::new();
    let mount = site.folder.path().join("policies");
    let swap = |version: &str, first: &str, second: &str| {
        site.write(&format!("policies/..{version}/1.json"), first);
        site.write(&format!("policies/..{version}/2.json"), second);
        symlink(format!("..{version}"), mount.join("..next")).unwrap();
        fs::rename(mount.join("..next"), mount.join("..data")).unwrap();
    };
    swap("v1", &freezing("a"), &freezing("b"));
    for name in ["1.json", "2.json"] {
        symlink(format!("..data/{name}"), mount.join(name)).unwrap();
    }
    let mut serve = site.serve(&FLAGS);
    let body = update(json!({}), json!({"a": 1, "b": 1, "c": 1, "d": 1})).to_string();
    let frozen = |connection: &mut Connection| {
        let response = connection.post("/validate", &body).unwrap().response();
        let causes = response["status"]["details"]["causes"].as_array().unwrap();
        causes
            .iter()
            .map(|cause| &cause["field"].as_str().unwrap()[5..])
            .collect::<String>()
    };
    let (mut loaded, mut watching) = (serve.connect(), serve.connect());
    let load = || {
        let fields = frozen(&mut loaded);
        assert!(fields == "ab" || fields == "cd", "a mixed set: {fields}");
    };
    under_load(vec![Box::new(load)], |more_requests| {
        for (version, [first, second]) in
            [("v2", ["c", "d"]), ("v3", ["a", "b"]), ("v4", ["c", "d"])]
        {
            swap(version, &freezing(first), &freezing(second));
            wait_until("the new set is in force", || {
                frozen(&mut watching) == [first, second].concat()
            });
            more_requests();
        }
    });

    swap(
        "v5",
        &freezing("a"),
        &freezing("b").replace("Never", "Nevr"),
    );
    serve
        .process
        .wait_for("2.json:1: spec.fields[0].change: unknown variant `Nevr`");
    wait_until("the fault is a metric", || {
        serve.metrics().contains("holdfast_policies_broken 1")
    });
    assert_eq!(frozen(&mut watching), "cd");
}

#[test]
fn a_new_certificate_is_served_without_a_restart_and_half_a_pair_is_not() {
    let (site, renewed) = (Site::new(), Site::new());
    let mut serve = site.serve(&["--offline"]);
    let copy = |name: &str| {
        fs::copy(
            renewed.folder.path().join(name),
            site.folder.path().join(name),
        )
        .unwrap()
    };
    copy("tls.crt");
    serve.process.wait_for("cannot reload the certificate");
    serve.connect();
    copy("tls.key");
    eventually("the new certificate is served", || {
        Connection::open(serve.port, trusting(&renewed.ca())).map_err(|it| it.to_string())
    });
}

#[test]
fn client_ca_admits_the_api_server_by_name_and_nobody_else() {
    let site = Site::new();
    site.write("policies/a.json", &freezing("a"));
    let [certificate, key] = site.issue("client", "kube-apiserver");
    let users =
        json!([{"name": "*", "user": {"client-certificate": certificate, "client-key": key}}]);
    let kubeconfig = site.write(
        "webhooks.json",
        &json!({"apiVersion": "v1", "kind": "Config", "users": users}).to_string(),
    );
    let plugin = json!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "WebhookAdmissionConfiguration", "kubeConfigFile": kubeconfig});
    let admission = json!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration",
        "plugins": [{"name": "ValidatingAdmissionWebhook", "configuration": plugin}]});
    let admission = site.write("admission.json", &admission.to_string());
    let cluster = Cluster::start_with(&[&format!(
        "--admission-control-config-file={}",
        admission.display()
    )]);

    let serve_for = |flags: &[&str]| site.serve(&[&FLAGS[..], flags].concat());
    let serve = serve_for(&["--client-ca=ca.crt", "--client-name=kube-apiserver"]);
    let endpoint = Arc::new(AtomicU16::new(serve.port));
    site.register(&cluster, service(endpoint.clone()), "a is immutable");
    let anonymous = Connection::open(serve.port, trusting(&site.ca()))
        .and_then(|mut it| it.post("/validate", "{}"));
    assert!(anonymous.is_err(), "{anonymous:?}");
    drop(serve);

    site.write("other-ca.crt", &Site::new().ca());
    for (flags, reason) in [
        (
            &["--client-ca=ca.crt", "--client-name=another"][..],
            "client_name",
        ),
        (&["--client-ca=other-ca.crt"], "handshake"),
    ] {
        let serve = serve_for(flags);
        endpoint.store(serve.port, Relaxed);
        wait_until("the API server is turned away", || {
            cluster
                .patch(THING_DRY_RUN, &json!({"spec": {"b": 1}}))
                .assert_refused("failed calling webhook");
            serve
                .metrics()
                .contains(&format!(r#"holdfast_refusals_total{{reason="{reason}"}}"#))
        });
    }
}
