//! The way to an allowed host: its checked addresses, or the operator's proxy that stands before it.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use axum::body::Body;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::uri::Scheme;
use http::{Request, Response, StatusCode, Uri};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::client::conn::http1::SendRequest;
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use url::Host;

use super::policy::{Blocked, Reach};
use super::{Egress, Target};
use crate::proxy::Network;
use crate::proxy::tasks::Tasks;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const UPSTREAM_TUNNEL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_SILENT_ADDRESSES: usize = 3;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send + 'static {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Duplex for T {}

pub type Stream = Box<dyn Duplex>;

pub struct Route {
    pub target: Target,
    pub reach: Reach,
    /// A failed look-up does not matter to an upstream proxy.
    addresses: Result<Vec<SocketAddr>, String>,
    upstream_proxy: Option<Intercept>,
}

impl Route {
    /// Resolves once and keeps the addresses that were checked, so that a second answer from DNS changes nothing.
    pub async fn find(target: Target, scheme: Scheme, egress: &Egress, network: &Network) -> Result<Self, Blocked> {
        let reach = egress.check_name(&target)?;
        let addresses = resolve(&target).await.map_err(|error| error.to_string());
        reach.check_addresses(addresses.as_deref().unwrap_or_default())?;
        let destination = format!("{scheme}://{target}/").parse().map_err(|_| Blocked::NotAllowed)?;
        Ok(Self { target, reach, addresses, upstream_proxy: network.upstream_proxy(&destination) })
    }

    pub fn has_upstream_proxy(&self) -> bool {
        self.upstream_proxy.is_some()
    }

    /// Connects to the next hop, which is the upstream proxy if there is one.
    pub async fn connect(&self) -> anyhow::Result<Stream> {
        Ok(Box::new(match &self.upstream_proxy {
            Some(proxy) => dial_proxy(proxy.uri()).await.context("the upstream proxy is out of reach")?,
            None => dial(self.addresses.clone().map_err(anyhow::Error::msg)?).await?,
        }))
    }

    /// Connects to the target itself.
    pub async fn tunnel(&self, tasks: &Tasks) -> anyhow::Result<Stream> {
        let hop = self.connect().await?;
        if !self.has_upstream_proxy() {
            return Ok(hop);
        }
        let target = self.target.to_string();
        let request = Request::connect(&target).header(HOST, &target).body(Body::empty())?;
        let answered = timeout(UPSTREAM_TUNNEL_TIMEOUT, self.send(hop, request, tasks)).await;
        let response = answered.context("the upstream proxy did not answer")??;
        ensure!(response.status().is_success(), "the upstream proxy answered {}", response.status());
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
    }

    /// Sends one request on a connection to the next hop.
    pub async fn send(
        &self,
        hop: Stream,
        mut request: Request<Body>,
        tasks: &Tasks,
    ) -> anyhow::Result<Response<Incoming>> {
        if let Some(credentials) = self.upstream_proxy.as_ref().and_then(Intercept::basic_auth) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        let response = http_client(hop, tasks).await?.send_request(request).await?;
        let status = response.status();
        ensure!(status != StatusCode::PROXY_AUTHENTICATION_REQUIRED, "the upstream proxy answered {status}");
        Ok(response)
    }
}

pub async fn http_client(stream: Stream, tasks: &Tasks) -> hyper::Result<SendRequest<Body>> {
    let (sender, connection) = http1::Builder::new().preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
    tasks.spawn(connection.with_upgrades());
    Ok(sender)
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
