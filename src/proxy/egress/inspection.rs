//! Stands in for a public host at the end of a tunnel, so that each request is seen before it leaves.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Context;
use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::uri::Scheme;
use http::{Request, StatusCode};
use hyper::body::Incoming;
use hyper::client::conn::http1::SendRequest;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::download::RefusedUpload;
use super::route::{Route, Stream, http_client};
use super::{Relay, download, message};
use crate::proxy::server::http_server;

/// The first byte of a TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;
/// In HTTP and TLS the client speaks first. One that stays silent is waiting for some other protocol's greeting.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);

pub async fn inspect(relay: &Relay, route: &Route, inside: Stream, outside: Stream) -> anyhow::Result<()> {
    let mut inside = BufReader::new(inside);
    let Ok(greeting) = timeout(GREETING_TIMEOUT, inside.fill_buf()).await else {
        return turn_away(relay, route, inside).await;
    };
    let mut scheme = Scheme::HTTP;
    if greeting?.first() == Some(&TLS_HANDSHAKE) {
        let accepted = timeout(HANDSHAKE_TIMEOUT, relay.network.tls().accept(&route.target.host, inside)).await??;
        inside = BufReader::new(Box::new(accepted));
        scheme = Scheme::HTTPS;
    }
    if !may_be_http(inside.fill_buf().await?) {
        return turn_away(relay, route, inside).await;
    }

    let origin = Mutex::new(Origin { relay, route, scheme, unused: Some(outside), kept: None });
    let origin = &origin;
    let service = service_fn(move |request: Request<Incoming>| async move {
        Ok::<_, Infallible>(origin.lock().await.answer(request.map(Body::new)).await)
    });
    let served = http_server().serve_connection(TokioIo::new(inside), service).await;
    if served.as_ref().is_err_and(hyper::Error::is_parse) {
        relay.log.refused_upload(&route.target);
    }
    Ok(served?)
}

/// A request starts with a word in capitals.
fn may_be_http(start: &[u8]) -> bool {
    start.iter().take_while(|byte| **byte != b' ').all(u8::is_ascii_uppercase)
}

async fn turn_away(relay: &Relay, route: &Route, mut inside: BufReader<Stream>) -> anyhow::Result<()> {
    let text = message::text(&relay.refuse(&route.target, RefusedUpload::NotHttp));
    let answer = format!("HTTP/1.1 403 Forbidden\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{text}", text.len());
    inside.write_all(answer.as_bytes()).await?;
    Ok(inside.shutdown().await?)
}

/// The real host, as one tunnel's requests reach it.
struct Origin<'a> {
    relay: &'a Relay,
    route: &'a Route,
    scheme: Scheme,
    /// The connection that showed the host to be within reach, until the first request takes it.
    unused: Option<Stream>,
    kept: Option<SendRequest<Body>>,
}

impl Origin<'_> {
    async fn answer(&mut self, request: Request<Body>) -> Response {
        let target = &self.route.target;
        match download::admit(target, request).await {
            Ok(download) => match self.fetch(download).await {
                Ok(response) => message::passed_back(response),
                Err(error) => message::unreachable(target, &error),
            },
            Err(upload) => message::line(StatusCode::FORBIDDEN, &self.relay.refuse(target, upload)),
        }
    }

    /// The host may have closed a connection that waited, unseen by the client, so a new one gets a second try.
    async fn fetch(&mut self, mut request: Request<Bytes>) -> anyhow::Result<Response<Incoming>> {
        message::address_to(&message::authority(&self.route.target, &self.scheme), &mut request)?;
        if let Some(stream) = self.unused.take() {
            self.kept = self.open(stream).await.ok();
        }
        if let Some(sender) = self.kept.take()
            && let Ok(response) = self.send(sender, request.clone()).await
        {
            return Ok(response);
        }
        let stream = self.route.tunnel(&self.relay.tasks).await?;
        let sender = self.open(stream).await?;
        self.send(sender, request).await
    }

    async fn open(&mut self, mut stream: Stream) -> anyhow::Result<SendRequest<Body>> {
        if self.scheme == Scheme::HTTPS {
            let handshake = self.relay.network.tls().connect(&self.route.target.host, stream);
            stream = Box::new(timeout(HANDSHAKE_TIMEOUT, handshake).await.context("its TLS did not answer")??);
        }
        Ok(http_client(stream, &self.relay.tasks).await?)
    }

    async fn send(
        &mut self,
        mut sender: SendRequest<Body>,
        request: Request<Bytes>,
    ) -> anyhow::Result<Response<Incoming>> {
        sender.ready().await?;
        let response = sender.send_request(request.map(Body::from)).await?;
        self.kept = Some(sender);
        Ok(response)
    }
}
