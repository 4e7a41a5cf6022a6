//! Downloads, which happen only with `--fetch`, and always without credentials.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use holdfast_source::{Content, Tree};
use semver::{Version, VersionReq};
use tempfile::TempDir;

use super::program::{Program, limit_or};
use super::{Key, Memo, Tools, process, url};
use crate::failure::{Cause, Failure, Result};

const SECONDS: u32 = 120;

/// All that a download gets of the environment.
const NETWORK_SETTINGS: [&str; 10] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "CURL_CA_BUNDLE",
];

type Checkout = (Arc<Tree>, Arc<TempDir>);

pub struct Downloads {
    are_allowed: bool,
    files: Memo<String, Result<Arc<Content>>>,
    repositories: Memo<(String, Revision), Result<Checkout>>,
}

impl Downloads {
    pub fn new(are_allowed: bool) -> Self {
        Self {
            are_allowed,
            files: Memo::default(),
            repositories: Memo::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Revision {
    /// A branch, a tag or a commit. Empty for the default branch.
    Named(String),
    /// The highest tag in this range of versions.
    Range(String),
}

#[derive(Debug)]
pub struct RemoteChart {
    /// A Helm repository, or `oci://` and a registry.
    pub repository: String,
    /// Empty if `repository` ends in it.
    pub name: String,
    /// A version or a range. In a registry also any tag, or a digest.
    pub version: String,
    pub plain_http: bool,
}

impl RemoteChart {
    pub fn new(repository: &str, name: &str, version: &str) -> Self {
        Self {
            repository: repository.into(),
            name: name.into(),
            version: version.into(),
            plain_http: false,
        }
    }
}

impl Tools {
    pub fn may_fetch(&self) -> bool {
        self.downloads.are_allowed
    }

    /// Removes the checkouts. What was read of them stays in memory.
    pub fn drop_downloads(&self) {
        self.downloads.repositories.clear();
    }

    /// The address to ask, if that is allowed.
    fn permit(&self, address: &str, what: &str) -> Result<String> {
        let address = url::anonymous(address).ok_or_else(|| {
            Failure::broken(format!(
                "{address:?} is no address that can be downloaded from"
            ))
        })?;
        if !self.may_fetch() {
            let message = format!("it needs {what}{address}; pass --fetch to download that");
            return Err(Failure::new(Cause::NeedsFetch, message));
        }
        Ok(address)
    }

    pub fn fetch_file(&self, address: &str) -> Result<Arc<Content>> {
        let address = self.permit(address, "")?;
        self.downloads.files.get(address.clone(), || {
            let folder = process::private_folder()?;
            let args = [
                "--disable",
                "--silent",
                "--show-error",
                "--fail",
                "--globoff",
            ];
            let mut curl = online(Program::Curl, folder.path())?;
            curl.args(args)
                .args(["--location", "--proto", "=http,https"]);
            finish(Program::Curl, curl.arg("--url").arg(&address), &address).map(Content::new)
        })
    }

    /// The chart's archive.
    pub fn fetch_chart(&self, chart: &RemoteChart) -> Result<Arc<Content>> {
        let RemoteChart { name, version, .. } = chart;
        let named = format!("the chart {name} {version} from ");
        let named: String = named.split_whitespace().flat_map(|it| [it, " "]).collect();
        let repository = self.permit(&chart.repository, &named)?;
        let mut key = Key::default();
        [&repository, name, version]
            .iter()
            .for_each(|it| key.add(it));
        let key = key.finish();
        let pull = |plain_http| pull(&repository, chart, plain_http);
        // Like Docker, take a registry on this machine to need no TLS.
        let is_local = repository.starts_with("oci://") && url::is_loopback(&repository);
        let pull = || match pull(chart.plain_http) {
            Err(_) if is_local && !chart.plain_http => pull(true),
            pulled => pulled,
        };
        let is_fixed = exact(version).is_some() || version.starts_with("sha256:");
        self.downloads.files.get(key.clone(), || {
            let archive = if is_fixed {
                self.cached(&key, pull)
            } else {
                pull()
            };
            archive.map(Content::new)
        })
    }

    pub fn fetch_repository(&self, address: &str, revision: Revision) -> Result<Arc<Tree>> {
        let address = self.permit(address, "the repository ")?;
        let key = (address.clone(), revision.clone());
        let fetched = self.downloads.repositories.get(key, || {
            let folder = process::private_folder()?;
            let top = folder.path().join("checkout");
            let git = |args: &[&str]| {
                let mut git = online(Program::Git, folder.path())?;
                git.env("GIT_ALLOW_PROTOCOL", "https:http:git");
                git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0")]);
                finish(Program::Git, git.arg("-C").arg(&top).args(args), &address)
            };
            fs::create_dir(&top)?;
            git(&["init", "--quiet", "--template="])?;
            let name = match &revision {
                Revision::Named(name) if name.is_empty() => "HEAD".into(),
                Revision::Named(name) => name.clone(),
                Revision::Range(range) => {
                    let tags = git(&["ls-remote", "--tags", "--refs", "--", &address])?;
                    let none = || Failure::broken(format!("{address} has no tag in {range}"));
                    highest(&String::from_utf8_lossy(&tags), range).ok_or_else(none)?
                }
            };
            if name.starts_with(['-', '+', '^']) || name.contains([':', '*']) {
                return Err(Failure::broken(format!(
                    "{name:?} is no name of a revision"
                )));
            }
            let commit = match git(&["fetch", "--quiet", "--depth=1", "--", &address, &name]) {
                Ok(_) => "FETCH_HEAD",
                // A server resolves no short commit, and some give none that is no branch's tip.
                Err(_) if name.bytes().all(|it| it.is_ascii_hexdigit()) => {
                    git(&["fetch", "--quiet", "--", &address, "+refs/*:refs/all/*"])?;
                    &name
                }
                Err(failure) => return Err(failure),
            };
            git(&["checkout", "--quiet", "--detach", commit])?;
            Ok((Tree::of_download(&top, &address).into(), folder.into()))
        });
        fetched.map(|(tree, _)| tree)
    }
}

fn pull(repository: &str, chart: &RemoteChart, plain_http: bool) -> Result<Vec<u8>> {
    let RemoteChart { name, version, .. } = chart;
    let folder = process::private_folder()?;
    let pulled = folder.path().join("pulled");
    fs::create_dir(&pulled)?;
    let mut helm = online(Program::Helm, folder.path())?;
    helm.args(["pull", "--destination=pulled"]);
    helm.args(plain_http.then_some("--plain-http"));
    let is_range = version.contains(|c| " *^~<>=|".contains(c)) || version.ends_with(".x");
    let is_version = version.is_empty() || is_range || exact(version).is_some();
    if repository.starts_with("oci://") {
        let image = format!("{}/{name}", repository.trim_end_matches('/'));
        let image = image.trim_end_matches('/');
        match version.starts_with("sha256:") {
            _ if is_version => helm.arg(format!("--version={version}")).args(["--", image]),
            true => helm.arg("--").arg(format!("{image}@{version}")),
            false => helm.arg("--").arg(format!("{image}:{version}")),
        };
    } else {
        helm.args([
            format!("--repo={repository}"),
            format!("--version={version}"),
        ]);
        helm.args(["--", name]);
    }
    finish(Program::Helm, &mut helm, repository)?;
    let none = || Failure::broken(format!("{repository} gave no chart"));
    let archive = fs::read_dir(pulled)?.next().ok_or_else(none)?;
    Ok(fs::read(archive?.path())?)
}

fn online(program: Program, folder: &Path) -> Result<Command> {
    let mut command = process::command(program, folder)?;
    let setting = |name| Some((name, std::env::var_os(name)?));
    command.envs(NETWORK_SETTINGS.into_iter().filter_map(setting));
    Ok(command)
}

fn finish(program: Program, command: &mut Command, address: &str) -> Result<Vec<u8>> {
    process::run(program, command, limit_or(SECONDS)).map_err(|failure| {
        let cause = failure.problem.message;
        Failure::broken(format!("cannot download from {address}: {cause}"))
    })
}

pub fn exact(version: &str) -> Option<Version> {
    Version::parse(version.trim_start_matches('v')).ok()
}

/// Helm and Flux part the bounds of a range by spaces too, and alternatives by `||`.
pub fn is_in_range(version: &Version, range: &str) -> bool {
    range.split("||").any(|alternative| {
        let mut bounds = String::new();
        for word in alternative.split([' ', ',']).filter(|it| !it.is_empty()) {
            let is_new = !bounds.is_empty() && !bounds.ends_with(['<', '>', '=', '~', '^']);
            let (sign, number) = word.split_at(word.find(char::is_alphanumeric).unwrap_or(0));
            bounds += if is_new { "," } else { "" };
            // Without a sign, Cargo's crate would allow later versions too.
            let is_bare = sign.is_empty() && (is_new || bounds.is_empty());
            let is_exact = is_bare && number.starts_with(|c: char| c.is_ascii_digit() || c == 'v');
            bounds += if is_exact { "=" } else { sign };
            bounds += number.trim_start_matches('v');
        }
        bounds.is_empty() || VersionReq::parse(&bounds).is_ok_and(|it| it.matches(version))
    })
}

/// The full name of the highest tag in the range.
pub fn highest(listing: &str, range: &str) -> Option<String> {
    let names = listing.lines().filter_map(|it| it.split_once("refs/tags/"));
    let tags = names.filter_map(|(_, name)| Some((exact(name)?, name)));
    let (_, name) = tags
        .filter(|(version, _)| is_in_range(version, range))
        .max()?;
    Some(format!("refs/tags/{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_picks_the_highest_tag_in_it() {
        let tags = ["v1.2.0", "v1.10.1", "2.0.0", "v2.1.0-rc.1", "nightly"];
        let listing: String = tags
            .iter()
            .flat_map(|it| ["0\trefs/tags/", it, "\n"])
            .collect();
        for (range, tag) in [
            ("1.x", Some("v1.10.1")),
            (">= 1.0.0 <1.5.0", Some("v1.2.0")),
            (">=v1.0.0", Some("2.0.0")),
            ("1.2.0", Some("v1.2.0")),
            ("*", Some("2.0.0")),
            ("3.x || ~1.2", Some("v1.2.0")),
            ("3.x", None),
        ] {
            let expected = tag.map(|it| format!("refs/tags/{it}"));
            assert_eq!(highest(&listing, range), expected, "{range}");
        }
    }
}
