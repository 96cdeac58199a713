//! Plays random outcomes and inputs against a build, beside a witness that keeps its own account.

pub mod plans;
pub mod single;

use std::cell::RefCell;
use std::collections::BTreeSet;

use agent_build_core::{Criterion, *};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

/// Chooses outcomes. It rolls 0, the healthy case, once its tape has run out.
struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn roll(&mut self, sides: u8) -> u8 {
        self.0.next().unwrap_or(0) % sides
    }

    fn one_in(&mut self, sides: u8) -> bool {
        self.roll(sides) == 1
    }
}

const BASE: u8 = 7;

pub fn tree(number: u8) -> TreeId {
    TreeId(number.to_string())
}

pub fn work_report(status: WorkStatus, disputes: Vec<Dispute>) -> WorkReport {
    WorkReport {
        status,
        summary: "done".into(),
        note: String::new(),
        proposed_commits: vec![],
        disputes,
        coverage: Coverage::default(),
        replies: Default::default(),
        step_proves: vec![],
        insights: vec![],
    }
}

pub fn limits(max_rounds: u8, tests_first: bool) -> Limits {
    let (max_iterations, reviews) = (MAX_ITERATIONS, true);
    Limits {
        max_rounds,
        max_iterations,
        tests_first,
        tasks_test_first: false,
        plans: false,
        reviews,
        polishes: false,
        mutates: false,
        approves_spec: false,
        budget: None,
    }
}

/// A branch whose tip has `tree`, with nothing to merge.
pub fn standing_on(base: TreeId, tree: TreeId) -> BranchBase {
    BranchBase { base, tip: CommitId("tip".into()), merges: None, tree, conflicts: Vec::new() }
}

pub fn synced(branch_base: BranchBase, work: TreeId, limits: Limits) -> Synced {
    Synced {
        branch_base,
        work,
        conflicts: Vec::new(),
        keeps_patch: false,
        has_branch: false,
        others_paths: Vec::new(),
        limits,
        feature: Feature::default(),
        finished: None,
        outline: None,
        criteria: Vec::new(),
        has_stock_criteria: false,
    }
}

pub fn committed() -> Outcome {
    Outcome::Committed(Commits {
        head: CommitId("head".into()),
        of_tasks: Default::default(),
        files: Default::default(),
    })
}

fn input(build: &Build, dice: &mut Dice) -> Input {
    let (key, ours) = (dice.roll(200).to_string(), CommitId("head".into()));
    match dice.roll(12) {
        0..=2 => {
            let guidance =
                dice.one_in(2).then(|| Comment { author: "a".into(), body: "so".into(), confirmed_by: None });
            Input::Retry(Retry { key, guidance: guidance.into_iter().collect(), options: Options::default() })
        }
        3..=5 => Input::FollowUp(Trigger::Feedback(Feedback {
            key,
            author: String::new(),
            text: String::new(),
            threads: Vec::new(),
            is_command: dice.one_in(2),
        })),
        6 => Input::FollowUp(Trigger::RedChecks { commit: ours, failures: vec![] }),
        7 | 8 => Input::FollowUp(Trigger::Update { key, cause: UpdateCause::Moved }),
        9 => {
            let red = Some(dice.one_in(2).then(|| "ci".into()).into_iter().collect());
            Input::Seen(PullStatus { red, settled: vec!["ci".into()], ..PullStatus::new(ours.clone(), ours, None) })
        }
        10 => Input::Pause,
        _ => Input::Cancel(if build.pull().is_some() && dice.one_in(2) {
            Cancel::PullMerged { is_at_our_head: true }
        } else {
            Cancel::IssueClosed
        }),
    }
}

/// Is shown each state of a play, before its next step.
type Watch<'a> = &'a mut dyn FnMut(&Build);

type Reasons = BTreeSet<&'static str>;

/// Plays seeded tapes, and returns all that they came to.
fn explore(cases: u32, longest: usize, play: fn(Vec<u8>, Watch) -> Reasons, watch: Watch) -> Reasons {
    let config = Config { cases, max_shrink_iters: 20, ..Config::default() };
    let (reasons, watch) = (RefCell::new(BTreeSet::new()), RefCell::new(watch));
    let result = TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..longest), |tape| {
        reasons.borrow_mut().extend(play(tape, *watch.borrow_mut()));
        Ok(())
    });
    result.unwrap();
    reasons.into_inner()
}
