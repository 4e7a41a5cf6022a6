//! The files that `init` writes.

use holdfast_core::KubeVersion;

pub const GITHUB: &str = ".github/workflows/holdfast.yml";
pub const GITLAB: &str = ".gitlab-ci.yml";
pub const GITLAB_PART: &str = ".gitlab/holdfast.yml";

/// The repository on GitHub whose release this build is.
pub const HOME: Option<&str> = option_env!("HOLDFAST_REPOSITORY");
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn home() -> &'static str {
    HOME.unwrap_or("OWNER/holdfast")
}

/// A branch's name may hold what a shell reads.
pub fn command(base: &str) -> String {
    let is_plain = base
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || "/._-".contains(it));
    let base = if is_plain {
        base.into()
    } else {
        format!("'{}'", base.replace('\'', r"'\''"))
    };
    format!("holdfast check --git-base {base} .")
}

pub fn config(version: Option<KubeVersion>) -> String {
    let version = match version {
        Some(version) => format!("kubeVersion: \"{version}\""),
        None => format!("# kubeVersion: \"{}\"", KubeVersion::NEWEST),
    };
    format!(
        "\
apiVersion: holdfast.dev/v1alpha1
kind: Config

# The version of Kubernetes that the clusters run. Without it, the verdict is the newest's.
{version}

# CRDs that the repository lacks. `holdfast crds >cluster-crds.yaml` saves a cluster's.
# crds: [cluster-crds.yaml]

# Policies that no sync applies from this repository.
# policies: [policies/]

# What not to check, in .gitignore syntax.
# exclude: [docs/]
"
    )
}

pub fn github(base: &str) -> String {
    let (home, command) = (home(), command(base));
    let command = holdfast_core::printable(&command);
    format!(
        "\
# On your own machine: {command}
name: holdfast
on: [pull_request, merge_group]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {{fetch-depth: 0}}
      - uses: {home}@v{VERSION}
"
    )
}

pub fn gitlab() -> String {
    let home = home();
    format!(
        r#"holdfast:
  image: alpine:3.22
  rules: [{{if: $CI_MERGE_REQUEST_IID}}]
  variables:
    GIT_DEPTH: "0"
    RELEASE: https://github.com/{home}/releases/download/v{VERSION}
  before_script:
    - apk add --no-cache curl git helm kustomize
    - name=holdfast-$(uname -m)-unknown-linux-gnu
    - (cd /tmp && curl -fsSL -O "$RELEASE/$name.tar.gz" -O "$RELEASE/$name.tar.gz.sha256" && sha256sum -c "$name.tar.gz.sha256" && tar -xzf "$name.tar.gz")
    - export PATH="/tmp/$name:$PATH"
  script:
    - holdfast check --git-base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --fetch --save junit=holdfast.xml .
  artifacts:
    when: always
    reports: {{junit: holdfast.xml}}
"#
    )
}
