//! What the random plays do not reach: picks from a backlog, and states that were damaged.

use agent_build_core::*;
use serde_json::json;

use crate::play::{limits, standing_on, synced, tree};

fn at_work(mut build: Build) -> Build {
    let base = tree(7);
    let branch_base = standing_on(base.clone(), base.clone());
    build.apply(Outcome::Screened(vec![]));
    build.apply(Outcome::Synced(synced(branch_base, base, limits(3, false)).into()));
    build
}

fn after_choosing(items: &[Option<u64>]) -> Build {
    let mut build = at_work(Build::to_pick("Next".into(), vec![4, 5], Options::default()));
    for item in items {
        assert!(matches!(build.next(), Some(Step::Agent(Turn { job: Job::Choose, .. }))));
        let result = TurnResult::Report(Report::Choice(Choice { item: *item, reason: "why".into() }));
        build.apply(Outcome::Turn { work: None, result });
    }
    build
}

#[test]
fn a_pick_makes_no_attempt_and_ends_for_good_once_it_is_announced() {
    let mut build = after_choosing(&[Some(9), Some(5)]);
    assert_eq!(build.next(), Some(Step::Publish(Publish::Pick)));

    build.apply(Outcome::Published(None));

    assert_eq!((build.status(), build.pick().unwrap().item, build.stop()), (Status::Picked, 5, None));
    assert!(build.attempt().is_none() && build.next().is_none() && !build.may_go_on());
}

#[test]
fn a_pick_stops_when_nothing_is_ready_or_the_pm_twice_names_what_is_not_on_offer() {
    assert_eq!(after_choosing(&[None]).reason(), Some("nothing_ready"));
    assert_eq!(after_choosing(&[Some(9), Some(8)]).reason(), Some("agent_failed"));
}

#[test]
fn a_state_that_cannot_be_stops_the_build_as_a_bug() {
    let spec = Spec { title: "title".into(), criteria: numbered(["criterion".into()]), origin: SpecOrigin::Body };
    let sound = json!(at_work(Build::new(spec, Options::default())));
    let damages = ["proving", "reviewing", "polishing"].map(|state| ("/attempt/state", json!(state)));
    for (pointer, value) in damages.into_iter().chain([("/attempt", json!(null))]) {
        let mut state = sound.clone();
        *state.pointer_mut(pointer).unwrap() = value;
        let mut build: Build = serde_json::from_value(state).unwrap();

        let Some(Step::Abort(stop)) = build.next() else { panic!("{:?}", build.next()) };
        build.apply(Outcome::Stopped(stop));

        assert!(matches!(build.stop(), Some(Stop::Environment(why)) if why.remedy.contains("bug")));
        assert_eq!(build.next(), Some(Step::Publish(Publish::Stop)));
    }
}
