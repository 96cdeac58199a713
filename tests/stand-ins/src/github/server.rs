//! The two listeners, their thread, and what they share with the test.

use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State as Extract};
use axum::http::{HeaderMap, Method, Uri};
use bytes::Bytes;
use tempfile::TempDir;
use tokio::sync::{oneshot, watch};

use super::reply::Reply;
use super::state::{State, Urls};
use super::{rest, transport};

pub const LARGEST_BODY: usize = 256 << 20;

pub struct Shared {
    state: Mutex<State>,
    pub dir: TempDir,
    pub webhook_secret: String,
    /// How many batches of the App's own events are on their way.
    pub sending: watch::Sender<usize>,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn violation(&self, request: &Request, problem: &str) {
        self.state().violations.push(format!("{} {}: {problem}", request.method, request.uri));
    }
}

pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// What follows one of `schemes` in the `Authorization` header.
    pub fn credentials(&self, schemes: &[&str]) -> Option<&str> {
        let (scheme, credentials) = self.header("authorization")?.split_once(' ')?;
        schemes.iter().any(|known| known.eq_ignore_ascii_case(scheme)).then_some(credentials)
    }
}

#[derive(Clone, Copy)]
enum Host {
    Api,
    Git,
}

pub struct Server {
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start() -> std::io::Result<(Arc<Shared>, Self)> {
        let (api, git) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
        let urls = Urls { api: format!("http://{}", api.local_addr()?), web: format!("http://{}", git.local_addr()?) };
        let webhook_secret = format!("secret-{}", uuid::Uuid::new_v4());
        let shared = Arc::new(Shared {
            state: Mutex::new(State::new(urls, webhook_secret.clone())),
            dir: TempDir::with_prefix("github-")?,
            webhook_secret,
            sending: watch::Sender::new(0),
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for (host, listener) in [(Host::Api, api), (Host::Git, git)] {
            listener.set_nonblocking(true)?;
            let _inside = runtime.enter();
            let router = Router::new().fallback(answer).layer(DefaultBodyLimit::max(LARGEST_BODY));
            let serve =
                axum::serve(tokio::net::TcpListener::from_std(listener)?, router.with_state((host, shared.clone())));
            runtime.spawn(serve.into_future());
        }
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || runtime.block_on(stopped).unwrap_or_default());
        Ok((shared, Self { running: Some((stop, thread)) }))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn answer(
    Extract((host, shared)): Extract<(Host, Arc<Shared>)>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> axum::response::Response {
    let request = Arc::new(Request { method, uri, headers, body });
    // A task of its own, because GitHub finishes a write even when the caller has gone.
    let work = tokio::spawn({
        let (shared, request) = (shared.clone(), request.clone());
        async move {
            match host {
                Host::Api => rest::answer(&shared, &request).await,
                Host::Git => transport::answer(&shared, &request).await,
            }
        }
    });
    let reply = work.await.unwrap_or_else(|error| {
        shared.violation(&request, &format!("the stand-in failed: {error}"));
        Reply::error(500, "The stand-in failed")
    });
    reply.into_response()
}
