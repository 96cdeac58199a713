//! A plain issue, which is one task.

use super::*;

const BREACHING: u8 = 6;

/// An account of the build that is kept apart from the core's own.
#[derive(Default)]
struct Witness {
    max_rounds: u8,
    moves: u32,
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
    /// Those of the present attempt, and whether the last one held.
    proposals: Vec<bool>,
    reds_in_a_row: u8,
    failures_in_a_row: u8,
    deliveries: u8,
    committed: Option<TreeId>,
    pushed: bool,
    pull_request: bool,
}

impl Witness {
    fn perform(&mut self, step: Step, dice: &mut Dice) -> Outcome {
        if dice.one_in(60) {
            return Outcome::Stopped(Stop::Environment(Diagnosis::new("broken", "mend it")));
        }
        match step {
            Step::Screen { .. } => Outcome::Screened(dice.one_in(10).then(|| "#2".into()).into_iter().collect()),
            Step::Git(GitStep::Sync(sync)) if sync.minds_red_base && dice.one_in(12) => {
                assert!(!self.pull_request);
                Outcome::Held(RedBase {
                    branch: String::new(),
                    commits: Vec::new(),
                    checks: Vec::new(),
                    commands: Vec::new(),
                    label: String::new(),
                    checks_due: 0,
                    until: 0,
                })
            }
            Step::Git(GitStep::Sync(sync)) => Outcome::Synced(self.sync(sync, dice).into()),
            Step::Check(Check::Baseline) if dice.one_in(16) => Outcome::BaseCannotRun(Stop::NoGate),
            Step::Check(Check::Proposal(_)) => {
                let passed = dice.one_in(2);
                self.proposals.push(passed);
                assert!(self.proposals.len() <= 3);
                Outcome::Checked(Evidence::new(tree(BASE), RecordId(6), passed))
            }
            Step::Check(Check::Baseline) => {
                assert_ne!(self.proposals.last(), Some(&false));
                self.baseline = true;
                Outcome::Checked(Evidence::new(tree(BASE), RecordId(0), !dice.one_in(2)))
            }
            Step::Check(Check::RedFirst { tree, has_code, .. }) => {
                assert_eq!(has_code, !self.consented.is_empty());
                let passed = !dice.one_in(4);
                self.tried.extend(passed.then(|| tree.clone()));
                Outcome::Checked(Evidence::new(tree, RecordId(2), passed))
            }
            Step::Check(Check::Lock { agreed, tree, .. }) => {
                assert!(self.consented.contains(&agreed));
                let passed = !dice.one_in(3);
                self.consented.extend(passed.then(|| tree.clone()));
                Outcome::Checked(Evidence::new(tree, RecordId(3), passed))
            }
            Step::Check(Check::Mutation(Evidence { tree, .. }) | Check::Repro { tree, .. }) => {
                assert!(self.green.contains(&tree));
                Outcome::Checked(Evidence::new(tree, RecordId(4), !dice.one_in(2)))
            }
            Step::Check(Check::TestAudit(Green { gate, .. })) => {
                self.examined.insert(gate.tree.clone());
                Outcome::Checked(Evidence { record: RecordId(5), passed: !dice.one_in(2), ..gate })
            }
            Step::Check(Check::Gate { tree: gated, tests, .. }) => {
                assert!(!self.tests_first || (self.consented.contains(&gated) && tests == ["test"]));
                assert!(gated != tree(BASE) && gated != tree(BREACHING));
                let passed = self.green.contains(&gated) || !dice.one_in(3);
                self.reds_in_a_row = if passed { 0 } else { self.reds_in_a_row + 1 };
                self.green.extend(passed.then(|| gated.clone()));
                Outcome::Checked(Evidence::new(gated, RecordId(1), passed))
            }
            Step::Agent(turn) => self.turn(turn, dice),
            Step::Wait(_) => Outcome::Woke,
            Step::Abort(_) | Step::Publish(Publish::Pick) => unreachable!("{step:?}"),
            Step::Check(Check::NoWorse { .. } | Check::Presence { .. } | Check::Journey { .. })
            | Step::Git(GitStep::Settle(_)) => {
                unreachable!("there is no plan")
            }
            Step::Git(GitStep::Commit { tree: own, .. }) => {
                assert!(own != tree(BASE) && own != tree(BREACHING));
                self.committed = Some(own);
                committed()
            }
            Step::Publish(Publish::Branch { onto, .. }) => {
                assert_eq!(onto.is_some(), self.pushed);
                assert!(!self.pull_request || self.is_fit_for_people());
                if self.pushed && dice.one_in(6) {
                    return Outcome::Overtaken;
                }
                self.pushed = true;
                Outcome::Pushed { branch: "agent/1".into() }
            }
            Step::Publish(Publish::PullRequest) => {
                assert!(self.pushed && self.is_fit_for_people());
                self.pull_request = true;
                Outcome::Published(Some(Opened { number: 2, url: "url".into() }))
            }
            Step::Publish(Publish::Stop | Publish::Notices) => Outcome::Published(None),
        }
    }

    fn is_fit_for_people(&self) -> bool {
        let tree = self.committed.as_ref().unwrap();
        self.green.contains(tree) && self.examined.contains(tree) && self.approved.contains(tree)
    }

    /// The base or the branch may have moved, which gives the work a tree that has never been seen.
    fn sync(&mut self, sync: Sync, dice: &mut Dice) -> Synced {
        self.proposals.clear();
        if self.max_rounds == 0 {
            (self.max_rounds, self.tests_first) = (MAX_ROUNDS - dice.roll(5).saturating_sub(2), dice.one_in(3));
        }
        let (max_rounds, tests_first) = (self.max_rounds, self.tests_first);
        let limits =
            Limits { mutates: dice.one_in(2), approves_spec: dice.one_in(6), ..limits(max_rounds, tests_first) };
        let delivered =
            sync.approved.clone().filter(|_| self.pull_request).map_or(tree(BASE), |approved| approved.tree);
        let fresh = standing_on(tree(BASE), delivered.clone());
        let Work { mut branch_base, tree: mut work } =
            sync.work.unwrap_or(Work { branch_base: fresh, tree: delivered });
        let mut keeps_patch = sync.approved.is_some_and(|approved| approved.tree == work);
        let (has_moved, mut conflicts) = (![tree(BASE), tree(BREACHING)].contains(&work) && dice.one_in(3), vec![]);
        if has_moved {
            self.moves += 1;
            let old = std::mem::replace(&mut work, TreeId(format!("moved {}", self.moves)));
            branch_base.tip = CommitId(work.0.clone());
            conflicts.extend(dice.one_in(3).then(|| "file".to_owned()));
            keeps_patch &= conflicts.is_empty() && !dice.one_in(3);
            self.approved.extend((keeps_patch && self.approved.contains(&old)).then(|| work.clone()));
            self.consented.extend(self.consented.contains(&old).then(|| work.clone()));
        }
        if has_moved || !sync.keeps_settings || self.pushed {
            (self.written, self.deliveries, self.reds_in_a_row, self.failures_in_a_row) = (0, 0, 0, 0);
            (self.survivors_sent_in, self.overruled) = Default::default();
        }
        Synced { conflicts, keeps_patch, has_branch: self.pushed, ..synced(branch_base, work, limits) }
    }

    fn turn(&mut self, turn: Turn, dice: &mut Dice) -> Outcome {
        assert!(turn.round <= self.max_rounds && self.failures_in_a_row < 2 && self.reds_in_a_row < 3);
        let work = turn.job.works_on().map(|_| {
            assert!(self.baseline && !turn.criteria.is_empty());
            let number = if dice.one_in(8) { BREACHING + dice.roll(2) } else { dice.roll(BREACHING) };
            let breach = (number == BREACHING).then(|| Breach::new("ci", "protected"));
            Snapshot { tree: tree(number), breaches: breach.into_iter().collect() }
        });
        let result = match dice.roll(40) {
            1..=3 => TurnResult::Failed("no report".into()),
            4 => TurnResult::Parked(Park { cap: Cap::Provider, until: 0, said: Some("529 Overloaded".into()) }),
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
            Job::Choose | Job::Plan { .. } | Job::Steward { .. } => unreachable!("one task needs no more model calls"),
            Job::SetUp { .. } => Report::Environment(EnvironmentProposal {
                tools: [("python".into(), "3.13".into())].into(),
                setup: vec!["make".into()],
                services: vec!["redis".into()],
                gate: vec!["make test".into()],
            }),
            Job::Shape { .. } => Report::Shaping(Shaping {
                criteria: if dice.one_in(5) { vec![] } else { vec!["shaped".into()] },
                questions: if dice.one_in(8) { vec!["which?".into()] } else { vec![] },
                is_too_large: false,
            }),
            Job::WriteTests { .. } => {
                self.written += 1;
                assert!(self.tests_first && self.written <= 3 && self.deliveries == 0);
                let covered = turn.criteria.iter().filter(|_| !dice.one_in(6));
                let test = |one: &Criterion| CriterionTest {
                    criterion: one.id,
                    path: "t".into(),
                    command: "test".into(),
                    holds_already: false,
                };
                Report::Work(Box::new(WorkReport {
                    coverage: Coverage { tests: covered.map(test).collect(), ..Coverage::default() },
                    ..work_report(WorkStatus::Delivered, vec![])
                }))
            }
            Job::Agree { red_first_check, .. } => {
                assert!(self.tried.contains(&red_first_check.tree));
                if dice.one_in(3) {
                    return Report::Consent(Consent::Refused(vec!["too weak".into()]));
                }
                self.consented.insert(red_first_check.tree);
                Report::Consent(Consent::Agreed)
            }
            Job::Implement { findings, repair_reason, .. } => {
                assert!(!self.tests_first || !self.consented.is_empty());
                if let Some(RepairReason::Survivors(_)) = repair_reason {
                    assert!(!self.survivors_sent_in.contains(&turn.round));
                    self.survivors_sent_in.push(turn.round);
                }
                self.deliveries += 1;
                // Each round has one delivery and one return for survivors, two repairs of each, and one `partial`.
                assert!(usize::from(self.deliveries) <= usize::from(4 * turn.round) + 3 * self.survivors_sent_in.len());
                let status = match dice.roll(16) {
                    1 => WorkStatus::Blocked,
                    2..=4 => WorkStatus::Partial { remaining: "more".into() },
                    _ => WorkStatus::Delivered,
                };
                let disputed = findings.iter().filter(|_| dice.one_in(2));
                let disputes = disputed.map(|one| Dispute { finding: one.id, evidence: "see".into() }).collect();
                Report::Work(work_report(status, disputes).into())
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
                Report::Ruling(Ruling { upheld, is_by_person: false, reason: "because".into() })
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
            side: None,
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
        Verdict { approve, criteria, tasks: vec![], findings, exercised: vec![], tests_adequate: None }
    }

    fn approve_if_nothing_stands(&mut self) {
        if let Some((tree, against)) = &self.standing
            && against.is_subset(&self.overruled)
        {
            self.approved.insert(tree.clone());
        }
    }
}

/// Returns each way in which a trigger ended.
fn play(tape: Vec<u8>, watch: Watch) -> Reasons {
    let most_steps = 3 * tape.len() + 200;
    let mut dice = Dice(tape.into_iter());
    let criteria = agent_build_core::numbered((0..dice.roll(3)).map(|number| format!("criterion {number}")));
    let origin = if dice.one_in(4) { SpecOrigin::Discussed } else { SpecOrigin::Body };
    let mut build = Build::new(Spec { title: "title".into(), criteria, origin }, Options::default());
    let (mut witness, mut endings) = (Witness::default(), BTreeSet::new());
    for _ in 0..most_steps {
        watch(&build);
        match build.next() {
            Some(Step::Wait(None)) => build.take(if build.is_paused() { Input::Resume } else { Input::LookAgain }),
            Some(step) => {
                assert!(build.pull().is_none_or(Pull::is_open) || !matches!(step, Step::Agent(_) | Step::Git(_)));
                build.apply(witness.perform(step, &mut dice));
            }
            None => {
                assert!(build.has_ended() && build.pull().is_some() == witness.pull_request);
                assert!(witness.pull_request || build.status() != Status::Approved);
                let rounds = build.attempt().map_or(0, |attempt| attempt.rounds.len());
                assert!(rounds <= usize::from(witness.max_rounds));
                assert!(build.stop() != Some(&Stop::MaxRounds) || rounds == usize::from(witness.max_rounds));
                let is_carried = build.attempt().is_some_and(|attempt| attempt.is_carried);
                endings.insert(build.stop().map_or(if is_carried { "carried" } else { "approved" }, Stop::reason));
                if dice.0.len() == 0 || !build.may_go_on() {
                    return endings;
                }
            }
        }
        if build.has_ended() || dice.one_in(30) {
            let input = input(&build, &mut dice);
            build.take(input.clone());
            assert!(!build.heeds(&input), "{input:?} counts twice");
        }
        if dice.one_in(60) {
            let stored: Build = serde_json::from_str(&serde_json::to_string(&build).unwrap()).unwrap();
            assert_eq!(stored, build);
        }
    }
    panic!("the build does not end");
}

pub fn play_all(watch: Watch) -> Reasons {
    explore(1000, 400, play, watch)
}
