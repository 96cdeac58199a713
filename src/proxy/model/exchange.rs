//! One admitted call, from sending it to settling what it cost. It outlives a client that dies.

use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, StatusCode};
use reqwest::RequestBuilder;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::task::TaskTracker;

use super::meter::Meter;
use super::redact::KeyRedactor;
use super::{Call, Metering, Provider, failure, headers};
use crate::proxy::CallFailure;
use crate::proxy::traffic::TrafficLog;

/// How long a call whose client has gone may take to report its true usage.
const GRACE: Duration = Duration::from_secs(5);
const MAX_ERROR_BYTES: usize = 64 * 1024;
/// Each change of a tab is a write to the ledger, so a growing answer moves it in steps of this many tokens.
const TAB_STEP: u64 = 1_000;
/// A longer wait is spent parked, not by an agent that holds a slot and runs down its deadline.
const LONGEST_AGENT_WAIT: Duration = Duration::from_secs(30);

/// Where a metered call's cost and outcome go.
pub struct Account {
    pub meter: Meter,
    pub tab: watch::Sender<Option<Call>>,
    pub ledger: mpsc::Sender<Metering>,
    pub(in crate::proxy) log: TrafficLog,
}

impl Account {
    fn feed(&mut self, chunk: &[u8]) {
        self.meter.feed(chunk);
        let call = self.meter.so_far();
        let is_close = |shown: &Call| {
            shown.usage.prompt() == call.usage.prompt() && shown.usage.output.abs_diff(call.usage.output) < TAB_STEP
        };
        if !self.tab.borrow().as_ref().is_some_and(is_close) {
            self.tab.send_replace(Some(call));
        }
    }
}

pub struct Exchange {
    provider: Provider,
    redactor: KeyRedactor,
    /// Taken when the call is settled, so that happens once.
    account: Option<Account>,
    head: Option<oneshot::Sender<Response<()>>>,
    body: mpsc::Sender<io::Result<Bytes>>,
    answer: Answer,
}

/// What has come from the provider so far.
enum Answer {
    Nothing,
    Success,
    /// A success that was not read to its end.
    BrokenOff(CallFailure),
    /// An error, which costs nothing.
    Failure(CallFailure),
}

impl Exchange {
    /// Also gives the client's response. Dropping that, or its body, tells the exchange that the client has gone.
    pub fn new(
        provider: Provider,
        redactor: KeyRedactor,
        account: Option<Account>,
    ) -> (Self, impl Future<Output = Result<Response, oneshot::error::RecvError>>) {
        let (head, head_receiver) = oneshot::channel::<Response<()>>();
        let (body, mut chunks) = mpsc::channel(1);
        let stream = futures_util::stream::poll_fn(move |context| chunks.poll_recv(context));
        let response = async { Ok(head_receiver.await?.map(|()| Body::from_stream(stream))) };
        (Self { provider, redactor, account, head: Some(head), body, answer: Answer::Nothing }, response)
    }

    pub async fn run(mut self, request: RequestBuilder, abandoned: TaskTracker) {
        let client = self.body.clone();
        let mut counted_as_abandoned = None;
        let grace = async {
            client.closed().await;
            counted_as_abandoned = Some(abandoned.token());
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            biased;
            () = grace => {}
            () = self.relay(request) => {}
        }
        self.settle().await;
    }

    async fn relay(&mut self, request: RequestBuilder) {
        match request.send().await {
            Ok(response) if response.status().is_success() => self.relay_success(response).await,
            Ok(response) => self.relay_failure(response).await,
            Err(error) => {
                // A provider that took the request and then stayed silent or hung up may well charge for it.
                let was_taken = !error.is_connect() && !error.is_builder();
                let reason = self.describe(error);
                self.answer = match was_taken {
                    true => Answer::BrokenOff(CallFailure::Unreachable(reason.clone())),
                    false => Answer::Failure(CallFailure::Unreachable(reason.clone())),
                };
                self.reply(failure::reply(self.provider, StatusCode::BAD_GATEWAY, &reason)).await;
            }
        }
    }

    async fn relay_success(&mut self, mut response: reqwest::Response) {
        if is_encoded(response.headers()) {
            let reason = format!("{} sent a compressed answer, which cannot be metered", self.provider);
            self.answer = Answer::BrokenOff(failure::refused(response.status(), &reason));
            return self.reply(failure::reply(self.provider, StatusCode::BAD_GATEWAY, &reason)).await;
        }
        self.answer = Answer::Success;
        self.send_head(response.status(), self.client_headers(&response));
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) => {
                    if let Some(account) = &mut self.account {
                        account.feed(&chunk);
                        if account.meter.is_over() {
                            self.settle().await;
                        }
                    }
                    let safe = self.redactor.chunk(chunk);
                    if self.body.send(Ok(safe)).await.is_err() && self.account.is_none() {
                        return;
                    }
                }
                Ok(None) => {
                    let rest = self.redactor.end_of_stream();
                    return self.end(Ok(rest)).await;
                }
                Err(error) => {
                    let reason = self.describe(error);
                    self.answer = Answer::BrokenOff(CallFailure::Unreachable(reason.clone()));
                    return self.end(Err(io::Error::other(reason))).await;
                }
            }
        }
    }

    async fn relay_failure(&mut self, mut response: reqwest::Response) {
        let (status, headers) = (response.status(), self.client_headers(&response));
        // Noted before the body is read, in case it never ends.
        self.answer = Answer::Failure(failure::classify(status, &headers, ""));
        let body = read_error(&mut response).await;
        let text = self.redactor.error_text(&String::from_utf8_lossy(&body.unwrap_or_default()));
        let diagnosis = failure::classify(status, &headers, &text);
        let response = match &diagnosis {
            CallFailure::Passing { retry_after: Some(wait), .. } if *wait > LONGEST_AGENT_WAIT => {
                failure::give_up(self.provider, "the provider asks for a long wait")
            }
            CallFailure::Exhausted { message, .. } => failure::give_up(self.provider, message),
            _ => (status, headers, Body::from(text)).into_response(),
        };
        self.answer = Answer::Failure(diagnosis);
        self.reply(response).await;
    }

    async fn reply(&mut self, response: Response) {
        self.settle().await;
        let (head, body) = response.into_parts();
        self.send_head(head.status, head.headers);
        self.end(axum::body::to_bytes(body, usize::MAX).await.map_err(io::Error::other)).await;
    }

    fn send_head(&mut self, status: StatusCode, headers: HeaderMap) {
        let mut response = Response::new(());
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        if let Some(head) = self.head.take() {
            _ = head.send(response);
        }
    }

    async fn end(&mut self, last: io::Result<Bytes>) {
        self.settle().await;
        _ = self.body.send(last).await;
    }

    /// Records the outcome and sends `Spent`. If it is cancelled while it waits, nothing is lost.
    async fn settle(&mut self) {
        let Some(ledger) = self.account.as_ref().map(|account| account.ledger.clone()) else { return };
        let permit = ledger.reserve().await;
        let Some(Account { meter, tab, log, .. }) = self.account.take() else { return };
        let (call, error) = meter.finish();
        let in_answer =
            |error: String| failure::classify(StatusCode::OK, &HeaderMap::new(), &self.redactor.error_text(&error));
        match &self.answer {
            Answer::Failure(diagnosis) => {
                tab.send_replace(None);
                return log.call_ended(Some(diagnosis.clone()));
            }
            Answer::Nothing => {}
            Answer::Success if error.is_none() => log.call_answered(),
            Answer::Success => log.call_ended(error.map(in_answer)),
            Answer::BrokenOff(diagnosis) => log.call_ended(Some(error.map_or_else(|| diagnosis.clone(), in_answer))),
        }
        tab.send_replace(Some(call.clone()));
        match permit {
            Ok(permit) => permit.send(Metering::Spent(call)),
            Err(_) => tracing::error!(?call, "a model call ended after its ledger had closed"),
        }
    }

    fn client_headers(&self, response: &reqwest::Response) -> HeaderMap {
        headers::to_client(response.headers(), |value| self.redactor.shows_key(value))
    }

    /// Leaves the URL out, since the operator may have put a secret in it.
    fn describe(&self, error: reqwest::Error) -> String {
        self.redactor.error_text(&format!(
            "no whole answer from {}: {:#}",
            self.provider,
            anyhow::Error::new(error.without_url())
        ))
    }
}

/// Gives nothing of a body that is too long, broken off or compressed, since a key in it might not be recognised.
async fn read_error(response: &mut reqwest::Response) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok()? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ERROR_BYTES {
            return None;
        }
    }
    (!is_encoded(response.headers())).then_some(body)
}

fn is_encoded(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_ENCODING).is_some_and(|encoding| !encoding.as_bytes().eq_ignore_ascii_case(b"identity"))
}
