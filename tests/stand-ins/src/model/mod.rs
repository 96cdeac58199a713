//! A scripted model API on loopback. It speaks Anthropic's Messages and OpenAI's Responses and Chat Completions,
//! and drives Claude Code, Codex and opencode from the same script.
//!
//! A request belongs to the role that its latest `# Role: NAME` prompt names. Each new prompt starts that role's
//! next turn, and the replies already in the conversation say how far the turn has got, so retries do no harm.

mod anthropic;
mod chat;
mod cli;
mod conversation;
mod log;
mod openai;
mod player;
mod script;
mod server;
mod service;
mod tools;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use cli::{Cli, cli_path};
pub use log::{Call, Dialect, Usage};
pub use script::{Failure, Hold, Move, Turn};
pub use service::Service;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

const KEY: &str = "dummy-model-key-5f0c2a9e";
const GATEWAY_KEY: &str = "dummy-gateway-key-83d1b6";

#[derive(Default)]
struct State {
    player: player::Player,
    calls: Vec<Call>,
    violations: Vec<String>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Serves `/v1/messages`, `/v1/responses` and `/v1/chat/completions` until it is dropped.
pub struct ModelApi {
    url: String,
    state: Shared,
    server: JoinHandle<()>,
}

impl ModelApi {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let url = format!("http://{}", listener.local_addr().expect("a bound address"));
        let state = Shared::default();
        let router = server::router(state.clone());
        let server = tokio::spawn(async move { axum::serve(listener, router).await.expect("the model API serves") });
        Self { url, state, server }
    }

    /// The base URL, without `/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The same script, as another kind of service.
    pub fn url_of(&self, service: Service) -> String {
        format!("{}{}", self.url, service.path())
    }

    pub fn gateway_key(&self) -> &'static str {
        GATEWAY_KEY
    }

    /// The only key that the provider accepts, in every dialect.
    pub fn key(&self) -> &'static str {
        KEY
    }

    /// Adds turns to those that `role` has still to play.
    pub fn script(&self, role: &str, turns: impl IntoIterator<Item = Turn>) -> &Self {
        self.state.lock().player.queue(role, turns);
        self
    }

    /// Sets the turn that `role` plays whenever it has no scripted turn left.
    pub fn always(&self, role: &str, turn: Turn) -> &Self {
        self.state.lock().player.repeat(role, turn);
        self
    }

    /// Every request so far, in order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.state.lock().calls.clone()
    }

    /// The latest request of each turn that `role` has started. It holds the prompt and the tool results.
    pub fn turns(&self, role: &str) -> Vec<Call> {
        let state = self.state.lock();
        let latest = |turn| state.calls.iter().rfind(|call| call.is_for(role) && call.turn == Some(turn));
        (0..).map_while(latest).cloned().collect()
    }

    /// All the tokens that were reported to callers.
    pub fn usage(&self) -> Usage {
        self.state.lock().calls.iter().map(|call| call.usage).sum()
    }

    pub fn usage_of(&self, role: &str) -> Usage {
        self.state.lock().calls.iter().filter(|call| call.is_for(role)).map(|call| call.usage).sum()
    }

    /// Requests that no script covers, that had the wrong key, or that a real provider would refuse.
    pub fn violations(&self) -> Vec<String> {
        self.state.lock().violations.clone()
    }

    /// The role of each scripted turn that nobody has asked for.
    pub fn unplayed(&self) -> Vec<String> {
        self.state.lock().player.unplayed()
    }
}

impl Drop for ModelApi {
    fn drop(&mut self) {
        self.server.abort();
    }
}
