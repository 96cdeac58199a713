//! `GET /metrics`. Builds, time and money come from the database, so they cover every worker.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::store::{ListFilter, Store, Within, now};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const DAY: i64 = 24 * 3600;

type Labels = Vec<(&'static str, String)>;
type Totals = Family<Labels, Counter<f64, AtomicU64>>;

/// What only this process knows.
pub struct Metrics {
    deliveries: Family<[(&'static str, u16); 1], Counter>,
    answer_seconds: Histogram,
    totals: Mutex<HashMap<&'static str, Totals>>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            deliveries: Family::default(),
            answer_seconds: Histogram::new(exponential_buckets(0.001, 4.0, 8)),
            totals: Mutex::default(),
        }
    }
}

impl Metrics {
    pub fn count_delivery(&self, status: http::StatusCode, took: std::time::Duration) {
        self.deliveries.get_or_create(&[("code", status.as_u16())]).inc();
        self.answer_seconds.observe(took.as_secs_f64());
    }

    pub async fn text(&self, store: &Store) -> anyhow::Result<String> {
        let today = store.ledger().spent(Within::Since(now() - now().rem_euclid(DAY))).await?;
        let (spend, work) = (store.ledger().spent(Within::Since(0)).await?, store.statistics().time_at_work(0).await?);
        let (queued, unhandled) = store.statistics().backlog().await?;
        let needing = store.lists().count_on(ListFilter::NeedsPerson, u64::MAX).await?;
        let census = store.statistics().census().await?.into_iter();
        let census = census.map(|(status, reason, count)| (vec![("status", status), ("reason", reason)], count as f64));
        let of_kind = |(kind, value): (&str, f64)| (vec![("kind", kind.to_owned())], value);
        let tokens = [spend.input_tokens, spend.output_tokens, spend.cache_read_tokens, spend.cache_write_tokens];
        let tokens = ["input", "output", "cache_read", "cache_write"].into_iter().zip(tokens.map(|count| count as f64));
        let seconds = ["model", "gate", "setup"].into_iter().zip(work.map(|millis| millis as f64 / 1e3));
        let one = |value: f64| vec![(Labels::new(), value)];

        let mut registry = Registry::with_prefix("agent_build");
        registry.register("deliveries", "Webhook deliveries, by the answer's status code", self.deliveries.clone());
        registry.register("delivery_answer_seconds", "How long they waited for it", self.answer_seconds.clone());
        for (name, help, values) in [
            ("deliveries_unhandled", "Deliveries that are stored and not handled yet", one(unhandled as f64)),
            ("builds", "Stored builds", census.collect()),
            ("builds_queued", "Builds that wait for a worker", one(queued as f64)),
            ("builds_needing_person", "Builds that wait for someone to act", one(needing as f64)),
            ("cost_today_usd", "Model spending since midnight UTC", one(today.cost_usd.into())),
        ] {
            let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
            for (labels, value) in values {
                family.get_or_create(&labels).set(value);
            }
            registry.register(name, help, family);
        }
        // A call under way is booked by an estimate. If that shrank, it would look like a counter's reset.
        let mut totals = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, help, values) in [
            ("cost_usd", "Model spending", one(spend.cost_usd.into())),
            ("tokens", "Tokens", tokens.map(of_kind).collect()),
            ("work_seconds", "Time in turns, checks and set-up", seconds.map(of_kind).collect()),
        ] {
            let family = totals.entry(name).or_default();
            for (labels, value) in values {
                let counter = family.get_or_create(&labels);
                counter.inc_by((value - counter.get()).max(0.0));
            }
            registry.register(name, help, family.clone());
        }
        let mut text = String::new();
        encode(&mut text, &registry)?;
        Ok(text)
    }
}
