//! GitHub's record of the webhooks that it has sent.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::transport::{MAX_PAGES, PAGE_SIZE, escaped};
use super::{Answer, App, Event};
use crate::config::Settings;

/// One try at a delivery. Its repeats have the same `guid`.
#[derive(Deserialize)]
pub struct DeliveryAttempt {
    id: u64,
    pub guid: String,
    pub delivered_at: Timestamp,
    pub status_code: Option<i64>,
    event: String,
    action: Option<String>,
}

impl DeliveryAttempt {
    pub fn was_taken(&self) -> bool {
        matches!(self.status_code, Some(200..300))
    }
}

impl App {
    /// One attempt for each delivery that may concern us and has never been accepted, oldest first.
    pub async fn failed_deliveries(&self, since: Timestamp) -> Answer<Vec<DeliveryAttempt>> {
        let (mut failed, mut settled, mut cursor) = (Vec::new(), HashSet::new(), String::new());
        // What lies beyond the last page is left to the sweep.
        for _ in 0..MAX_PAGES {
            let reply = self.get(&format!("/app/hook/deliveries?per_page={PAGE_SIZE}{cursor}")).await?;
            let page: Vec<DeliveryAttempt> = reply.json()?;
            let is_last = page.last().is_none_or(|oldest| oldest.delivered_at < since);
            for attempt in page.into_iter().filter(|it| Event::may_concern_us(&it.event, it.action.as_deref())) {
                if attempt.was_taken() {
                    settled.insert(attempt.guid);
                } else if attempt.delivered_at >= since {
                    failed.push(attempt);
                }
            }
            let next = reply.next.as_ref().and_then(|next| next.query_pairs().find(|(name, _)| name == "cursor"));
            match next {
                Some((_, next)) if !is_last => cursor = format!("&cursor={}", escaped(&next)),
                _ => break,
            }
        }
        Ok(failed.into_iter().rev().filter(|attempt| settled.insert(attempt.guid.clone())).collect())
    }

    /// The newest delivery of any kind, also GitHub's first ping.
    pub async fn last_delivery(&self) -> Answer<Option<DeliveryAttempt>> {
        Ok(self.get("/app/hook/deliveries?per_page=1").await?.json::<Vec<DeliveryAttempt>>()?.pop())
    }

    /// `None` when it is not our business, or cannot be read.
    pub async fn delivered_event(&self, attempt: &DeliveryAttempt, settings: &Settings) -> Answer<Option<Event>> {
        #[derive(Deserialize)]
        struct RawDelivery {
            request: Request,
        }
        #[derive(Deserialize)]
        struct Request {
            payload: Option<Box<RawValue>>,
        }
        let delivery: RawDelivery = self.get(&format!("/app/hook/deliveries/{}", attempt.id)).await?.json()?;
        let parse = |payload: Box<RawValue>| Event::parse(&attempt.event, payload.get().as_bytes(), settings).ok()?;
        Ok(delivery.request.payload.and_then(parse))
    }
}
