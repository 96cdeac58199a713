//! Cost, time and cache hit rate by stage.

use agent_build_core::money::{Spend, Usd};

use super::{View, document, duration, folded, gate};

pub fn by_stage(view: &View) -> String {
    if view.totals.is_empty() {
        return String::new();
    }
    let mut table = String::from("| Stage | Time | Cost | Tokens in / out | Cache hits |\n|---|--:|--:|--:|--:|\n");
    for total in &view.totals {
        let spend = &total.spend;
        let used = spend.cache_hit_rate().map_or(" | ".into(), |rate| format!("{} | {rate}%", tokens(spend)));
        let spent = if spend.calls == 0 { String::new() } else { cost(spend) };
        table += &format!("| {} | {} | {spent} | {used} |\n", total.stage, duration(total.millis));
    }
    let all: Spend = view.totals.iter().map(|total| total.spend).sum();
    let millis = view.totals.iter().map(|total| total.millis).sum();
    folded(&format!("Cost: {}. Time: {}.", cost(&all), duration(millis)), &document([table, gate::sent(view)]))
}

/// An unknown price is never shown as nothing.
pub fn cost(spend: &Spend) -> String {
    let about = if spend.estimated_calls > 0 { "about " } else { "" };
    match (spend.cost_usd, spend.unpriced_tokens) {
        (known, 0) => format!("{about}{known}"),
        (Usd(0), unpriced) => format!("unknown ({unpriced} tokens with no price)"),
        (known, unpriced) => format!("{about}{known} + unknown ({unpriced} tokens with no price)"),
    }
}

pub fn tokens(spend: &Spend) -> String {
    format!("{} / {}", spend.input_tokens + spend.cache_read_tokens + spend.cache_write_tokens, spend.output_tokens)
}
