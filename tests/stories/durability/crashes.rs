//! `kill -9` at every outward effect of a two-round build, and at random moments.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use rustix::process::Signal;
use stand_ins::github::{Fault, GIT_FETCH, GIT_PUSH, Hold};

use super::*;

/// A call, and how many like it come first.
const EFFECTS: [(&str, &str, usize); 9] = [
    ("POST", TOKENS, 0),
    ("POST", LABELS, 0),
    ("POST", COMMENTS, 0),
    ("POST", GIT_FETCH, 0),
    ("PATCH", COMMENT, 0),
    ("POST", GIT_PUSH, 0),
    ("POST", PULLS, 0),
    ("DELETE", LABEL, 0),
    ("DELETE", LABEL, 1),
];

/// Builds spend most of their time waiting to be taken over, so many fit side by side.
const AT_ONCE: usize = 18;

/// One fewer than would make the build look like the cause.
const KILLS_PER_BUILD: usize = 3;

/// About how many calls and turns a two-round build has.
const EVENTS: usize = 26;

async fn restart_and_check(world: &World, issue: &Issue, kills: usize) {
    world.serve().await;
    world.settled(issue).await;
    until_number(world, None, UNSETTLED, |count| count == 0).await;

    assert_delivered_once(world, issue);
    assert_has(&world.pull_request().body, "approved it** in round 2");
    let mut turns: Vec<(u64, String)> =
        world.agents.all_turns().into_iter().map(|asked| (asked.round, asked.role)).collect();
    assert!(turns.len() <= 4 + kills, "a kill repeats at most the turn that it cut off: {turns:?}");
    turns.dedup();
    assert!(turns.len() == 4 && turns.is_sorted(), "a finished turn was repeated: {turns:?}");
    assert_eq!(number(world, None, r#"SELECT COUNT(*) FROM records WHERE record LIKE '%"value":{"gate"%'"#).await, 3);
    assert_eq!(
        number(world, None, r#"SELECT COUNT(*) FROM records WHERE record LIKE '%"value":{"test_audit"%'"#).await,
        2
    );
    assert_eq!(world.github.bot_check_runs(REPO).len(), 1);
    assert_eq!(number(world, None, "SELECT COUNT(*) FROM builds").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_before_or_after_each_write_lands_loses_and_repeats_nothing() {
    let kill_at = async |((method, route, earlier), landed): ((&str, &str, usize), bool)| {
        let (world, hold) = (two_round_world().await, Hold::new());
        let issue = world.open_issue(TITLE, SPEC).await;
        // Or the token of the first sweep would serve the whole build.
        world.github.expire_tokens();
        (0..earlier).for_each(|_| world.github.intercept(method, route, 1, Fault::pass()));
        world.github.intercept(
            method,
            route,
            1,
            if landed { Fault::hold_after(&hold) } else { Fault::hold_before(&hold) },
        );
        world.label(&issue).await;
        hold.reached().await;
        world.stop_service(Signal::KILL).await;
        hold.discard().await;
        eprintln!("killed at {method} {route}, landed: {landed}");
        restart_and_check(&world, &issue, 1).await;
    };
    let cases = EFFECTS.into_iter().flat_map(|effect| [(effect, false), (effect, true)]);
    stream::iter(cases).for_each_concurrent(AT_ONCE / 2, kill_at).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_in_each_agents_turn_resumes_that_turn_on_the_same_tree() {
    let kill_in = async |(role, round): (&'static str, u64)| {
        let (world, pause) = (two_round_world().await, Pause::new());
        let held = pause.clone();
        world.agents.on(role, move |asked| {
            let act = match (role, asked.round) {
                ("implementer", round) => delivers(&format!("ls; {GOOD_EDIT}; touch round-{round}")),
                (_, 1) => objects(&["A name with a space is cut off"]),
                _ => approves(),
            };
            if asked.round == round { act.paused(&held) } else { act }
        });
        let issue = world.open_issue(TITLE, SPEC).await;
        world.label(&issue).await;
        pause.reached().await;
        world.stop_service(Signal::KILL).await;
        pause.release();
        restart_and_check(&world, &issue, 1).await;
        if role == "implementer" {
            assert_has(&world.agents.turns(role)[round as usize].printed, &format!("round-{round}"));
        }
    };
    let cases = [("implementer", 1), ("reviewer", 1), ("implementer", 2), ("reviewer", 2)];
    stream::iter(cases).for_each_concurrent(None, kill_in).await;
}

/// Returns how many kills hit the build before it had settled.
async fn kill_at_random(seed: u64) -> usize {
    let (world, mut random) = (two_round_world().await, fastrand::Rng::with_seed(seed));
    let issue = world.open_issue(TITLE, SPEC).await;
    let events = || world.github.calls().len() + world.agents.order().len();
    let is_over = || world.github.labels(&issue).is_empty();
    world.label(&issue).await;
    let mut kills = 0;
    for _ in 0..KILLS_PER_BUILD {
        let moment = events() + random.usize(..EVENTS * 2 / KILLS_PER_BUILD);
        eventually("the moment to kill", || (events() >= moment || is_over()).then_some(())).await;
        tokio::time::sleep(Duration::from_millis(random.u64(..250))).await;
        world.stop_service(Signal::KILL).await;
        kills += usize::from(!is_over() || number(&world, None, UNSETTLED).await > 0);
        world.serve().await;
    }
    restart_and_check(&world, &issue, kills).await;
    kills
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_at_seeded_random_moments_lose_and_repeat_nothing() {
    let (wanted, kills) = (scale("KILLS", 6), std::cell::Cell::new(0));
    let seeds = stream::iter(1..).take_while(|_| std::future::ready(kills.get() < wanted));
    let mut builds = seeds.map(kill_at_random).buffer_unordered(wanted.div_ceil(2).min(AT_ONCE));
    let mut delivered = 0;
    while let Some(hits) = builds.next().await {
        kills.set(kills.get() + hits);
        delivered += 1;
    }
    eprintln!("{} kills in {delivered} builds: none lost, none duplicated", kills.get());
}
