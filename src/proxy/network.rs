//! How this machine reaches the outside: the operator's upstream proxy and certificate authorities.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use reqwest::{Client, NoProxy, redirect};
use url::Url;

use super::tls::{Tls, Trust};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A model that does not stream is silent until its whole answer is ready.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone)]
pub struct Network {
    client: Client,
    upstream_proxies: Arc<Matcher>,
    tls: Arc<Tls>,
}

impl Network {
    /// Reads `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either letter case.
    /// For model calls, the TLS library reads `SSL_CERT_FILE` and `SSL_CERT_DIR`, which replace the system's authorities.
    pub fn from_env() -> anyhow::Result<Self> {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    pub(super) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<Self> {
        let setting = |name: &str| {
            let mut values = [name, &name.to_lowercase()].map(&variable).into_iter().flatten();
            values.find(|value| !value.trim().is_empty())
        };
        let exempt = setting("NO_PROXY").unwrap_or_default();
        let all_exempt = exempt.split(',').any(|entry| entry.trim() == "*");
        let proxy = |name| {
            if all_exempt {
                return Ok(None);
            }
            let found = [name, "ALL_PROXY"].into_iter().find_map(|name| Some((name, setting(name)?)));
            found.map(|(name, value)| proxy_url(name, value.trim())).transpose()
        };

        let mut matcher = Matcher::builder().no(exempt.as_str());
        let mut client = crate::http_client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT);
        if let Some(url) = proxy("HTTP_PROXY")? {
            matcher = matcher.http(url.as_str());
            client = client.proxy(reqwest::Proxy::http(url)?.no_proxy(NoProxy::from_string(&exempt)));
        }
        if let Some(url) = proxy("HTTPS_PROXY")? {
            matcher = matcher.https(url.as_str());
            client = client.proxy(reqwest::Proxy::https(url)?.no_proxy(NoProxy::from_string(&exempt)));
        }
        let client = client
            .build()
            .context("cannot set up TLS: install ca-certificates, or check SSL_CERT_FILE and SSL_CERT_DIR")?;
        let tls = Tls::new(&variable).context("cannot make the proxy's certificate authority")?;
        Ok(Self { client, upstream_proxies: Arc::new(matcher.build()), tls: Arc::new(tls) })
    }

    pub fn trust(&self) -> &Trust {
        &self.tls.trust
    }

    pub(super) fn tls(&self) -> &Tls {
        &self.tls
    }

    pub(super) fn client(&self) -> Client {
        self.client.clone()
    }

    pub(super) fn upstream_proxy(&self, destination: &Uri) -> Option<Intercept> {
        self.upstream_proxies.intercept(destination)
    }
}

/// The errors leave the value out, since it may hold a password.
fn proxy_url(name: &str, value: &str) -> anyhow::Result<Url> {
    let url = if value.contains("://") { Url::parse(value) } else { Url::parse(&format!("http://{value}")) };
    let url = url.with_context(|| format!("{name} is not a URL"))?;
    ensure!(url.scheme() == "http", "{name} must be an http:// proxy; {}:// is not supported", url.scheme());
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn network(variables: &[(&str, &str)]) -> anyhow::Result<Network> {
        Network::from_variables(|name| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string())
        })
    }

    fn proxy_for(network: &Network, url: &'static str) -> Option<String> {
        network.upstream_proxy(&Uri::from_static(url)).map(|proxy| proxy.uri().to_string())
    }

    #[test]
    fn each_scheme_has_its_proxy_and_exempt_hosts_have_none() {
        let variables = [
            ("HTTPS_PROXY", ""),
            ("https_proxy", "secure.test:3128"),
            ("ALL_PROXY", "http://any.test:8080"),
            ("no_proxy", ".inside.test"),
        ];
        let network = network(&variables).unwrap();
        assert_eq!(proxy_for(&network, "https://example.com").unwrap(), "http://secure.test:3128/");
        assert_eq!(proxy_for(&network, "http://example.com").unwrap(), "http://any.test:8080/");
        assert_eq!(proxy_for(&network, "https://git.inside.test"), None);
    }

    #[test]
    fn a_star_exempts_addresses_too() {
        let network = network(&[("HTTP_PROXY", "http://any.test"), ("NO_PROXY", "*")]).unwrap();
        assert_eq!(proxy_for(&network, "http://192.0.2.1"), None);
    }

    #[test]
    fn an_unusable_proxy_is_an_error_that_hides_its_password() {
        for value in ["socks5://user:hunter2@any.test", "http://user:hunter2@any.test:port"] {
            let error = format!("{:#}", network(&[("HTTPS_PROXY", value)]).err().unwrap());
            assert!(error.contains("HTTPS_PROXY") && !error.contains("hunter2"), "{error}");
        }
    }
}
