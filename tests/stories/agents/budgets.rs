//! Caps that stop a build for a person, and caps that park it.

use insta::assert_snapshot;
use serde_json::json;
use stand_ins::github::Issue;
use stand_ins::model::{Failure, Hold, Move, Usage};

use super::cast::*;
use super::tally::{assert_all_booked, until_booked};
use crate::world::*;

/// Each later reply of the turn costs $3.
const DEAR: Move = Move::Bill(Usage { input: 0, output: 200_000, cache_read: 1, cache_write: 0 });

async fn label_two_issues(world: &World) -> [Issue; 2] {
    let issues = [world.open_issue(TITLE, SPEC).await, world.open_issue("Greet guests by name", SPEC).await];
    for issue in &issues {
        world.label(issue).await;
    }
    issues
}

/// The issue's history, while it says that the build waits.
fn waiting(world: &World, issue: &Issue) -> Option<String> {
    world.comments(issue, "history").pop().filter(|history| history.contains("The build resumes by itself"))
}

#[tokio::test]
async fn a_stage_cap_counts_every_round_of_that_stage_and_no_other_stage() {
    let world = World::new().await;
    world.set("budget.stage_usd", json!(2));
    world.agents.on("implementer", |asked| delivers(&format!("echo '# {}' >> greet.sh", asked.round)).costing(1.0));
    world.agents.on("reviewer", |asked| objects(&[["Too slow", "Too loud"][asked.nth]]).costing(1.5));

    let ran = world.run().await;

    assert_has(ran.assert_stopped("budget").report(), "`budget.stage_usd` of $2.00");
    assert_eq!(world.agents.order(), ["implementer", "reviewer", "implementer", "reviewer"]);
    assert_eq!(ran.json["cost_usd"], 5.0);
}

#[tokio::test]
async fn the_default_build_cap_stops_an_agent_mid_turn_and_the_issue_says_where_the_work_is() {
    let world = implemented_by(Kind::Command).await;
    let endless = std::iter::repeat_n(Move::shell("true"), 20);
    world.model.script("implementer", [[DEAR, Move::shell(GOOD_EDIT)].into_iter().chain(endless).collect()]);

    let issue = world.build_issue().await;

    assert_snapshot!("build_cap", steady(&world.escalation(&issue)));
    assert_eq!(world.model.calls().len(), 4);
    assert_has(&world.github.file(REPO, "agent/1-greet-people-by-name", "greet.sh").unwrap(), "${1:+, $1}");
    assert!(world.github.pull_requests(REPO).is_empty());

    world.model.script("implementer", [vec![delivered()]]);
    let stop = world.escalation(&issue);
    let advice = stop.split('`').find(|code| code.starts_with("/agent-build")).unwrap();
    world.maintainer().comments(&issue, advice).await;
    eventually("the advice to lead to a pull request", || world.github.pull_requests(REPO).pop()).await;
}

#[tokio::test]
async fn a_build_cap_that_the_operator_chose_is_firm_and_the_advice_says_who_can_raise_it() {
    let world = World::new().await;
    world.set("budget.build_usd", json!(1)).agents.script("implementer", [delivers(GOOD_EDIT).costing(1.5)]);

    let issue = world.build_issue().await;

    assert_has(&world.escalation(&issue), "have the operator raise `budget.max_build_usd`");
}

#[tokio::test]
async fn a_day_cap_parks_concurrent_builds_after_the_calls_in_flight() {
    let world = implemented_by(Kind::Command).await;
    world.set("budget.day_usd", json!(5));
    // Each build alone has spent less than the cap when it asks for more.
    let (hold, both_paid) = (Hold::new(), world.path("both-paid"));
    world.add("sandbox.read_only", json!(both_paid));
    std::fs::create_dir(&both_paid).unwrap();
    let work = Move::shell(format!("{GOOD_EDIT}; until test -e {}/yes; do sleep 0.05; done", both_paid.display()));
    world.model.always("implementer", vec![DEAR, Move::Hang(hold.clone()), work, delivered()]);

    let issues = label_two_issues(&world).await;
    eventually("both builds to call the model", || (world.model.calls().len() == 2).then_some(())).await;
    hold.release();
    until_booked(&world, |total| total["estimated_calls"] == 0).await;
    std::fs::write(both_paid.join("yes"), "").unwrap();

    for issue in &issues {
        let history = eventually("the build to be parked", || waiting(&world, issue)).await;
        assert_snapshot!("day_cap", steady(&history));
        assert_eq!(world.github.bot_comments(issue).len(), 1);
        assert!(world.github.labels(issue).contains(&"agent-build".into()));
    }
    assert_eq!(world.model.calls().len(), 2);
    assert!(world.agents.order().is_empty());
}

#[tokio::test]
async fn a_run_that_the_day_cap_parked_mid_turn_carries_on_with_its_work_and_session() {
    let world = implemented_by(Kind::Command).await;
    world.set("budget.day_usd", json!(2));
    world.model.script("implementer", [vec![DEAR, Move::shell(GOOD_EDIT), delivered()], vec![delivered()]]);

    run_until_parked(&world, "`budget.day_usd`").await;
    run_until_parked(&world, "Run the same command again after").await;
    assert_eq!(world.model.calls().len(), 1);
    let ran = world.set("budget.day_usd", json!(4)).run().await;

    ran.assert_approved(1);
    assert_good_edit_is_kept(&world, &ran.json);
    assert_eq!(resumed(&world), [false, true]);
    assert_all_booked(&world, &ran.json, 0).await;
}

#[tokio::test]
async fn tokens_with_no_price_have_a_day_cap_too() {
    let world = implemented_by(Kind::Command).await;
    world.set("agents.implementer.model", json!("home-grown")).set("budget.day_tokens", json!(4_000));
    world.model.script("implementer", [good_turn()]);

    run_until_parked(&world, "`budget.day_tokens`").await;

    assert_eq!(world.model.calls().len(), 1);
}

#[tokio::test]
async fn a_repositorys_own_day_cap_counts_that_repository_alone() {
    let world = World::new().await;
    world.set("repositories.acme/shop.budget.day_usd", json!(1));
    world.agents.script("reviewer", [approves().costing(2.0)]);
    world.run().await.assert_approved(1);

    world.build_issue().await;
    let next = world.open_issue("Greet guests by name", SPEC).await;
    world.label(&next).await;

    eventually("the second build to be parked", || waiting(&world, &next)).await;
    assert_eq!((world.github.pull_requests(REPO).len(), world.agents.order().len()), (1, 4));
}

#[tokio::test]
async fn the_hourly_cap_counts_the_launches_of_concurrent_builds() {
    let world = World::new().await;
    world.set("budget.launches_per_hour", json!(3));

    let issues = label_two_issues(&world).await;

    let parked = eventually("a build to be parked", || issues.iter().find_map(|issue| waiting(&world, issue))).await;
    assert_has(&parked, "`budget.launches_per_hour`");
    eventually("the other build's pull request", || world.github.pull_requests(REPO).pop()).await;
    assert_eq!(world.agents.order().len(), 3);
}

#[tokio::test]
async fn a_build_that_the_providers_quota_parked_resumes_by_itself_and_loses_no_round() {
    let world = implemented_by(Kind::Command).await;
    world.configure("gate: sh test.sh\nmax_rounds: 1");
    let limited = vec![Move::shell(GOOD_EDIT), Move::Fail(Failure::rate_limited(3))];
    world.model.script("implementer", [limited.clone(), limited.clone()]).always("implementer", limited);

    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;

    let parked = eventually("the build to be parked", || waiting(&world, &issue)).await;
    assert_has(&parked, "429 Rate limit reached");
    // Only now, since a rest that is over before the work is stored is never shown.
    world.model.always("implementer", vec![delivered()]);
    world.settled(&issue).await;
    assert_has(&world.pull_request().body, "in round 1 of 1");
    let resumed = resumed(&world);
    assert!(resumed.len() >= 3 && !resumed[0] && !resumed[1..].contains(&false), "{resumed:?}");
    assert_eq!((waiting(&world, &issue), world.github.bot_comments(&issue).len()), (None, 1));
}
