//! Holds the ledger against the model API's own count.

use std::time::Duration;

use serde_json::Value;
use stand_ins::model::Usage;

use crate::world::*;

/// What `cost --json` prints.
pub async fn costs(world: &World) -> Value {
    let output = world.cli(&["cost", "--json"]).await;
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"))
}

/// Polls the ledger's total while a build runs.
pub async fn until_booked(world: &World, is_there: impl Fn(&Value) -> bool) {
    let poll = async { while !is_there(&costs(world).await["total"]) {} };
    tokio::time::timeout(Duration::from_secs(120), poll).await.expect("the ledger should catch up");
}

pub fn tokens(spend: &Value) -> Usage {
    let count = |key: &str| spend[key].as_u64().unwrap();
    Usage {
        input: count("input_tokens"),
        output: count("output_tokens"),
        cache_read: count("cache_read_tokens"),
        cache_write: count("cache_write_tokens"),
    }
}

/// For a world with one build, of which `cut_off` calls never ended.
pub async fn assert_all_booked(world: &World, summary: &Value, cut_off: u64) {
    let booked = &summary["usage"];
    assert_eq!(&costs(world).await["total"], booked);
    assert_eq!(booked["estimated_calls"], cut_off, "{booked}");

    let answered: Vec<_> = world.model.calls().into_iter().filter(|call| call.status == 200).collect();
    assert_eq!(booked["calls"], answered.len());
    // A call that was cut off before it reported anything has its input estimated from its length.
    let unreported = answered.iter().filter(|call| call.usage == Usage::default());
    let unreported_bytes = unreported.map(|call| call.body.len() as u64).sum::<u64>();
    let (booked, counted) = (tokens(booked), world.model.usage());
    let estimate = unreported_bytes / 5..=unreported_bytes / 3;
    assert!(booked.input.checked_sub(counted.input).is_some_and(|more| estimate.contains(&more)), "{booked:?}");
    assert_eq!(booked, Usage { input: booked.input, ..counted });
}
