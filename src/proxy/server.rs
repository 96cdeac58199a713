//! Accepts the sandbox's connections and hands each request to the model gateway or the egress relay.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use http::{Method, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::egress::Relay;
use super::model::Gateway;
use super::tasks::Tasks;
use super::traffic::TrafficLog;
use super::{Egress, ModelAccess, Network, Traffic, model};

/// Further connections wait in the listener's backlog.
pub(super) const MAX_CONNECTIONS: usize = 128;
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// Longer than clients keep an idle connection, so that it is never closed just as they reuse it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// One of the `MAX_CONNECTIONS`, shared by a connection and the tunnel that it turns into.
pub(super) type ConnectionSlot = Arc<OwnedSemaphorePermit>;

/// The proxy of one sandboxed run. Dropping it cuts everything off, even calls that are not yet metered.
pub struct Proxy {
    tasks: Tasks,
    log: TrafficLog,
}

impl Proxy {
    pub fn start(listener: UnixListener, network: Network, egress: Egress, model: Option<ModelAccess>) -> Self {
        let (tasks, log) = (Tasks::new(), TrafficLog::default());
        let routes = Routes {
            gateway: model.map(|access| Gateway::new(access, network.client(), tasks.clone(), log.clone())),
            relay: Arc::new(Relay { egress, network, tasks: tasks.clone(), log: log.clone() }),
        };
        tasks.spawn(accept(listener, Arc::new(routes), tasks.clone()));
        Self { tasks, log }
    }

    /// Closes every connection and waits until each call's `Spent` has been sent.
    /// The meter channel must be served until this returns.
    pub async fn finish(self) -> Traffic {
        self.tasks.close().await;
        self.log.take()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.tasks.abort();
    }
}

struct Routes {
    gateway: Option<Gateway>,
    relay: Arc<Relay>,
}

async fn accept(listener: UnixListener, routes: Arc<Routes>, tasks: Tasks) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => tasks.spawn(serve(stream, routes.clone(), Arc::new(slot))),
            Err(error) => {
                tracing::warn!(%error, "the proxy could not accept a connection");
                tokio::time::sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

async fn serve(stream: UnixStream, routes: Arc<Routes>, slot: ConnectionSlot) {
    let service = service_fn(move |request: Request<Incoming>| {
        let (routes, slot, request) = (routes.clone(), slot.clone(), request.map(Body::new));
        async move {
            let is_egress = request.method() == Method::CONNECT || request.uri().authority().is_some();
            Ok::<_, Infallible>(match is_egress {
                true => routes.relay.answer(request, slot).await,
                false => model::answer(routes.gateway.as_ref(), request).await,
            })
        }
    });
    let connection = http_server().serve_connection(TokioIo::new(stream), service).with_upgrades();
    if let Err(error) = connection.await {
        tracing::debug!(%error, "a connection from the sandbox ended early");
    }
}

/// How a sandbox's requests are read, on the socket and inside a tunnel.
pub(super) fn http_server() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES)
        .preserve_header_case(true);
    builder
}
