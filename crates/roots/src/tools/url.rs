//! The many spellings of a Git repository's address.

/// The scheme, the host with its port, and the path. A user and a password are dropped.
fn parts(url: &str) -> Option<(&str, &str, &str)> {
    let url = url.trim().trim_start_matches("git::");
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let (authority, path) = match rest.find(|c| c == '/' || (c == ':' && scheme.is_empty())) {
        Some(end) => (&rest[..end], &rest[end + 1..]),
        None => (rest, ""),
    };
    let host = authority.rsplit('@').next()?;
    let is_host = host.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '[');
    is_host.then_some((scheme, host, path))
}

fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if !port.contains(']') => name,
        _ => host,
    }
}

/// Equal for all spellings of one repository.
pub fn identity(url: &str) -> Option<String> {
    let url = url.to_lowercase();
    let (_, host, path) = parts(&url)?;
    // Hosts serve SSH under another name, and Azure and Bitbucket under another path.
    let prefixes = ["ssh.", "altssh.", "www."];
    let host = (prefixes.iter()).fold(without_port(host), |it, start| it.trim_start_matches(start));
    let mut steps: Vec<_> = (path.split('/'))
        .filter(|it| !it.is_empty() && *it != "_git")
        .collect();
    if steps.len() > 2 && ["v3", "scm"].contains(&steps[0]) {
        steps.remove(0);
    }
    let path = steps.join("/");
    Some(format!("{host}/{}", path.trim_end_matches(".git")))
}

/// The address to download from. SSH would use the user's keys, so HTTPS stands in for it.
pub fn anonymous(url: &str) -> Option<String> {
    let (scheme, host, path) = parts(url)?;
    match &*scheme.to_lowercase() {
        scheme @ ("http" | "https" | "git" | "oci") => Some(format!("{scheme}://{host}/{path}")),
        "" | "ssh" => Some(format!("https://{}/{path}", without_port(host))),
        _ => None,
    }
}

pub fn is_loopback(url: &str) -> bool {
    let is_local = |host| ["localhost", "127.0.0.1", "[::1]"].contains(&without_port(host));
    parts(url).is_some_and(|(_, host, _)| is_local(host))
}

/// A folder in another repository, as a kustomization names it.
#[derive(Debug, PartialEq)]
pub struct RemoteBase {
    pub repository: String,
    pub folder: String,
    pub revision: String,
}

impl RemoteBase {
    /// Whether kustomize would take the text for an address.
    pub fn is_meant_by(text: &str) -> bool {
        let start = text.split('/').next().unwrap_or_default().to_lowercase();
        text.contains("://")
            || start == "github.com"
            || start.starts_with("github.com:")
            || start.starts_with("git::")
            || start.split_once('@').is_some_and(|it| it.1.contains(':'))
    }

    /// Whether it can only be a repository, and no single file.
    pub fn is_certain(text: &str) -> bool {
        let Some((scheme, _, path)) = parts(text) else {
            return true;
        };
        let signs = ["//", ".git/", ".git?", "?ref=", "&ref=", "?version="];
        let is_api = path.contains("/raw?") || path.contains(".yaml?");
        !scheme.starts_with("http")
            || path.ends_with(".git")
            || (!is_api && signs.iter().any(|it| path.contains(it)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let (_, _, path) = parts(address)?;
        let nth_slash = |text: &str, n| Some(text.match_indices('/').nth(n)?.0);
        let azure = |start: usize| Some(start + 5 + nth_slash(&path[start + 5..], 0)?);
        let end = (path.find("_git/").map(|it| azure(it).unwrap_or(path.len())))
            .or_else(|| path.find("//"))
            .or_else(|| Some(path.find(".git/")? + 4))
            .or_else(|| nth_slash(path, 1).filter(|_| !path.ends_with(".git")))
            .unwrap_or(path.len());
        let setting = |name| query.split('&').find_map(|it| it.strip_prefix(name));
        let revision = setting("ref=").or_else(|| setting("version="));
        let revision = percent_encoding::percent_decode_str(revision.unwrap_or_default());
        Some(Self {
            repository: address.strip_suffix(path)?.to_owned() + &path[..end],
            folder: path[end..].trim_matches('/').into(),
            revision: revision.decode_utf8_lossy().into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_is_one() {
        let plain = identity("https://git.example.com/acme/deploy");
        assert_eq!(plain.as_deref(), Some("git.example.com/acme/deploy"));
        for url in [
            "https://user:token@Git.Example.com:443/Acme/deploy.git/",
            "git@git.example.com:acme/deploy.git",
            "ssh://git@git.example.com:2222/acme/deploy",
            "ssh://git@ssh.git.example.com/acme/deploy.git",
            "git.example.com/acme/deploy",
        ] {
            assert_eq!(identity(url), plain, "{url}");
        }
        assert_ne!(identity("https://git.example.com/acme/deploy2"), plain);
        assert_eq!(
            identity("git@ssh.azure.example:v3/acme/shop/deploy"),
            identity("https://acme@azure.example/acme/shop/_git/deploy")
        );
    }

    #[test]
    fn a_download_uses_no_key_password_or_local_file() {
        let https = Some("https://example.com/a/b.git");
        assert_eq!(anonymous("git@example.com:a/b.git").as_deref(), https);
        assert_eq!(
            anonymous("https://u:p@example.com/a/b.git").as_deref(),
            https
        );
        for url in [
            "file:///srv/a",
            "file://x/a",
            "/srv/a",
            "../a",
            "--upload-pack=x",
        ] {
            assert_eq!(anonymous(url), None, "{url}");
        }
    }

    #[test]
    fn a_remote_base_splits_into_repository_folder_and_revision() {
        for (text, expected) in [
            (
                "https://h.example/a/b/c//d/e?ref=v1&timeout=9",
                "https://h.example/a/b/c d/e v1",
            ),
            (
                "https://h.example/a/b.git/d?version=x%2Fy",
                "https://h.example/a/b.git d x/y",
            ),
            ("github.com/a/b/d/e?ref=v1", "github.com/a/b d/e v1"),
            ("git@h.example:a/b/c.git", "git@h.example:a/b/c.git  "),
            (
                "https://h.example/a/p/_git/b/d",
                "https://h.example/a/p/_git/b d ",
            ),
        ] {
            assert!(RemoteBase::is_meant_by(text));
            let it = RemoteBase::parse(text).unwrap();
            assert_eq!([it.repository, it.folder, it.revision].join(" "), expected);
        }
        assert!(!RemoteBase::is_meant_by("../base/user@host.yaml"));
    }
}
