//! Admits a model call: its endpoint, token, content and budget.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use http::{Request, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::sync::{Semaphore, oneshot, watch};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::endpoint::Endpoint;
use super::exchange::{Account, Exchange};
use super::meter::Meter;
use super::redact::KeyRedactor;
use super::vet::{Vetted, vet};
use super::{Decision, MAX_BODY_BYTES, Metering, ModelAccess, Provider, Question, Upstream, failure, headers};
use crate::proxy::tasks::Tasks;
use crate::proxy::traffic::TrafficLog;
use crate::proxy::{CallFailure, names};

/// A budget is overshot by at most this many calls. Further calls wait their turn.
const MAX_CALLS_AT_ONCE: usize = 4;
/// Up to here, the way to another thread and back would take about as long as the work.
const QUICKLY_VETTED_BYTES: usize = 128 * 1024;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Gateway {
    access: ModelAccess,
    client: reqwest::Client,
    tasks: Tasks,
    log: TrafficLog,
    slots: Arc<Semaphore>,
    /// Calls that have lost their client and are not yet metered.
    abandoned: TaskTracker,
}

/// Answers any request in origin form. A run without a gateway may call no model.
pub async fn answer(gateway: Option<&Gateway>, request: Request<Body>) -> Response {
    let dialect = if request.uri().path().starts_with("/openai/") { Provider::OpenAi } else { Provider::Anthropic };
    let Some(gateway) = gateway else {
        return failure::reply(dialect, StatusCode::FORBIDDEN, "only agents may call a model");
    };
    let Some(endpoint) = Endpoint::of(request.method(), request.uri()) else {
        return failure::reply(dialect, StatusCode::NOT_FOUND, "this part of the API is out of the sandbox's reach");
    };
    if !headers::presents_token(request.headers(), &gateway.access.token) {
        return failure::reply(dialect, StatusCode::UNAUTHORIZED, "the key is not this turn's token");
    }
    gateway.call(endpoint, request).await.unwrap_or_else(|refusal| {
        // After a request that was cut off, what the provider said last still stands.
        let is_news = endpoint.is_metered() && !matches!(refusal, Refusal::CutOff);
        let (response, diagnosis) = refusal.explain(dialect);
        if is_news {
            gateway.log.call_ended(diagnosis);
        }
        response
    })
}

enum Refusal {
    NoKey,
    OutOfBudget,
    /// The agent went away, or was stopped, in the middle of its request. That says nothing of the provider.
    CutOff,
    Unpriced(String),
    Other(StatusCode, String),
}

impl Refusal {
    fn internal(error: impl ToString) -> Self {
        Self::Other(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }

    fn explain(self, provider: Provider) -> (Response, Option<CallFailure>) {
        match self {
            Self::NoKey => {
                let message = format!("the operator has set no key for {provider}");
                (failure::reply(provider, StatusCode::FORBIDDEN, &message), Some(CallFailure::NoKey(provider)))
            }
            Self::OutOfBudget => (failure::give_up(provider, "the budget is spent"), None),
            Self::CutOff => (failure::reply(provider, StatusCode::BAD_REQUEST, "the request was cut off"), None),
            Self::Unpriced(model) => {
                let message = format!("`{model}` is not this role's model, and has no price");
                (failure::give_up(provider, &message), Some(CallFailure::Unpriced(model)))
            }
            Self::Other(status, message) => {
                (failure::reply(provider, status, &message), Some(failure::refused(status, &message)))
            }
        }
    }
}

impl Gateway {
    pub(in crate::proxy) fn new(access: ModelAccess, client: reqwest::Client, tasks: Tasks, log: TrafficLog) -> Self {
        // Closed, it can still count; and `wait` then returns whenever the count is zero.
        let abandoned = TaskTracker::new();
        abandoned.close();
        Self { access, client, tasks, log, slots: Arc::new(Semaphore::new(MAX_CALLS_AT_ONCE)), abandoned }
    }

    async fn call(&self, endpoint: Endpoint, request: Request<Body>) -> Result<Response, Refusal> {
        // Taken before the body is read, so that it bounds memory too.
        let slot = self.slots.clone().acquire_owned().await.map_err(Refusal::internal)?;
        let (head, body) = request.into_parts();
        let body = read(body).await?;
        let provider = endpoint.provider();
        let upstream =
            self.access.upstreams.iter().find(|upstream| upstream.provider == provider).ok_or(Refusal::NoKey)?;
        let (bytes, wants_bare_names) = (body.len(), upstream.wants_bare_names);
        let vet = move || (vet(endpoint, &body, wants_bare_names), slot);
        let (vetted, slot) = match bytes {
            ..=QUICKLY_VETTED_BYTES => vet(),
            _ => tokio::task::spawn_blocking(vet).await.map_err(Refusal::internal)?,
        };
        let Vetted { model, body, prompt_bytes } =
            vetted.map_err(|unfit| Refusal::Other(StatusCode::BAD_REQUEST, unfit.to_string()))?;

        let headers = headers::to_provider(&head.headers, upstream).map_err(|_| {
            Refusal::Other(StatusCode::UNAUTHORIZED, format!("the key for {provider} has a control character in it"))
        })?;
        let account = match endpoint.is_metered() {
            true => Some(self.open_account(Meter::new(endpoint, model, prompt_bytes), upstream).await?),
            false => None,
        };

        let request = self.client.post(endpoint.url(&upstream.base_url, &head.uri)).headers(headers).body(body);
        let (exchange, response) = Exchange::new(provider, KeyRedactor::new(upstream.secrets()), account);
        let abandoned = self.abandoned.clone();
        self.tasks.spawn_to_completion(async move {
            exchange.run(request, abandoned).await;
            drop(slot);
        });
        response.await.map_err(Refusal::internal)
    }

    async fn open_account(&self, meter: Meter, upstream: &Upstream) -> Result<Account, Refusal> {
        self.abandoned.wait().await;
        let (ledger, tab) = (self.access.meter.clone(), watch::Sender::new(Some(meter.so_far())));
        let (answer, decision) = oneshot::channel();
        let question =
            Question { tab: tab.subscribe(), is_on_paid_host: names::is_paid_host(&upstream.base_url), answer };
        ledger.send(Metering::MaySpend(question)).await.map_err(|_| Refusal::OutOfBudget)?;
        match decision.await {
            Ok(Decision::Allowed) => Ok(Account { meter, tab, ledger, log: self.log.clone() }),
            Ok(Decision::Unpriced) => Err(Refusal::Unpriced(meter.so_far().model)),
            Ok(Decision::OutOfBudget) | Err(_) => Err(Refusal::OutOfBudget),
        }
    }
}

async fn read(body: Body) -> Result<bytes::Bytes, Refusal> {
    let refusal = |status, message: &str| Refusal::Other(status, message.to_owned());
    match timeout(UPLOAD_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err(refusal(StatusCode::PAYLOAD_TOO_LARGE, "the request is larger than 32 MB"))
        }
        Ok(Err(_)) => Err(Refusal::CutOff),
        Err(_) => Err(refusal(StatusCode::BAD_REQUEST, "the request's body did not arrive")),
    }
}
