//! A web server on loopback that remembers what it is asked. It can also play the operator's upstream proxy,
//! in which case it answers for every host itself.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, PROXY_AUTHORIZATION};
use http::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::world::World;

pub const HOST: &str = "127.0.0.3";

#[derive(Debug, Clone)]
pub struct Visit {
    /// Such as `GET /hello`.
    pub line: String,
    pub proxy_credentials: Option<String>,
    pub body: String,
}

#[derive(Default)]
struct Site {
    pages: HashMap<String, (&'static str, Vec<u8>)>,
    visits: Vec<Visit>,
}

pub struct Server {
    pub address: String,
    site: Arc<Mutex<Site>>,
}

impl Server {
    /// It answers `GET /hello` with `hello`.
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind((HOST, 0)).await.unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), site: Arc::default() };
        let routes = Router::new().fallback(answer).with_state(server.site.clone());
        tokio::spawn(async { axum::serve(listener, routes).await });
        server.page("/hello", "text/plain", "hello\n");
        server
    }

    pub async fn listed_in(world: &World) -> Self {
        let server = Self::start().await;
        world.add("sandbox.allow_hosts", json!(server.address));
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn page(&self, path: &str, kind: &'static str, content: impl Into<Vec<u8>>) {
        self.site.lock().unwrap().pages.insert(path.into(), (kind, content.into()));
    }

    pub fn visits(&self) -> Vec<Visit> {
        self.site.lock().unwrap().visits.clone()
    }

    pub fn count(&self, part_of_line: &str) -> usize {
        self.visits().iter().filter(|visit| visit.line.contains(part_of_line)).count()
    }
}

async fn answer(State(site): State<Arc<Mutex<Site>>>, mut request: Request) -> Response {
    let body = axum::body::to_bytes(std::mem::take(request.body_mut()), usize::MAX).await.unwrap();
    let mut site = site.lock().unwrap();
    site.visits.push(Visit {
        line: format!("{} {}", request.method(), request.uri()),
        proxy_credentials: request.headers().get(PROXY_AUTHORIZATION).map(|value| value.to_str().unwrap().into()),
        body: String::from_utf8_lossy(&body).into(),
    });
    match (request.method(), site.pages.get(request.uri().path())) {
        (&Method::CONNECT, _) => {
            tokio::spawn(greet_in_tunnel(request));
            Response::new(Body::empty())
        }
        (&Method::POST, _) => Response::new(Body::empty()),
        (_, Some((kind, content))) => ([(CONTENT_TYPE, *kind)], content.clone()).into_response(),
        (_, None) => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn greet_in_tunnel(request: Request) {
    let mut tunnel = BufReader::new(TokioIo::new(hyper::upgrade::on(request).await.unwrap()));
    while tunnel.read_line(&mut String::new()).await.unwrap() > "\r\n".len() {}
    tunnel.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello\n").await.unwrap();
}
