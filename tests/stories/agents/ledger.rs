//! What is booked, at which price, and where people see it.

use insta::assert_snapshot;
use serde_json::json;
use stand_ins::model::{Cli, Dialect, Move, Usage};

use super::cast::*;
use super::tally::{assert_all_booked, costs, tokens};
use crate::world::*;

fn cost_table(text: &str) -> String {
    let table = &text[text.find("<details><summary>Cost").unwrap()..];
    steady(table.split_inclusive("</details>\n").next().unwrap())
}

#[tokio::test]
async fn claude_builds_and_codex_reviews_and_each_stage_shows_its_cost() {
    let world = World::new().await;
    world.cast("implementer", Cli::Claude).set("agents.implementer.model", json!("claude-sonnet-5-6"));
    world.cast("reviewer", Cli::Codex).set("agents.reviewer.model", json!("gpt-6.2-sol"));
    world.model.script("implementer", [good_turn()]);
    let long = Usage { input: 8_000, output: 1_500, cache_read: 72_000, cache_write: 0 };
    world.model.script("reviewer", [vec![Move::Bill(long), Move::shell("sh greet.sh Ada"), approved()]]);

    let issue = world.build_issue().await;

    let (built, reviewed) = (only(world.model.turns("implementer")), only(world.model.turns("reviewer")));
    assert_eq!((built.dialect, &*built.model), (Dialect::Anthropic, "claude-sonnet-5-6"));
    assert_eq!((reviewed.dialect, &*reviewed.model), (Dialect::OpenAi, "gpt-6.2-sol"));
    assert_has(&only(reviewed.tool_results), "Hello, Ada");

    let table = cost_table(&world.pull_request().body);
    assert_eq!(cost_table(&world.history(&issue)), table);
    assert_snapshot!("cost_by_stage", table);

    let costs = costs(&world).await;
    let day = costs["rows"][0]["day"].as_str().unwrap();
    assert_eq!(tokens(&costs["rows"][0]), world.model.usage_of("implementer"));
    assert_eq!(tokens(&costs["rows"][1]), world.model.usage_of("reviewer"));
    assert_snapshot!("cost_as_json", format!("{costs:#}").replace(day, "YYYY-MM-DD"));
    assert_snapshot!("cost_as_text", world.cli(&["cost"]).await.stdout.replace(day, "YYYY-MM-DD"));
}

#[tokio::test]
async fn an_agents_own_cost_counts_only_when_nothing_was_metered() {
    let world = implemented_by(Kind::Command).await;
    world.model.script("implementer", [good_turn()]);
    world.agents.script("reviewer", [approves().costing(0.25)]);

    let ran = world.run().await;

    // The implementer claims $7 for two calls that cost $0.008775 each.
    assert_eq!(ran.assert_approved(1).json["cost_usd"], 0.26755);
}

#[tokio::test]
async fn an_operators_price_wins_over_the_shipped_one() {
    let world = implemented_by(Kind::Command).await;
    let price = json!({"input": 100, "output": 1000, "cache_read": 10, "cache_write": 200});
    world.set("prices.claude-sonnet-4-5", price);
    world.model.script("implementer", [good_turn()]);

    let ran = world.run().await;

    // Twice 0.10 + 0.20 + 0.03 + 0.10.
    assert_eq!(ran.assert_approved(1).json["cost_usd"], 0.86);
    assert_all_booked(&world, &ran.json, 0).await;
}

#[tokio::test]
async fn an_unknown_price_is_shown_as_unknown_and_capped_by_tokens() {
    let world = implemented_by(Kind::Command).await;
    world.set("agents.implementer.model", json!("home-grown")).set("budget.build_tokens", json!(5_000));
    world.model.script("implementer", [vec![Move::shell(GOOD_EDIT), Move::shell("true"), delivered()]]);

    let ran = world.run().await;

    ran.assert_stopped("budget");
    assert_has(ran.report(), "`budget.build_tokens` of 5000 tokens");
    assert!(ran.json["cost_usd"].is_null());
    for text in [ran.report(), &world.cli(&["cost"]).await.stdout] {
        assert_has(text, "unknown (9400 tokens with no price)");
        assert_lacks(text, "$0");
    }
    assert_good_edit_is_kept(&world, &ran.json);
    assert_all_booked(&world, &ran.json, 0).await;
}

#[tokio::test]
async fn a_stream_that_breaks_is_booked_beside_the_call_that_replaces_it() {
    let world = implemented_by(Kind::Claude).await;
    world.model.script("implementer", [vec![Move::BreakStream, Move::shell(GOOD_EDIT), delivered()]]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_all_booked(&world, &ran.json, 1).await;
}

#[tokio::test]
async fn a_missing_key_is_named() {
    let world = implemented_by(Kind::Command).await;
    world.set_env("ANTHROPIC_API_KEY", "");

    let ran = world.run().await;

    assert_has(ran.assert_stopped("environment").report(), "`ANTHROPIC_API_KEY`");
    assert_all_booked(&world, &ran.json, 0).await;
}

#[tokio::test]
async fn a_role_with_a_priced_model_cannot_call_one_with_no_price() {
    let world = World::new().await;
    let call = r#"curl -s -o /dev/null -w '%{http_code}' -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages" \
                  -d '{"model": "home-grown", "max_tokens": 1, "messages": []}'"#;
    world.set("agents.implementer.model", json!("claude-sonnet-4-5"));
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(call)]);

    world.run().await.assert_approved(1);

    assert_eq!((world.agents.turns("implementer")[0].printed.as_str(), world.model.calls().len()), ("402", 0));
}
