//! Money and tokens, as the ledger adds them up.

use std::borrow::Cow;
use std::fmt;
use std::iter::Sum;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

const MICRO: f64 = 1e6;

/// Millionths of a dollar, so that sums are exact. People and programs see dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Usd(pub u64);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Spend {
    pub calls: u64,
    /// Input that no cache served.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// The cost of the calls whose price is known.
    pub cost_usd: Usd,
    /// The tokens of the calls whose price is not.
    pub unpriced_tokens: u64,
    /// Calls that ended before the provider gave their usage, or whose price is a cautious guess.
    pub estimated_calls: u64,
}

impl JsonSchema for Usd {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Usd".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "minimum": 0})
    }
}

impl Usd {
    pub const fn whole(dollars: u64) -> Self {
        Self(dollars * 1_000_000)
    }
}

impl TryFrom<f64> for Usd {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        if (0.0..=1e9).contains(&dollars) {
            Ok(Self((dollars * MICRO).round() as u64))
        } else {
            Err("expected dollars, from 0 to a billion")
        }
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / MICRO
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = if (1..10_000).contains(&self.0) { 4 } else { 2 };
        write!(f, "${:.places$}", f64::from(*self))
    }
}

impl Spend {
    /// The share of all input that was read from the provider's cache, in percent.
    pub fn cache_hit_rate(&self) -> Option<u64> {
        (self.cache_read_tokens * 100).checked_div(self.input_tokens + self.cache_read_tokens + self.cache_write_tokens)
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, one| Self {
            calls: all.calls + one.calls,
            input_tokens: all.input_tokens + one.input_tokens,
            output_tokens: all.output_tokens + one.output_tokens,
            cache_read_tokens: all.cache_read_tokens + one.cache_read_tokens,
            cache_write_tokens: all.cache_write_tokens + one.cache_write_tokens,
            cost_usd: Usd(all.cost_usd.0 + one.cost_usd.0),
            unpriced_tokens: all.unpriced_tokens + one.unpriced_tokens,
            estimated_calls: all.estimated_calls + one.estimated_calls,
        })
    }
}

/// What one stage of a build has taken so far.
#[derive(Debug, Clone, PartialEq)]
pub struct StageTotal {
    pub stage: String,
    pub millis: u64,
    pub spend: Spend,
}
