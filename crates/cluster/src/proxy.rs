//! Which proxy stands before a server, as kubectl decides it.

use std::net::IpAddr;

use anyhow::Context;
use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

use super::kubeconfig::url;

/// The kubeconfig's `proxy-url` always counts. The environment's never does for this machine.
pub fn choose(
    configured: Option<&str>,
    server: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> anyhow::Result<Option<Uri>> {
    if let Some(configured) = configured.filter(|it| !it.is_empty()) {
        return parse(configured, "proxy-url").map(Some);
    }
    let setting = |name: &str| {
        [name, &name.to_lowercase()]
            .into_iter()
            .filter_map(&variable)
            .find(|it| !it.is_empty())
    };
    let name = if server.scheme_str() == Some("http") {
        "HTTP_PROXY"
    } else {
        "HTTPS_PROXY"
    };
    setting(name)
        .filter(|_| {
            !is_local(server) && !is_listed(server, &setting("NO_PROXY").unwrap_or_default())
        })
        .map(|it| parse(&it, name))
        .transpose()
}

/// The error leaves out the URL, which may hold a password.
fn parse(text: &str, source: &str) -> anyhow::Result<Uri> {
    url(text, "http")
        .filter(|it| {
            matches!(
                it.scheme_str(),
                Some("http" | "https" | "socks5" | "socks5h")
            )
        })
        .with_context(|| format!("{source} must be an http, https or socks5 URL"))
}

fn is_local(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

/// hyper knows names, addresses and ranges. kubectl also takes a port, and a leading `*`.
fn is_listed(server: &Uri, list: &str) -> bool {
    let usual = if server.scheme_str() == Some("http") {
        80
    } else {
        443
    };
    let port = format!(":{}", server.port_u16().unwrap_or(usual));
    let entries = || list.split(',').map(str::trim);
    let hosts = entries().map(|it| {
        it.strip_suffix(&port)
            .unwrap_or(it)
            .trim_matches(['*', '[', ']'])
    });
    let matcher = Matcher::builder()
        .all("proxy")
        .no(hosts.collect::<Vec<_>>().join(","));
    entries().any(|it| it == "*") || matcher.build().intercept(server).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(
        configured: Option<&str>,
        server: &str,
        environment: &[(&str, &str)],
    ) -> anyhow::Result<Option<String>> {
        let variable = |name: &str| {
            environment
                .iter()
                .find(|it| it.0 == name)
                .map(|it| it.1.to_owned())
        };
        Ok(choose(configured, &server.parse().unwrap(), variable)?.map(|it| it.to_string()))
    }

    #[test]
    fn no_proxy_is_read_as_kubectl_reads_it() {
        for (server, no_proxy, is_direct) in [
            ("https://api.example.com", "", false),
            ("https://api.example.com", ",other.org, example.com,", true),
            ("https://api.example.com", "*.example.com", true),
            ("https://api.example.com", "ample.com", false),
            ("https://api.example.com", "example.com:443", true),
            ("https://api.example.com:6443", "example.com:443", false),
            ("https://192.0.2.7:6443", "192.0.2.0/24", true),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", true),
            ("https://192.0.2.7:6443", "198.51.100.0/24", false),
            ("https://192.0.2.7:6443", "*", true),
            ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost:6443", "", true),
            ("http://api.example.com", "", true),
        ] {
            let proxy = chosen(
                None,
                server,
                &[("https_proxy", "proxy.test:3128"), ("NO_PROXY", no_proxy)],
            )
            .unwrap();
            assert_eq!(
                proxy.as_deref(),
                (!is_direct).then_some("http://proxy.test:3128/"),
                "{server} {no_proxy}"
            );
        }
    }

    #[test]
    fn the_kubeconfigs_proxy_outranks_the_environment_and_its_password_is_never_shown() {
        let environment = [("HTTPS_PROXY", "other.test"), ("NO_PROXY", "*")];
        let proxy = |url| chosen(Some(url), "https://127.0.0.1", &environment);
        assert_eq!(
            proxy("socks5://proxy.test:1").unwrap().unwrap(),
            "socks5://proxy.test:1/"
        );
        assert_eq!(
            proxy("ftp://me:swordfish@proxy.test")
                .unwrap_err()
                .to_string(),
            "proxy-url must be an http, https or socks5 URL"
        );
    }
}
