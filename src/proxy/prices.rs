//! What tokens cost: the shipped list prices, under the operator's overrides.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Usage;

/// US dollars per million tokens. An absent cache price means the input price.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Shipped {
    models: BTreeMap<String, Price>,
    long_prompts: Vec<LongPrompt>,
}

/// A surcharge on the whole of a call whose prompt has more than `above` tokens.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPrompt {
    above: u64,
    input_times: f64,
    output_times: f64,
    models: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Prices {
    overrides: BTreeMap<String, Price>,
    shipped: Arc<Shipped>,
}

impl Prices {
    pub fn new(overrides: BTreeMap<String, Price>) -> anyhow::Result<Self> {
        let shipped: Shipped =
            serde_saphyr::from_str(include_str!("prices.yml")).context("the shipped prices are unreadable")?;
        for (model, price) in overrides.iter().chain(&shipped.models) {
            let rates = [Some(price.input), Some(price.output), price.cache_read, price.cache_write];
            let valid = rates.into_iter().flatten().all(|rate| rate.is_finite() && rate >= 0.0);
            ensure!(valid, "the prices of `{model}` must be finite and not negative");
        }
        Ok(Self { overrides, shipped: Arc::new(shipped) })
    }

    /// The cost of one call, or `None` when the model has no price.
    /// Add up costs, not usages: some models charge more for a long prompt.
    pub fn cost_micro_usd(&self, model: &str, usage: Usage) -> Option<u64> {
        let (price, surcharge) = match find(&self.overrides, model) {
            Some((_, price)) => (price, None),
            None => {
                let (name, price) = find(&self.shipped.models, model)?;
                let applies = |long: &&LongPrompt| usage.prompt() > long.above && long.models.contains(name);
                (price, self.shipped.long_prompts.iter().find(applies))
            }
        };
        let input = usage.input as f64 * price.input
            + usage.cache_read as f64 * price.cache_read.unwrap_or(price.input)
            + usage.cache_write as f64 * price.cache_write.unwrap_or(price.input);
        let output = usage.output as f64 * price.output;
        let cost = surcharge.map_or(input + output, |long| input * long.input_times + output * long.output_times);
        Some((cost.round() as u64).max(u64::from(cost > 0.0)))
    }
}

fn find<'a>(prices: &'a BTreeMap<String, Price>, model: &str) -> Option<(&'a String, &'a Price)> {
    prices.get_key_value(model).or_else(|| prices.get_key_value(without_date(model)?))
}

fn without_date(model: &str) -> Option<&str> {
    ["-20######", "-20##-##-##"].into_iter().find_map(|shape| {
        let (base, date) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(byte, wanted): (u8, u8)| if wanted == b'#' { byte.is_ascii_digit() } else { byte == wanted };
        date.bytes().zip(shape.bytes()).all(fits).then_some(base)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const USAGE: Usage = Usage { input: 1000, output: 100, cache_read: 10_000, cache_write: 2000 };

    fn shipped() -> Prices {
        Prices::new(BTreeMap::new()).unwrap()
    }

    fn overriding(model: &str, input: f64, output: f64) -> anyhow::Result<Prices> {
        Prices::new([(model.to_owned(), Price { input, output, cache_read: None, cache_write: None })].into())
    }

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        assert_eq!(shipped().cost_micro_usd("claude-opus-5-6", USAGE), Some(4000 + 2000 + 2000 + 10_000));
        assert_eq!(shipped().cost_micro_usd("gpt-6.3-astra", USAGE), Some(8000 + 4000 + 4000 + 20_000));
    }

    #[test]
    fn a_dated_snapshot_costs_what_its_model_costs() {
        let prices = shipped();
        for (dated, base) in [("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"), ("gpt-5-2025-08-07", "gpt-5")] {
            assert_eq!(prices.cost_micro_usd(dated, USAGE).unwrap(), prices.cost_micro_usd(base, USAGE).unwrap());
        }
    }

    #[test]
    fn a_similar_name_has_no_price() {
        let prices = shipped();
        for model in ["", "gpt-5-huge", "claude-opus-5-99", "claude-opus", "gpt-5-12345678", "gpt-5-2025", "ééééééé"]
        {
            assert_eq!(prices.cost_micro_usd(model, USAGE), None, "{model}");
        }
    }

    #[test]
    fn an_override_wins_and_its_cache_prices_default_to_its_input_price() {
        let prices = overriding("gpt-5", 1.0, 2.0).unwrap();
        assert_eq!(prices.cost_micro_usd("gpt-5-2025-08-07", USAGE), Some(13_200));
    }

    #[test]
    fn a_long_prompt_raises_the_price_of_the_whole_call() {
        let prices = shipped();
        let cost = |input| prices.cost_micro_usd("gpt-6.3-astra", Usage { input, output: 10, ..Usage::default() });
        assert_eq!(cost(272_000), Some(272_000 * 8 + 400));
        assert_eq!(cost(272_001), Some(272_001 * 16 + 600));
    }

    #[test]
    fn every_surcharge_names_a_priced_model() {
        let shipped = shipped().shipped;
        for model in shipped.long_prompts.iter().flat_map(|long| &long.models) {
            assert!(shipped.models.contains_key(model), "{model}");
        }
    }

    #[test]
    fn only_a_free_model_costs_nothing() {
        let token = Usage { input: 1, ..Usage::default() };
        assert_eq!(overriding("local", 0.01, 0.0).unwrap().cost_micro_usd("local", token), Some(1));
        assert_eq!(overriding("local", 0.0, 0.0).unwrap().cost_micro_usd("local", token), Some(0));
    }

    #[test]
    fn a_negative_or_endless_price_is_refused_by_name() {
        for rate in [-1.0, f64::NAN, f64::INFINITY] {
            assert!(overriding("local", 1.0, rate).unwrap_err().to_string().contains("`local`"));
        }
    }
}
