//! Carries `CONNECT` tunnels and plain HTTP requests to the hosts that the policy allows.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::header::{CONNECTION, HOST, PROXY_AUTHORIZATION};
use http::uri::Scheme;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode, Uri, Version};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use url::Host;

use super::policy::Blocked;
use super::{Egress, Target};
use crate::proxy::Network;
use crate::proxy::server::ConnectionSlot;
use crate::proxy::tasks::Tasks;
use crate::proxy::traffic::TrafficLog;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const UPSTREAM_TUNNEL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_SILENT_ADDRESSES: usize = 3;
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub struct Relay {
    pub(in crate::proxy) egress: Egress,
    pub(in crate::proxy) network: Network,
    pub(in crate::proxy) tasks: Tasks,
    pub(in crate::proxy) log: TrafficLog,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Blocked(#[from] Blocked),
    #[error(transparent)]
    Unreachable(#[from] anyhow::Error),
}

/// An open connection to the target, or to the operator's proxy that stands before it.
struct NextHop {
    stream: TcpStream,
    upstream_proxy: Option<Intercept>,
}

impl Relay {
    pub async fn answer(&self, request: Request<Body>, slot: ConnectionSlot) -> Response {
        let Some(target) = target_of(&request) else {
            return line(StatusCode::BAD_REQUEST, "expected `CONNECT host:port` or an http:// URL");
        };
        let outcome = match *request.method() {
            Method::CONNECT => self.tunnel(&target, request, slot).await,
            _ => self.forward(&target, request).await,
        };
        match outcome {
            Ok(response) => {
                self.log.reached(&target);
                response
            }
            Err(Failure::Blocked(reason)) => {
                self.log.blocked(&target);
                let remedy = "the operator can add it to sandbox.allow_hosts";
                line(StatusCode::FORBIDDEN, &format!("{} is blocked because {reason}; {remedy}", target.entry()))
            }
            Err(Failure::Unreachable(error)) => {
                // It was allowed, and an outage during the base's run must not close it to the build.
                self.log.reached(&target);
                tracing::debug!(%target, "a host is out of reach: {error:#}");
                line(StatusCode::BAD_GATEWAY, &format!("cannot reach {target}: {error:#}"))
            }
        }
    }

    async fn tunnel(&self, target: &Target, request: Request<Body>, slot: ConnectionSlot) -> Result<Response, Failure> {
        let scheme = if target.port == 80 { Scheme::HTTP } else { Scheme::HTTPS };
        let hop = self.connect(target, scheme).await?;
        if hop.upstream_proxy.is_some() {
            let opened = timeout(UPSTREAM_TUNNEL_TIMEOUT, self.open_upstream_tunnel(target, hop)).await;
            self.splice(request, opened.context("the upstream proxy did not answer")??, slot);
        } else {
            self.splice(request, hop.stream, slot);
        }
        Ok(Response::default())
    }

    async fn open_upstream_tunnel(&self, target: &Target, hop: NextHop) -> anyhow::Result<impl Duplex + use<>> {
        let request = Request::connect(target.to_string()).header(HOST, target.to_string()).body(Body::empty())?;
        let response = self.send(hop, request).await?;
        anyhow::ensure!(response.status().is_success(), "the upstream proxy answered {}", response.status());
        Ok(TokioIo::new(hyper::upgrade::on(response).await?))
    }

    fn splice(&self, request: Request<Body>, mut outside: impl Duplex, slot: ConnectionSlot) {
        self.tasks.spawn(async move {
            if let Ok(inside) = hyper::upgrade::on(request).await
                && let Err(error) = copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await
            {
                tracing::debug!(%error, "a tunnel broke");
            }
            drop(slot);
        });
    }

    async fn forward(&self, target: &Target, mut request: Request<Body>) -> Result<Response, Failure> {
        let hop = self.connect(target, Scheme::HTTP).await?;
        address_to(target, &hop, &mut request)?;
        let mut response = self.send(hop, request).await?;
        drop_hop_by_hop(response.headers_mut());
        *response.version_mut() = Version::HTTP_11;
        Ok(response.map(Body::new))
    }

    /// Resolves once and connects to an address that was checked, so that a second answer from DNS changes nothing.
    async fn connect(&self, target: &Target, scheme: Scheme) -> Result<NextHop, Failure> {
        let reach = self.egress.check_name(target)?;
        let addresses = resolve(target).await;
        reach.check_addresses(addresses.as_deref().unwrap_or_default())?;

        let destination = format!("{scheme}://{target}/").parse().context("the host does not fit in a URL")?;
        let upstream_proxy = self.network.upstream_proxy(&destination);
        let stream = match &upstream_proxy {
            Some(proxy) => dial_proxy(proxy.uri()).await.context("the upstream proxy is out of reach")?,
            None => dial(addresses?).await?,
        };
        Ok(NextHop { stream, upstream_proxy })
    }

    async fn send(&self, hop: NextHop, mut request: Request<Body>) -> anyhow::Result<Response<Incoming>> {
        if let Some(credentials) = hop.upstream_proxy.as_ref().and_then(Intercept::basic_auth) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        let (mut sender, connection) =
            http1::Builder::new().preserve_header_case(true).handshake(TokioIo::new(hop.stream)).await?;
        self.tasks.spawn(connection.with_upgrades());
        let response = sender.send_request(request).await?;
        let status = response.status();
        anyhow::ensure!(status != StatusCode::PROXY_AUTHENTICATION_REQUIRED, "the upstream proxy answered {status}");
        Ok(response)
    }
}

trait Duplex: AsyncRead + AsyncWrite + Unpin + Send + 'static {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Duplex for T {}

fn target_of(request: &Request<Body>) -> Option<Target> {
    let uri = request.uri();
    let port = match (request.method(), uri.scheme_str()) {
        (&Method::CONNECT, None) => uri.port_u16()?,
        (method, Some("http")) if method != Method::CONNECT => {
            url::Url::parse(&uri.to_string()).ok()?.port().unwrap_or(80)
        }
        _ => return None,
    };
    Target::new(uri.host()?, port)
}

/// Names the checked target in the request line and in `Host`, whatever the client wrote there.
fn address_to(target: &Target, hop: &NextHop, request: &mut Request<Body>) -> anyhow::Result<()> {
    let authority = if target.port == 80 { target.host.to_string() } else { target.to_string() };
    let origin = if hop.upstream_proxy.is_some() { format!("http://{authority}") } else { String::new() };
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() = format!("{origin}{}{query}", request.uri().path()).parse()?;
    *request.version_mut() = Version::HTTP_11;
    drop_hop_by_hop(request.headers_mut());
    request.headers_mut().insert(HOST, HeaderValue::try_from(authority)?);
    Ok(())
}

fn drop_hop_by_hop(headers: &mut HeaderMap) {
    let lists = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let named: Vec<String> = lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect();
    if headers.contains_key(http::header::TRANSFER_ENCODING) {
        headers.remove(http::header::CONTENT_LENGTH);
    }
    for name in named.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

async fn resolve(target: &Target) -> anyhow::Result<Vec<SocketAddr>> {
    Ok(match &target.host {
        Host::Ipv4(address) => vec![(*address, target.port).into()],
        Host::Ipv6(address) => vec![(*address, target.port).into()],
        Host::Domain(name) => lookup_host((name.as_str(), target.port)).await?.collect(),
    })
}

async fn dial_proxy(proxy: &Uri) -> anyhow::Result<TcpStream> {
    let target = proxy.host().and_then(|host| Target::new(host, proxy.port_u16().unwrap_or(80)));
    dial(resolve(&target.context("its host is not valid")?).await?).await
}

async fn dial(mut addresses: Vec<SocketAddr>) -> anyhow::Result<TcpStream> {
    // A missing IPv4 route fails at once, while broken IPv6 tends to hang.
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let mut failure = anyhow!("it has no address");
    let mut timeouts = 0;
    for address in addresses {
        match timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await {
            Ok(Ok(stream)) => {
                stream.set_nodelay(true)?;
                return Ok(stream);
            }
            Ok(Err(error)) => failure = error.into(),
            Err(_) => (failure, timeouts) = (anyhow!("connecting timed out"), timeouts + 1),
        }
        if timeouts == MAX_SILENT_ADDRESSES {
            break;
        }
    }
    Err(failure)
}

fn line(status: StatusCode, message: &str) -> Response {
    (status, format!("agent-build: {message}\n")).into_response()
}
