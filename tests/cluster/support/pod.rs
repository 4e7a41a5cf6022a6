//! What a kubelet and kube-proxy would do for holdfast's pods, on a cluster that has neither.

use std::collections::BTreeMap;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Cluster, Process, eventually, free_port, wait_until};

/// A pod template's real command line, run with its volumes and under its service account.
/// Only the mount paths and the addresses to listen on are changed.
pub struct Pod {
    pub process: Process,
    /// Where it listens in place of its `https` port.
    pub port: u16,
    namespace: String,
    volumes: Vec<Value>,
    root: TempDir,
}

impl Pod {
    pub fn of_deployment(cluster: &Cluster, namespace: &str, name: &str) -> Self {
        let path = format!("/apis/apps/v1/namespaces/{namespace}/deployments/{name}");
        Self::of_workload(cluster, &cluster.get(&path).assert_ok())
    }

    /// Waits for its volumes, as a kubelet does.
    pub fn of_workload(cluster: &Cluster, workload: &Value) -> Self {
        let namespace = text(&workload["metadata"]["namespace"]);
        let spec = &workload["spec"]["template"]["spec"];
        let container = &spec["containers"][0];
        let root = tempfile::tempdir().unwrap();
        for volume in items(&spec["volumes"]) {
            eventually("the volume exists", || {
                mount(cluster, namespace, volume, root.path())
            });
        }
        let port = free_port();
        let args = items(&container["args"]).iter().map(|arg| {
            let arg = text(arg);
            let mounted = items(&container["volumeMounts"]).iter().find_map(|it| {
                let rest = arg.strip_prefix(text(&it["mountPath"]))?;
                Some(format!(
                    "{}{rest}",
                    root.path().join(text(&it["name"])).display()
                ))
            });
            let listening = items(&container["ports"]).iter().find_map(|it| {
                let port = if it["name"] == "https" { port } else { 0 };
                (arg == format!("[::]:{}", it["containerPort"]))
                    .then(|| format!("127.0.0.1:{port}"))
            });
            mounted.or(listening).unwrap_or(arg.into())
        });
        let kubeconfig = cluster.kubeconfig_of(namespace, text(&spec["serviceAccountName"]));
        let process = Process::spawn(
            cluster
                .holdfast(&[])
                .args(args)
                .env("KUBECONFIG", kubeconfig),
        );
        Self {
            process,
            port,
            namespace: namespace.into(),
            volumes: items(&spec["volumes"]).to_vec(),
            root,
        }
    }

    /// Brings its volumes up to date. One whose source is gone stays as it is.
    pub fn refresh(&self, cluster: &Cluster) {
        for volume in &self.volumes {
            mount(cluster, &self.namespace, volume, self.root.path()).ok();
        }
    }

    pub fn volume(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }
}

fn mount(cluster: &Cluster, namespace: &str, volume: &Value, root: &Path) -> Result<(), String> {
    let read = |kind, name| {
        cluster
            .get(&format!(
                "/api/v1/namespaces/{namespace}/{kind}/{}",
                text(name)
            ))
            .ok()
    };
    let files: BTreeMap<String, String> = if volume["secret"].is_object() {
        let secret = read("secrets", &volume["secret"]["secretName"])?;
        let file = |item: &Value| {
            (
                text(&item["path"]).into(),
                decoded(&secret["data"][text(&item["key"])]),
            )
        };
        items(&volume["secret"]["items"]).iter().map(file).collect()
    } else {
        serde_json::from_value(read("configmaps", &volume["configMap"]["name"])?["data"].take())
            .unwrap_or_default()
    };
    project(&root.join(text(&volume["name"])), &files);
    Ok(())
}

/// Lays files out as a kubelet does: behind a symlink that is swapped in one step.
pub fn project(folder: &Path, files: &BTreeMap<String, String>) {
    fs::create_dir_all(folder).unwrap();
    let version = tempfile::Builder::new()
        .prefix("..")
        .tempdir_in(folder)
        .unwrap()
        .keep();
    for (name, text) in files {
        fs::write(version.join(name), text).unwrap();
    }
    symlink(version.file_name().unwrap(), folder.join("..data_tmp")).unwrap();
    fs::rename(folder.join("..data_tmp"), folder.join("..data")).unwrap();
    for name in files.keys().filter(|name| !folder.join(name).exists()) {
        symlink(Path::new("..data").join(name), folder.join(name)).unwrap();
    }
    let links = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    links
        .filter(|link| !link.exists())
        .for_each(|link| fs::remove_file(link).unwrap());
}

/// Makes holdfast's Service lead to these replicas, a connection each in turn. The API server still
/// calls it by its name, and checks the certificate against that. Like a real one, it leads only to ready pods.
pub fn route_service(cluster: &Cluster, namespace: &str, replicas: &[&Pod]) {
    for replica in replicas {
        wait_until("the replica is ready", || {
            replica.process.log().contains(r#""ready""#)
        });
    }
    let listener = TcpListener::bind(("127.0.0.1", free_port())).unwrap();
    let spec = json!({"type": "ExternalName", "externalName": "127.0.0.1", "clusterIP": null, "clusterIPs": null,
                      "ports": [{"name": "https", "port": listener.local_addr().unwrap().port()}]});
    let ports: Vec<_> = replicas.iter().map(|it| it.port).collect();
    thread::spawn(move || {
        for (client, port) in listener.incoming().flatten().zip(ports.iter().cycle()) {
            if let Ok(server) = TcpStream::connect(("127.0.0.1", *port)) {
                pipe(&client, &server);
                pipe(&server, &client);
            }
        }
    });
    let service = format!("/api/v1/namespaces/{namespace}/services/holdfast");
    cluster.patch(&service, &json!({"spec": spec})).assert_ok();
}

fn pipe(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        to.set_nodelay(true).ok();
        io::copy(&mut from, &mut to).ok();
        to.shutdown(Shutdown::Both).ok();
    });
}

/// The text that the API gives as base64.
pub fn decoded(field: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text(field)).unwrap()).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
