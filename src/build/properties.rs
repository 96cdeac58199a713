//! Whatever comes of its steps, a build ends, keeps its limits, and delivers only what is green and approved.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::spec::{self, Criterion};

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

/// An account of the build that is kept apart from the core's own.
#[derive(Default)]
struct Witness {
    max_rounds: u8,
    tests_first: bool,
    /// The trees whose tests were seen to fail, and those whose tests a checker agreed to or that left them alone.
    tried: BTreeSet<TreeId>,
    consented: BTreeSet<TreeId>,
    written: u8,
    examined: BTreeSet<TreeId>,
    survivors_sent_in: Vec<u8>,
    green: BTreeSet<TreeId>,
    approved: BTreeSet<TreeId>,
    overruled: BTreeSet<String>,
    /// The last verdict's tree, and the blockers on it that no judge has overruled.
    standing: Option<(TreeId, BTreeSet<String>)>,
    baseline: bool,
    reds_in_a_row: u8,
    failures_in_a_row: u8,
    deliveries: u8,
    committed: Option<TreeId>,
    pushed: bool,
    pull_request: bool,
}

const BASE: u8 = 7;
const BREACHING: u8 = 6;

fn tree(number: u8) -> TreeId {
    TreeId(number.to_string())
}

fn delivery(status: DeliveryStatus, disputes: Vec<Dispute>) -> Delivery {
    Delivery { status, summary: "done".into(), concerns: vec![], disputes, coverage: Coverage::default() }
}

impl Witness {
    fn perform(&mut self, step: Step, dice: &mut Dice) -> Outcome {
        if dice.one_in(60) {
            return Outcome::Stopped(Stop::Environment(Trouble::new("broken", "mend it")));
        }
        match step {
            Step::Git(GitStep::ReadBase) => {
                self.max_rounds = MAX_ROUNDS - dice.roll(5).saturating_sub(2);
                self.tests_first = dice.one_in(3);
                let limits =
                    Limits { max_rounds: self.max_rounds, tests_first: self.tests_first, mutates: dice.one_in(2) };
                Outcome::Base { tree: tree(BASE), limits }
            }
            Step::Check(Check::Baseline) => {
                self.baseline = true;
                Outcome::Checked(Evidence { tree: tree(BASE), record: RecordId(0), passed: !dice.one_in(2) })
            }
            Step::Check(Check::Trial { tree, has_code, .. }) => {
                assert_eq!(has_code, !self.consented.is_empty());
                let passed = !dice.one_in(4);
                self.tried.extend(passed.then(|| tree.clone()));
                Outcome::Checked(Evidence { tree, record: RecordId(2), passed })
            }
            Step::Check(Check::Lock { agreed, tree, .. }) => {
                assert!(self.consented.contains(&agreed));
                let passed = !dice.one_in(3);
                self.consented.extend(passed.then(|| tree.clone()));
                Outcome::Checked(Evidence { tree, record: RecordId(3), passed })
            }
            Step::Check(Check::Mutation(Evidence { tree, .. }) | Check::Repro { tree, .. }) => {
                assert!(self.green.contains(&tree));
                Outcome::Checked(Evidence { tree, record: RecordId(4), passed: !dice.one_in(2) })
            }
            Step::Check(Check::Examination(Green { gate, .. })) => {
                self.examined.insert(gate.tree.clone());
                Outcome::Checked(Evidence { record: RecordId(5), passed: !dice.one_in(2), ..gate })
            }
            Step::Check(Check::Gate { tree: gated, tests }) => {
                assert!(!self.tests_first || (self.consented.contains(&gated) && tests == ["test"]));
                assert!(gated != tree(BASE) && gated != tree(BREACHING));
                let passed = self.green.contains(&gated) || !dice.one_in(3);
                self.reds_in_a_row = if passed { 0 } else { self.reds_in_a_row + 1 };
                self.green.extend(passed.then(|| gated.clone()));
                Outcome::Checked(Evidence { tree: gated, record: RecordId(1), passed })
            }
            Step::Agent(turn) => self.turn(turn, dice),
            Step::Wait(_) => Outcome::Woke,
            Step::Git(GitStep::Commit { tree: committed, .. }) => {
                assert!(committed != tree(BASE) && committed != tree(BREACHING));
                self.committed = Some(committed);
                Outcome::Committed(CommitId("head".into()))
            }
            Step::Publish(Publish::Branch(_)) => {
                self.pushed = true;
                Outcome::Pushed { branch: "agent/1".into() }
            }
            Step::Publish(Publish::PullRequest) => {
                let tree = self.committed.as_ref().unwrap();
                assert!(self.pushed && self.green.contains(tree) && self.approved.contains(tree));
                assert!(self.examined.contains(tree));
                assert!(!self.pull_request);
                self.pull_request = true;
                Outcome::Published { url: Some("url".into()) }
            }
            Step::Publish(Publish::Stop) => Outcome::Published { url: None },
        }
    }

    fn turn(&mut self, turn: Turn, dice: &mut Dice) -> Outcome {
        assert!(turn.round <= self.max_rounds && self.failures_in_a_row < 2 && self.reds_in_a_row < 3);
        let work = turn.job.works_on().map(|_| {
            assert!(self.baseline && !turn.criteria.is_empty());
            let number = if dice.one_in(8) { BREACHING + dice.roll(2) } else { dice.roll(BREACHING) };
            let breach = (number == BREACHING).then(|| Breach { path: "ci".into(), rule: "protected".into() });
            Snapshot { tree: tree(number), breaches: breach.into_iter().collect() }
        });
        let result = match dice.roll(40) {
            1..=3 => TurnResult::Failed("no report".into()),
            4 => TurnResult::Parked(Park { cap: Cap::Day, until: 0 }),
            5 => TurnResult::Stopped(Stop::Budget { cap: Cap::Build, limit: "$1".into() }),
            6 => TurnResult::Interrupted,
            _ => TurnResult::Report(self.report(turn, dice)),
        };
        match result {
            TurnResult::Failed(_) => self.failures_in_a_row += 1,
            TurnResult::Report(_) => self.failures_in_a_row = 0,
            _ => {}
        }
        Outcome::Turn { work, result }
    }

    fn report(&mut self, turn: Turn, dice: &mut Dice) -> Report {
        match turn.job {
            Job::Shape => Report::Shaping(Shaping {
                criteria: if dice.one_in(5) { vec![] } else { vec!["shaped".into()] },
                questions: if dice.one_in(8) { vec!["which?".into()] } else { vec![] },
            }),
            Job::WriteTests { .. } => {
                self.written += 1;
                assert!(self.tests_first && self.written <= 3 && self.deliveries == 0);
                let covered = turn.criteria.iter().filter(|_| !dice.one_in(6));
                let test =
                    |one: &Criterion| CriterionTest { criterion: one.id, path: "t".into(), command: "test".into() };
                Report::Delivery(Delivery {
                    coverage: Coverage { tests: covered.map(test).collect(), exempt: vec![] },
                    ..delivery(DeliveryStatus::Delivered, vec![])
                })
            }
            Job::Agree { trial, .. } => {
                assert!(self.tried.contains(&trial.tree));
                if dice.one_in(3) {
                    return Report::Consent(Consent::Refused(vec!["too weak".into()]));
                }
                self.consented.insert(trial.tree);
                Report::Consent(Consent::Agreed)
            }
            Job::Implement { findings, setback, .. } => {
                assert!(!self.tests_first || !self.consented.is_empty());
                if let Some(Setback::Survivors(_)) = setback {
                    assert!(!self.survivors_sent_in.contains(&turn.round));
                    self.survivors_sent_in.push(turn.round);
                }
                self.deliveries += 1;
                // Each round has one delivery and one return for survivors, two repairs of each, and one `partial`.
                assert!(usize::from(self.deliveries) <= usize::from(4 * turn.round) + 3 * self.survivors_sent_in.len());
                let status = match dice.roll(16) {
                    1 => DeliveryStatus::Blocked,
                    2..=4 => DeliveryStatus::Partial { remaining: "more".into() },
                    _ => DeliveryStatus::Delivered,
                };
                let disputed = findings.iter().filter(|_| dice.one_in(2));
                let disputes = disputed.map(|one| Dispute { finding: one.id, evidence: "see".into() }).collect();
                Report::Delivery(delivery(status, disputes))
            }
            Job::Review { proof, .. } => {
                let gate = proof.green.gate;
                assert!(gate.passed && self.green.contains(&gate.tree));
                Report::Verdict(self.verdict(gate.tree, &turn.criteria, dice))
            }
            Job::Judge { finding, .. } => {
                assert!(finding.dispute.is_some() && finding.ruling.is_none());
                let upheld = dice.one_in(2);
                if !upheld {
                    self.overruled.insert(finding.claim.problem);
                    self.approve_if_nothing_stands();
                }
                Report::Ruling(Ruling { upheld, reason: "because".into() })
            }
        }
    }

    fn verdict(&mut self, tree: TreeId, spec: &[Criterion], dice: &mut Dice) -> Verdict {
        let mut criteria = Vec::new();
        let mut unmet = BTreeSet::new();
        for criterion in spec {
            let roll = dice.roll(12);
            if roll != 1 {
                criteria.push(Assessment { id: criterion.id, met: roll != 2, evidence: "ran it".into() });
            }
            if matches!(roll, 1 | 2) {
                unmet.insert(format!("{} is not met: {}", criterion.id, criterion.text));
            }
        }
        let claim = |dice: &mut Dice| Claim {
            restates: None,
            severity: if dice.one_in(4) { Severity::Minor } else { Severity::Blocking },
            path: "src/lib.rs".into(),
            line: None,
            problem: format!("problem {}", dice.roll(3)),
            evidence: None,
            repro: dice.one_in(3).then(|| "show".into()),
        };
        let findings: Vec<Claim> = (0..dice.roll(3)).map(|_| claim(dice)).collect();
        let blocking = findings.iter().filter(|claim| claim.severity == Severity::Blocking);
        let blockers: BTreeSet<String> = blocking.map(|claim| claim.problem.clone()).collect();
        let against = if blockers.is_subset(&self.overruled) { &unmet | &blockers } else { blockers };
        let approve = !dice.one_in(3);
        if approve || !against.is_empty() {
            self.standing = Some((tree, against));
            self.approve_if_nothing_stands();
        }
        Verdict { approve, criteria, findings, exercised: vec![], tests_adequate: None }
    }

    fn approve_if_nothing_stands(&mut self) {
        if let Some((tree, against)) = &self.standing
            && against.is_subset(&self.overruled)
        {
            self.approved.insert(tree.clone());
        }
    }
}

fn play(tape: Vec<u8>) -> Build {
    let most_steps = tape.len() + 40;
    let mut dice = Dice(tape.into_iter());
    let criteria = spec::numbered((0..dice.roll(3)).map(|number| format!("criterion {number}")));
    let origin = if dice.one_in(4) { SpecOrigin::Discussed } else { SpecOrigin::Body };
    let mut build = Build::new(Spec { title: "title".into(), criteria, origin });
    let mut witness = Witness::default();
    for _ in 0..most_steps {
        let Some(step) = build.next() else { break };
        build.apply(witness.perform(step, &mut dice));
        if dice.one_in(120) {
            build.take(Input::Cancel(Cancel::IssueClosed));
        }
        let stored: Build = serde_json::from_str(&serde_json::to_string(&build).unwrap()).unwrap();
        assert_eq!(stored, build);
    }
    assert!(build.next().is_none() && build.ending().is_some());
    assert_eq!(build.status() == Status::Approved, witness.pull_request);
    let rounds = build.attempt().map_or(0, |attempt| attempt.rounds().len());
    assert!(rounds <= usize::from(witness.max_rounds));
    if build.stop() == Some(&Stop::MaxRounds) {
        assert_eq!(rounds, usize::from(witness.max_rounds));
    }
    build
}

#[test]
fn any_sequence_of_outcomes_ends_within_limits_and_delivers_only_green_approved_trees() {
    let config = Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let reasons = std::cell::RefCell::new(BTreeSet::new());
    let result = TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..200), |tape| {
        reasons.borrow_mut().insert(play(tape).stop().map_or("approved", Stop::reason));
        Ok(())
    });
    result.unwrap();
    let reached = "agent_failed approved blocked budget cancelled environment gate_red max_rounds needs_spec \
                   no_changes no_progress tests_not_agreed";
    assert_eq!(reasons.into_inner(), reached.split(' ').collect());
}
