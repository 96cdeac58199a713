//! A proxy, a client on its socket, and a server that each test answers for by hand.

use std::convert::Infallible;
use std::net::SocketAddr;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use tempfile::TempDir;
use tokio::net::{TcpListener, UnixListener, UnixStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::proxy::*;

pub const TOKEN: &str = "token-of-this-turn";
pub const KEY: &str = "sk-dummy-provider-key";
pub const USAGE: Usage = Usage { input: 10, output: 20, cache_read: 30, cache_write: 40 };

pub struct Server {
    pub address: SocketAddr,
    requests: mpsc::UnboundedReceiver<Received>,
}

pub struct Received {
    pub head: Parts,
    pub body: Bytes,
    reply: oneshot::Sender<Response>,
}

impl Server {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (sender, requests) = mpsc::unbounded_channel();
        let handler = move |request: Request<Body>| async move {
            let (head, body) = request.into_parts();
            let (reply, response) = oneshot::channel();
            sender.send(Received { head, body: body.collect().await.unwrap().to_bytes(), reply }).ok();
            response.await.unwrap_or_default()
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { address, requests }
    }

    pub async fn next(&mut self) -> Received {
        self.requests.recv().await.unwrap()
    }

    pub fn is_untouched(&self) -> bool {
        self.requests.is_empty()
    }
}

impl Received {
    pub fn answer(self, response: impl axum::response::IntoResponse) {
        self.reply.send(response.into_response()).unwrap();
    }

    /// Starts an answer that stays open for as long as the sender lives.
    pub fn stream(self) -> mpsc::UnboundedSender<String> {
        let (sender, mut chunks) = mpsc::unbounded_channel::<String>();
        let stream =
            futures_util::stream::poll_fn(move |cx| chunks.poll_recv(cx).map(|chunk| chunk.map(Ok::<_, Infallible>)));
        self.answer(([("content-type", "text/event-stream")], Body::from_stream(stream)));
        sender
    }
}

pub struct Rig {
    pub proxy: Proxy,
    folder: TempDir,
}

impl Rig {
    pub fn start(variables: &[(&str, String)], egress: Egress, model: Option<ModelAccess>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let listener = UnixListener::bind(folder.path().join("proxy")).unwrap();
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone());
        Self { proxy: Proxy::start(listener, Network::from_variables(variable).unwrap(), egress, model), folder }
    }

    pub async fn connect(&self) -> UnixStream {
        UnixStream::connect(self.folder.path().join("proxy")).await.unwrap()
    }

    /// Sends on a new connection. Dropping the response, or aborting the task, closes it.
    pub async fn send(&self, request: Request<Body>) -> JoinHandle<Response> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(self.connect().await)).await.unwrap();
        tokio::spawn(connection.with_upgrades());
        tokio::spawn(async move { sender.send_request(request).await.unwrap().map(Body::new) })
    }

    pub async fn ask(&self, request: Request<Body>) -> Reply {
        Reply::of(self.send(request).await).await
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub async fn of(pending: JoinHandle<Response>) -> Self {
        let (head, body) = pending.await.unwrap().into_parts();
        let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        Self { status: head.status.as_u16(), headers: head.headers, text }
    }
}

pub fn closed() -> Egress {
    Egress::closed()
}

pub fn upstream(provider: Provider, address: SocketAddr) -> Upstream {
    Upstream {
        provider,
        base_url: format!("http://{address}").parse().unwrap(),
        credential: Credential::ApiKey(KEY.into()),
        headers: ExtraHeaders::default(),
        wants_bare_names: true,
    }
}

/// A proxy for an agent, and the receiving end of its meter.
pub fn agent_rig(upstreams: Vec<Upstream>) -> (Rig, Ledger) {
    let (meter, messages) = mpsc::channel(16);
    (Rig::start(&[], closed(), Some(ModelAccess { token: TOKEN.to_owned(), upstreams, meter })), Ledger(messages))
}

/// One server plays both providers.
pub async fn agent_world() -> (Rig, Ledger, Server) {
    let server = Server::start().await;
    let (rig, ledger) =
        agent_rig([Provider::Anthropic, Provider::OpenAi].map(|one| upstream(one, server.address)).into());
    (rig, ledger, server)
}

pub fn model_call(path: &str) -> Request<Body> {
    Request::post(path).header("x-api-key", TOKEN).body(Body::from(r#"{"model":"asked"}"#)).unwrap()
}

pub struct Ledger(mpsc::Receiver<Metering>);

impl Ledger {
    pub async fn answer(&mut self, may_spend: bool) {
        match self.0.recv().await.unwrap() {
            Metering::MaySpend(question) => question.send(may_spend).unwrap(),
            other => panic!("expected a question, got {other:?}"),
        }
    }

    pub async fn spent(&mut self) -> Call {
        match self.0.recv().await.unwrap() {
            Metering::Spent(call) => call,
            other => panic!("expected a call, got {other:?}"),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
