//! The Action and the pre-commit hook, against a release that is served on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Finished, Sandbox, repository, run};

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
";

const DOWNLOADS: &str = concat!(
    "www/acme/holdfast/releases/download/v",
    env!("CARGO_PKG_VERSION")
);

struct Release {
    sandbox: Sandbox,
    server: String,
}

impl Release {
    /// Packs a script that runs this build, which is much quicker to compress than the build.
    fn publish() -> Self {
        let sandbox = Sandbox::new();
        let binary = env!("CARGO_BIN_EXE_holdfast");
        sandbox.write("binary", format!("#!/bin/sh\nexec '{binary}' \"$@\"\n"));
        fs::set_permissions(sandbox.path("binary"), fs::Permissions::from_mode(0o755)).unwrap();
        let mut dist = sandbox.tool("bash");
        dist.arg(repository("scripts/dist")).arg(DOWNLOADS);
        dist.env("HOLDFAST", "./binary")
            .env("IMAGE", "example.com/holdfast:7");
        run(&mut dist, "").exits(0);
        let server = serve(sandbox.path("www"));
        Self { sandbox, server }
    }

    fn shell(&self, script: &str, variables: &[(&str, &str)]) -> Finished {
        let path = format!(
            "{}:{}",
            self.sandbox.path("temp/holdfast/bin").display(),
            std::env::var("PATH").unwrap()
        );
        let mut bash = self.sandbox.tool("bash");
        bash.args(["-eo", "pipefail", "-c", script])
            .env("PATH", path);
        for role in ["AUTHOR", "COMMITTER"] {
            bash.env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        for (name, file) in [
            ("RUNNER_TEMP", "temp"),
            ("GITHUB_PATH", "path"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ] {
            bash.env(name, self.sandbox.path(file));
        }
        bash.env("GITHUB_ACTION_PATH", repository(""))
            .env("GITHUB_SERVER_URL", &self.server);
        run(
            bash.env("DOWNLOADS", DOWNLOADS)
                .envs(variables.iter().copied()),
            "",
        )
    }

    fn download(&self, from: &str) -> Finished {
        self.shell(&step("release"), &[("REPOSITORY", from)])
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.sandbox.path(name)).unwrap_or_default()
    }

    fn has_binary(&self) -> bool {
        self.sandbox.path("temp/holdfast/bin/holdfast").exists()
    }
}

fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) =
                match fs::read(folder.join(&head[0].split(' ').nth(1).unwrap()[1..])) {
                    Ok(body) => (200, body),
                    Err(_) => (404, Vec::new()),
                };
            write!(
                client,
                "HTTP/1.0 {status} \r\nContent-Length: {}\r\n\r\n",
                body.len()
            )
            .unwrap();
            client.write_all(&body).unwrap();
        }
    });
    format!("http://{address}")
}

fn yaml(file: &str) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(repository(file)).unwrap()).unwrap()
}

fn step(id: &str) -> String {
    let action = yaml("action.yml");
    let mut steps = action["runs"]["steps"].as_array().unwrap().iter();
    steps.find(|it| it["id"] == id).unwrap()["run"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn a_release_has_the_binary_its_manual_its_completions_and_the_chart() {
    let release = Release::publish();
    release
        .shell(
            "tar -tzf $DOWNLOADS/*.tar.gz; tar -xzOf $DOWNLOADS/*.tgz holdfast/values.yaml",
            &[],
        )
        .exits(0)
        .says("/man/holdfast-check.1")
        .says("/completions/_holdfast")
        .says("\nimage: example.com/holdfast:7\n");
}

#[test]
fn the_action_builds_only_source_that_has_no_release() {
    let release = Release::publish();
    release.download("acme/fork").exits(0);
    let digest = release.read(&format!("{DOWNLOADS}/source-digest"));
    assert_eq!(release.read("output"), format!("unreleased={digest}"));
    assert!(!release.has_binary());

    release.sandbox.write("output", "");
    release.download("acme/holdfast").exits(0);
    assert_eq!(release.read("output"), "");
    release
        .shell("holdfast --version; rm -r temp", &[])
        .exits(0)
        .says(env!("CARGO_PKG_VERSION"));

    release
        .sandbox
        .write(&format!("{DOWNLOADS}/source-digest"), "other source\n");
    release.download("acme/holdfast").exits(0);
    assert_eq!(release.read("output"), format!("unreleased={digest}"));
    assert!(!release.has_binary());
}

#[test]
fn the_action_refuses_an_archive_with_the_wrong_checksum() {
    let release = Release::publish();
    release.shell("echo >>$DOWNLOADS/*.tar.gz", &[]).exits(0);
    release
        .download("acme/holdfast")
        .exits(1)
        .says("does not have its published checksum");
    assert!(!release.has_binary());
}

#[test]
fn the_action_judges_only_what_the_pull_request_changes_in_a_shallow_checkout() {
    let release = Release::publish();
    release.download("acme/holdfast").exits(0);
    release.sandbox.write("origin/my app/web.yaml", DEPLOYMENT);
    release.sandbox.write(
        "origin/my app/other.yaml",
        DEPLOYMENT.replace("web", "other"),
    );
    // After the branches start, main itself changes a selector, which is no fault of theirs.
    let history = r#"cd origin; git init -qb main; git add .; git commit -qm start
        edit() { sed -i.bak "$2" "my app/$1"; rm "my app/$1.bak"; git commit -qam edit; }
        git checkout -qb good; edit web.yaml 's/image: web/image: web:2/'
        git checkout -qb bad main; edit web.yaml 's/app: web/app: shop/'
        git checkout -q main; edit other.yaml 's/app: other/app: another/'
        for branch in good bad; do
          git checkout -qb "merged-$branch" main; git merge -q --no-edit "$branch"
          git clone -q --depth=1 --branch "merged-$branch" "file://$PWD" "../$branch"
        done"#;
    release.shell(history, &[]).exits(0);
    let check = |branch: &str| {
        let inputs = [
            ("PATHS", "my app\n"),
            ("BASE", ""),
            ("GITHUB_BASE_REF", "main"),
            ("POLICIES", "../policy.yaml"),
            ("FETCH", "true"),
            ("ARGS", "--prune --packs kubernetes"),
        ];
        release.shell(&format!("cd {branch}; {}", step("check")), &inputs)
    };
    check("good").exits(0);
    assert!(!release.read("summary").contains("selector"));
    check("bad")
        .exits(1)
        .says("::error file=my app/web.yaml,line=5,");
    assert!(release.read("summary").contains("spec.selector"));
}

#[test]
fn the_hook_downloads_the_release_and_judges_a_commit_that_only_deletes() {
    let release = Release::publish();
    let sandbox = &release.sandbox;
    let hook = &yaml(".pre-commit-hooks.yaml")[0];
    assert_eq!(hook["always_run"], true);
    fs::create_dir(sandbox.path("clone")).unwrap();
    let clone = r#"cd "$GITHUB_ACTION_PATH"; cp -R Cargo.* crates src policies scripts ~/clone
        cd ~/clone; git init -q; git remote add origin "$GITHUB_SERVER_URL/acme/holdfast.git""#;
    release.shell(clone, &[]).exits(0);
    sandbox.write("work/web.yaml", DEPLOYMENT);
    sandbox.write(
        "work/orders.yaml",
        crate::support::database("orders", "postgres"),
    );
    let after = |change: &str| {
        let entry = hook["entry"].as_str().unwrap();
        release.shell(
            &format!("cd work; {change}; ../clone/{entry} --prune --policies ../policy.yaml"),
            &[],
        )
    };
    after("git init -q; git add .").exits(0);
    after("git commit -qm start; git rm -q orders.yaml")
        .exits(1)
        .says("deletion is guarded");
}
