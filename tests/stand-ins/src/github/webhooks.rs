//! Webhooks: built from state, checked against GitHub's schemas, signed and sent.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use serde_json::Value;
use sha2::Sha256;

use super::server::Shared;
use super::state::now;
use super::{GitHub, app, openapi};

const ANSWER_WITHIN: Duration = Duration::from_secs(10);

/// It keeps no connection, since each test has a runtime of its own, and needs no certificates on loopback.
pub static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let builder = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).tls_certs_only([]);
    builder.redirect(reqwest::redirect::Policy::none()).build().expect("an HTTP client")
});

/// Something that happened, with the state as it was then.
pub struct Notice {
    pub event: &'static str,
    pub payload: Value,
}

impl Notice {
    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.payload[field] = value;
        self
    }

    pub fn with_all(mut self, mut fields: Value) -> Self {
        self.payload.as_object_mut().expect("an object").append(fields.as_object_mut().expect("an object"));
        self
    }

    fn is_wanted(&self, shared: &Shared) -> bool {
        let state = shared.state();
        let is_subscribed = self.event == "installation" || state.events().iter().any(|event| *event == self.event);
        state.webhook_url.is_some() && is_subscribed
    }

    fn into_delivery(mut self, shared: &Arc<Shared>) -> Delivery {
        let name = [self.event]
            .into_iter()
            .chain(self.payload["action"].as_str())
            .collect::<Vec<_>>()
            .join("-")
            .replace('_', "-");
        let operation = openapi::webhooks().operation("POST", &name);
        let schema = operation.body.as_ref().expect("a webhook has a payload");
        schema.complete(&mut self.payload);
        let problems = schema.problems(&self.payload);
        shared.state().violations.extend(problems.iter().map(|it| format!("the stand-in's {name} is wrong {it}")));
        Delivery::new(shared, self.event, self.payload.to_string().into())
    }
}

/// Sends the events that the App's own call caused, without making that call wait.
pub fn send_outbox(shared: &Arc<Shared>) {
    let mut notices = std::mem::take(&mut shared.state().outbox);
    notices.retain(|notice| notice.is_wanted(shared));
    let deliveries: Vec<_> = notices.into_iter().map(|notice| notice.into_delivery(shared)).collect();
    let sending = shared.sending.clone();
    sending.send_modify(|batches| *batches += 1);
    tokio::spawn(async move {
        for delivery in deliveries {
            delivery.send().await;
        }
        sending.send_modify(|batches| *batches -= 1);
    });
}

/// The webhooks for something that a person has just done. The main one comes first.
///
/// Awaiting it sends those to which the App subscribes, and gives the first one's status. That is `None` if nothing
/// changed, the App subscribes to none, no URL is set, or nobody answered.
#[must_use = "the state has changed, but no webhook is sent until this is awaited"]
pub struct Event {
    pub(super) shared: Arc<Shared>,
    pub(super) notices: Vec<Notice>,
}

impl Event {
    /// Keeps the main webhook back, for the test to send later, twice, altered or never. The others are lost.
    pub fn withheld(self) -> Delivery {
        self.notices
            .into_iter()
            .next()
            .expect("the action changed nothing, so it has no webhook")
            .into_delivery(&self.shared)
    }

    /// Keeps them all back, whether or not the App subscribes to them.
    pub fn all_withheld(self) -> Vec<Delivery> {
        self.notices.into_iter().map(|notice| notice.into_delivery(&self.shared)).collect()
    }
}

impl IntoFuture for Event {
    type Output = Option<u16>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { shared, notices } = self;
        Box::pin(async move {
            let mut statuses = Vec::new();
            for notice in notices.into_iter().filter(|notice| notice.is_wanted(&shared)) {
                statuses.push(notice.into_delivery(&shared).send().await);
            }
            *statuses.first()?
        })
    }
}

/// An [`Event`] that made something. Awaiting it sends the webhook and gives that thing.
#[must_use = "the state has changed, but no webhook is sent until this is awaited"]
pub struct Creation<T> {
    pub(super) created: T,
    pub(super) event: Event,
}

impl<T> Creation<T> {
    pub fn withheld(self) -> (T, Delivery) {
        (self.created, self.event.withheld())
    }

    pub fn all_withheld(self) -> (T, Vec<Delivery>) {
        (self.created, self.event.all_withheld())
    }
}

impl<T: Send + 'static> IntoFuture for Creation<T> {
    type Output = T;
    type IntoFuture = BoxFuture<'static, T>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            self.event.await;
            self.created
        })
    }
}

/// One webhook. Its variants and repeats share its GUID, as redeliveries do.
#[derive(Clone)]
pub struct Delivery {
    shared: Arc<Shared>,
    guid: String,
    event: String,
    json: Bytes,
    form_encoded: bool,
    signature: Signature,
}

#[derive(Clone)]
enum Signature {
    Secret(String),
    Header(Option<String>),
}

/// One try at a delivery.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub guid: String,
    pub event: String,
    /// Null when the body was not JSON.
    pub payload: Value,
    /// `None` when nobody answered in time.
    pub status: Option<u16>,
    pub at: Timestamp,
}

impl Delivery {
    fn new(shared: &Arc<Shared>, event: &str, json: Bytes) -> Self {
        Self {
            shared: shared.clone(),
            guid: uuid::Uuid::new_v4().to_string(),
            event: event.to_owned(),
            json,
            form_encoded: false,
            signature: Signature::Secret(shared.webhook_secret.clone()),
        }
    }

    pub fn guid(&self) -> &str {
        &self.guid
    }

    pub fn event(&self) -> &str {
        &self.event
    }

    pub fn payload(&self) -> Value {
        serde_json::from_slice(&self.json).unwrap_or_default()
    }

    /// The result is not checked against the schema.
    pub fn edited(&self, edit: impl FnOnce(&mut Value)) -> Self {
        let mut payload = self.payload();
        edit(&mut payload);
        Self { json: payload.to_string().into(), ..self.clone() }
    }

    pub fn with_new_guid(&self) -> Self {
        Self { guid: uuid::Uuid::new_v4().to_string(), ..self.clone() }
    }

    pub fn form_encoded(&self) -> Self {
        Self { form_encoded: true, ..self.clone() }
    }

    pub fn signed_with(&self, secret: &str) -> Self {
        Self { signature: Signature::Secret(secret.to_owned()), ..self.clone() }
    }

    /// The whole value of `X-Hub-Signature-256`, or `None` to leave the header out.
    pub fn with_signature(&self, header: Option<&str>) -> Self {
        Self { signature: Signature::Header(header.map(Into::into)), ..self.clone() }
    }

    /// Sends it whether or not the App subscribes to the event. Gives `None` when nobody answers in time.
    pub async fn send(&self) -> Option<u16> {
        let url = self.shared.state().webhook_url.clone().expect("`deliver_to` is called before a delivery is sent");
        let (content_type, body) = if self.form_encoded {
            let encoded: String = url::form_urlencoded::byte_serialize(&self.json).collect();
            ("application/x-www-form-urlencoded", format!("payload={encoded}").into())
        } else {
            ("application/json", self.json.clone())
        };
        let signature = match &self.signature {
            Signature::Secret(secret) => Some(sign(secret, &body)),
            Signature::Header(header) => header.clone(),
        };
        let mut request = CLIENT
            .post(url)
            .timeout(ANSWER_WITHIN)
            .header("user-agent", "GitHub-Hookshot/stand-in")
            .header("content-type", content_type)
            .header("x-github-event", &self.event)
            .header("x-github-delivery", &self.guid)
            .header("x-github-hook-id", 1)
            .header("x-github-hook-installation-target-type", "integration")
            .header("x-github-hook-installation-target-id", app::ID);
        if let Some(signature) = signature {
            request = request.header("x-hub-signature-256", signature);
        }
        let status = request.body(body).send().await.ok().map(|answer| answer.status().as_u16());
        let attempt =
            Attempt { guid: self.guid.clone(), event: self.event.clone(), payload: self.payload(), status, at: now() };
        self.shared.state().attempts.push(attempt);
        status
    }
}

pub fn sign(secret: &str, body: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    format!("sha256={}", hex::encode(mac.chain_update(body).finalize().into_bytes()))
}

impl GitHub {
    /// Sets the App's webhook URL. Call it again when the service restarts on another port.
    pub fn deliver_to(&self, webhook_url: &str) {
        self.shared.state().webhook_url = Some(webhook_url.to_owned());
    }

    /// A signed delivery of any event with any body, unchecked.
    pub fn delivery(&self, event: &str, body: impl Into<Bytes>) -> Delivery {
        Delivery::new(&self.shared, event, body.into())
    }

    /// Every try so far, in the order that they ended.
    pub fn attempts(&self) -> Vec<Attempt> {
        self.shared.state().attempts.clone()
    }

    /// Waits until the webhooks for the App's own calls so far have been tried.
    pub async fn settle(&self) {
        self.shared.sending.subscribe().wait_for(|batches| *batches == 0).await.expect("the sender is our own");
    }
}
