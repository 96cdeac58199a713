//! Carries `CONNECT` tunnels and plain HTTP requests to the hosts that the policy allows.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use http::uri::Scheme;
use http::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;
use tokio_util::io::InspectWriter;

use super::download::RefusedUpload;
use super::inspection::inspect;
use super::message::line;
use super::policy::Reach;
use super::route::{Route, Stream};
use super::{Egress, Target, download, message};
use crate::proxy::Network;
use crate::proxy::server::ConnectionSlot;
use crate::proxy::tasks::Tasks;
use crate::proxy::traffic::TrafficLog;

const REMEDY: &str = "the operator can add it to sandbox.allow_hosts";

pub struct Relay {
    pub(in crate::proxy) egress: Egress,
    pub(in crate::proxy) network: Network,
    pub(in crate::proxy) tasks: Tasks,
    pub(in crate::proxy) log: TrafficLog,
}

impl Relay {
    pub async fn answer(self: &Arc<Self>, request: Request<Body>, slot: ConnectionSlot) -> Response {
        let Some(target) = target_of(&request) else {
            return line(StatusCode::BAD_REQUEST, "expected `CONNECT host:port` or an http:// URL");
        };
        let is_tunnel = request.method() == Method::CONNECT;
        let scheme = if is_tunnel && target.port != 80 { Scheme::HTTPS } else { Scheme::HTTP };
        let route = match Route::find(target.clone(), scheme, &self.egress, &self.network).await {
            Ok(route) => route,
            Err(reason) => {
                self.log.blocked(&target);
                return line(
                    StatusCode::FORBIDDEN,
                    &format!("{} is blocked because {reason}; {REMEDY}", target.entry()),
                );
            }
        };
        // It is allowed, and an outage during the base's run must not close it to the build.
        self.log.reached(&target);
        let outcome =
            if is_tunnel { self.tunnel(route, request, slot).await } else { self.forward(&route, request).await };
        outcome.unwrap_or_else(|error| message::unreachable(&target, &error))
    }

    async fn tunnel(
        self: &Arc<Self>,
        route: Route,
        request: Request<Body>,
        slot: ConnectionSlot,
    ) -> anyhow::Result<Response> {
        let outside = route.tunnel(&self.tasks).await?;
        let relay = self.clone();
        self.tasks.spawn(async move {
            if let Err(error) = relay.carry(route, request, outside).await {
                tracing::debug!("a tunnel broke: {error:#}");
            }
            drop(slot);
        });
        Ok(Response::default())
    }

    async fn carry(&self, route: Route, request: Request<Body>, outside: Stream) -> anyhow::Result<()> {
        let mut inside = TokioIo::new(hyper::upgrade::on(request).await?);
        match route.reach {
            Reach::Listed => {
                copy_bidirectional(&mut inside, &mut self.counted(&route.target, outside)).await?;
                Ok(())
            }
            Reach::Public => inspect(self, &route, Box::new(inside), outside).await,
        }
    }

    async fn forward(&self, route: &Route, request: Request<Body>) -> anyhow::Result<Response> {
        let target = &route.target;
        let (mut request, hop) = match route.reach {
            Reach::Listed => (request, self.counted(target, route.connect().await?)),
            Reach::Public => match download::admit(target, request).await {
                Ok(download) => (download.map(Body::from), route.connect().await?),
                Err(upload) => return Ok(line(StatusCode::FORBIDDEN, &self.refuse(target, upload))),
            },
        };
        let authority = message::authority(target, &Scheme::HTTP);
        message::address_to(&authority, &mut request)?;
        if route.has_upstream_proxy() {
            *request.uri_mut() = format!("http://{authority}{}", request.uri()).parse()?;
        }
        Ok(message::passed_back(route.send(hop, request, &self.tasks).await?))
    }

    /// Counts the refusal, and words it for the sandbox.
    pub(super) fn refuse(&self, target: &Target, upload: RefusedUpload) -> String {
        self.log.refused_upload(target);
        format!("{} is open for downloads only, and {upload}; {REMEDY}", target.entry())
    }

    fn counted(&self, target: &Target, stream: Stream) -> Stream {
        let (log, target) = (self.log.clone(), target.clone());
        Box::new(InspectWriter::new(stream, move |bytes: &[u8]| log.sent(&target, bytes.len())))
    }
}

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
