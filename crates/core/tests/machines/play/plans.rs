//! The same for plans: order, limits, rollback, and that neither polish nor a stop delivers what it should not.
//! With sides and a journey, also that nothing runs unagreed, and that a failing step reaches its owner.

use std::collections::BTreeMap;

use agent_build_core::outline::{Outline, TaskId, TaskSpec, TaskStatus};

use super::*;

#[derive(Default)]
struct Witness {
    outline: Option<Outline>,
    limits: Option<Limits>,
    /// The task runs whose work is in each tree.
    runs_in: BTreeMap<TreeId, BTreeSet<u32>>,
    /// The trees that passed as a task's result, or that a gate found red while it had never been green.
    sound: BTreeSet<TreeId>,
    green: BTreeSet<TreeId>,
    approved: BTreeSet<TreeId>,
    was_green: bool,
    finished_runs: BTreeSet<u32>,
    done: BTreeMap<TaskId, TaskSpec>,
    /// These three count within an attempt.
    repairs: BTreeMap<u32, u8>,
    redefinitions: u8,
    reviews: u8,
    polishers: Vec<Role>,
    polish_tasks: usize,
    committed: Option<TreeId>,
    pushed: Option<TreeId>,
    pull_request: bool,
    feature: Feature,
    /// The steward has agreed, and no agent has changed the plan since.
    is_agreed: bool,
    /// Whether the last gate was green.
    gated: bool,
    red_steps: BTreeSet<String>,
    green_steps: BTreeSet<String>,
    journey_ran: BTreeSet<TreeId>,
    /// The failing steps of the last journey that have yet to reach their owners.
    unanswered: BTreeSet<String>,
    seen: BTreeSet<&'static str>,
}

fn task(id: String, earlier: &[TaskId], dice: &mut Dice) -> TaskSpec {
    TaskSpec {
        side: ["api", "web"].get(usize::from(dice.roll(29) / 14)).map(|side| (*side).into()),
        journey_step: Some(if dice.one_in(4) { "none".into() } else { format!("step {id}") }),
        title: id.clone(),
        id: TaskId(id),
        verify: if dice.one_in(4) { "It prints the total when the basket is full" } else { "" }.into(),
        check: dice.one_in(3).then(|| "check".into()),
        modifies: dice.one_in(6).then(|| "file".into()).into_iter().collect(),
        after: earlier.iter().filter(|_| dice.one_in(4)).cloned().collect(),
        ..TaskSpec::default()
    }
}

fn tasks(prefix: &str, count: u8, dice: &mut Dice) -> Vec<TaskSpec> {
    let ids: Vec<TaskId> = (0..count).map(|number| TaskId(format!("{prefix}{number}"))).collect();
    (0..ids.len()).map(|index| task(ids[index].0.clone(), &ids[..index], dice)).collect()
}

impl Witness {
    fn derive(&mut self, from: &TreeId, run: Option<u32>) -> TreeId {
        let (tree, mut runs) = (TreeId(format!("tree {}", self.runs_in.len())), self.runs_in[from].clone());
        runs.extend(run);
        self.runs_in.insert(tree.clone(), runs);
        tree
    }

    fn perform(&mut self, build: &Build, step: Step, dice: &mut Dice) -> Outcome {
        let checked = |tree, passed| Outcome::Checked(Evidence::new(tree, RecordId(0), passed));
        let run = build.attempt().and_then(|attempt| attempt.plan.assignment(&[])).map(|own| own.run);
        let current = build.attempt().and_then(|attempt| attempt.plan.current);
        let has_step = current.is_some_and(|item| self.feature.step_of(item).is_some());
        match step {
            Step::Screen { .. } => Outcome::Screened(vec![]),
            Step::Wait(_) => Outcome::Woke,
            Step::Abort(_) | Step::Publish(Publish::Pick) => unreachable!("{step:?}"),
            Step::Git(GitStep::Sync(sync)) => Outcome::Synced(self.sync(sync, dice).into()),
            Step::Git(GitStep::Settle(tree)) if dice.one_in(2) => Outcome::Settled(self.derive(&tree, None)),
            Step::Git(GitStep::Settle(tree)) => Outcome::Settled(tree),
            Step::Check(Check::Baseline) => {
                self.was_green = !dice.one_in(5);
                self.sound.insert(tree(BASE));
                checked(tree(BASE), self.was_green)
            }
            Step::Check(Check::Gate { tree, extent, .. }) => {
                assert!(self.unanswered.is_empty(), "a failing step has not reached its owner");
                let passed = self.green.contains(&tree) || !dice.one_in(if self.was_green { 4 } else { 2 });
                self.was_green |= passed && !has_step;
                self.gated = passed;
                self.sound.extend((passed || (run.is_none() && !self.was_green)).then(|| tree.clone()));
                self.green.extend((passed && extent == Extent::Whole).then(|| tree.clone()));
                self.finished_runs.extend(run.filter(|_| passed && !has_step));
                checked(tree, passed)
            }
            Step::Check(Check::NoWorse { after, .. }) => {
                assert!(!self.was_green);
                let passed = !dice.one_in(3);
                self.sound.extend(passed.then(|| after.tree.clone()));
                self.finished_runs.extend(run.filter(|_| passed && !has_step));
                self.seen.insert("red base");
                checked(after.tree, passed)
            }
            Step::Check(Check::Presence { tree, .. } | Check::Lock { tree, .. }) => checked(tree, !dice.one_in(4)),
            Step::Check(Check::RedFirst { tree, coverage, .. }) => {
                let passed = !dice.one_in(4);
                self.red_steps.extend(coverage.steps.into_iter().filter(|_| passed));
                checked(tree, passed)
            }
            Step::Check(Check::Journey { tree, steps, is_whole }) => {
                assert!(
                    self.feature.has_journey
                        && if is_whole { self.green.contains(&tree) } else { self.red_steps.contains(&steps[0]) }
                );
                let passed = self.journey_ran.contains(&tree) || !dice.one_in(if is_whole { 2 } else { 5 });
                let culprits: Vec<String> = steps.iter().filter(|_| !passed && !dice.one_in(3)).cloned().collect();
                self.was_green |= passed && self.gated;
                self.finished_runs.extend(run.filter(|_| passed));
                self.green_steps.extend(steps.into_iter().filter(|_| passed));
                self.journey_ran.extend((passed && is_whole).then(|| tree.clone()));
                self.unanswered = culprits.iter().filter(|_| is_whole).cloned().collect();
                Outcome::Checked(Evidence { tree, record: RecordId(0), passed, culprits })
            }
            Step::Check(Check::Mutation(gate) | Check::TestAudit(Green { gate, .. })) => checked(gate.tree, true),
            Step::Check(Check::Repro { .. }) => unreachable!("no finding has a command"),
            Step::Check(Check::Proposal(_)) => unreachable!("the base can run"),
            Step::Agent(turn) => self.turn(build.attempt().unwrap().plan, turn, dice),
            Step::Git(GitStep::Commit { tree, milestones, .. }) => {
                assert!(self.runs_in[&tree].is_subset(&self.finished_runs), "unfinished work is pushed");
                assert!(milestones.iter().all(|milestone| self.sound.contains(&milestone.to)));
                self.committed = Some(tree);
                committed()
            }
            Step::Publish(Publish::Branch { .. }) => {
                self.pushed = self.committed.clone();
                Outcome::Pushed { branch: "agent/1".into() }
            }
            Step::Publish(Publish::PullRequest) => {
                let (tree, attempt) = (self.pushed.as_ref().unwrap(), build.attempt().unwrap());
                assert!(self.green.contains(tree) && self.approved.contains(tree));
                assert!(!self.feature.has_journey || self.journey_ran.contains(tree));
                assert!(attempt.plan.items.iter().all(|it| it.is_optional || it.spec.status == TaskStatus::Done));
                assert!(self.runs_in[tree].is_subset(&self.finished_runs));
                let has_polish = attempt.plan.items.iter().any(|item| item.is_optional);
                self.seen.extend(has_polish.then_some("polished"));
                self.seen.extend(attempt.polish.dropped.map(|_| "polish dropped"));
                self.seen.extend((attempt.plan.redefinitions > 0).then_some("redefined"));
                self.pull_request = true;
                Outcome::Published(Some(Opened { number: 2, url: "url".into() }))
            }
            Step::Publish(Publish::Stop | Publish::Notices) => Outcome::Published(None),
        }
    }

    fn sync(&mut self, sync: Sync, dice: &mut Dice) -> Synced {
        let limits = *self.limits.get_or_insert_with(|| Limits {
            max_iterations: if dice.one_in(5) { 3 } else { 50 },
            tasks_test_first: !dice.one_in(2),
            polishes: dice.one_in(2),
            ..limits(MAX_ROUNDS - dice.roll(3), false)
        });
        self.unanswered.clear();
        let start = self.pushed.clone().unwrap_or(tree(BASE));
        let fresh = standing_on(tree(BASE), start.clone());
        let Work { branch_base, tree: work } = sync.work.unwrap_or(Work { branch_base: fresh, tree: start });
        if !sync.keeps_settings {
            (self.repairs, self.redefinitions, self.reviews) = Default::default();
        }
        Synced {
            keeps_patch: sync.approved.is_some_and(|approved| approved.tree == work),
            has_branch: self.pushed.is_some(),
            finished: sync.finished,
            outline: self.outline.clone(),
            feature: self.feature.clone(),
            ..synced(branch_base, work, limits)
        }
    }

    fn turn(&mut self, plan: PlanView, turn: Turn, dice: &mut Dice) -> Outcome {
        let limits = self.limits.unwrap();
        if let Some(Assignment { task, start, run, .. }) = &turn.assignment {
            assert!(self.sound.contains(start) && !self.done.contains_key(task));
            assert!(self.runs_in[start].is_subset(&self.finished_runs), "a blocked task's work is still there");
            assert!(plan.item(task).unwrap().spec.after.iter().all(|id| self.done.contains_key(id)));
            let item = plan.item(task).unwrap();
            assert!(self.is_agreed || item.is_optional || !self.feature.is_on(), "the steward has not agreed");
            let has_side = turn.job.works_on().is_some() && !self.feature.sides.is_empty() && !item.is_optional;
            assert!(!has_side || (turn.side.is_some() && turn.side == item.spec.side));
            self.repairs.entry(*run).or_default();
            assert!(self.repairs.len() <= limits.max_iterations.into());
        }
        if let Job::Implement { repair_reason: Some(RepairReason::RedJourney { steps: owners, .. }), .. } = &turn.job {
            for Owner { step, task, .. } in owners {
                assert_eq!(self.done[task].step(), Some(step));
                let side = self.done[task].side.clone().filter(|_| !self.feature.sides.is_empty());
                assert!(side.is_none() || turn.side == side);
                self.unanswered.remove(step);
                self.seen.insert("step sent back");
            }
        }
        let run = turn.assignment.as_ref().map(|own| own.run);
        let work = turn.job.works_on().map(|tree| if dice.one_in(10) { tree.clone() } else { self.derive(tree, run) });
        let result = match dice.roll(50) {
            1..=4 => TurnResult::Failed("no report".into()),
            5 => TurnResult::Stopped(Stop::Budget { cap: Cap::Build, limit: "$1".into() }),
            _ => TurnResult::Report(self.report(plan, turn, dice)),
        };
        Outcome::Turn { work: work.map(|tree| Snapshot { tree, breaches: vec![] }), result }
    }

    fn report(&mut self, plan: PlanView, turn: Turn, dice: &mut Dice) -> Report {
        let (limits, has_several) = (self.limits.unwrap(), self.outline.as_ref().is_some_and(|it| it.tasks.len() > 1));
        match turn.job {
            Job::Plan { role, .. } => {
                Report::Tasks { proposals: self.proposals(plan, role, dice), contract: "contract".into() }
            }
            Job::Steward { .. } => {
                self.is_agreed = !dice.one_in(2);
                Report::Consent(if self.is_agreed { Consent::Agreed } else { Consent::Refused(vec!["a gap".into()]) })
            }
            Job::WriteTests { .. } => {
                let criterion = turn.assignment.unwrap().criterion.id;
                let tests =
                    vec![CriterionTest { criterion, path: "t".into(), command: "test".into(), holds_already: false }];
                let coverage = Coverage { tests, ..Coverage::default() };
                Report::Work(WorkReport { coverage, ..work_report(WorkStatus::Delivered, vec![]) }.into())
            }
            Job::Agree { .. } if dice.one_in(4) => Report::Consent(Consent::Refused(vec!["too weak".into()])),
            Job::Agree { .. } => Report::Consent(Consent::Agreed),
            Job::Implement { repair_reason, .. } => {
                if let (
                    Some(own),
                    Some(RepairReason::RedGate(_) | RepairReason::RedJourney { .. } | RepairReason::Locked(_)),
                ) = (turn.assignment, repair_reason)
                {
                    let repairs = self.repairs.entry(own.run).or_default();
                    *repairs += 1;
                    assert!(*repairs <= if has_several { 1 } else { 2 });
                }
                let status = match dice.roll(12) {
                    1 => WorkStatus::Blocked,
                    2 => WorkStatus::Partial { remaining: "more".into() },
                    _ => WorkStatus::Delivered,
                };
                Report::Work(work_report(status, vec![]).into())
            }
            Job::Review { proof, .. } => {
                self.reviews += 1;
                assert!(self.reviews <= limits.max_rounds + self.redefinitions + u8::from(limits.polishes));
                assert!(self.green.contains(proof.tree()));
                let state = if dice.one_in(3) { TaskState::Partial } else { TaskState::Pass };
                let assess = |id: &TaskId| TaskAssessment { id: id.clone(), state, evidence: "seen".into() };
                let tasks: Vec<_> = self.done.keys().filter(|id| plan.item(id).is_some()).take(1).map(assess).collect();
                let approve = tasks.iter().all(|task| task.state == TaskState::Pass);
                self.approved.extend(approve.then(|| proof.tree().clone()));
                let met = |one: &Criterion| Assessment { id: one.id, met: true, evidence: "seen".into() };
                let (criteria, findings, exercised) = (turn.criteria.iter().map(met).collect(), vec![], vec![]);
                Report::Verdict(Verdict { approve, criteria, tasks, findings, exercised, tests_adequate: None })
            }
            job => unreachable!("{job:?} is not called for"),
        }
    }

    fn proposals(&mut self, plan: PlanView, role: Role, dice: &mut Dice) -> Vec<Proposal> {
        let mut all = tasks(&format!("new {}.", self.runs_in.len() + plan.items.len()), dice.roll(8), dice);
        match role {
            Role::Planner if self.feature.is_on() => {
                let given = plan.items.iter().filter(|item| item.given.is_some() || !item.errors.is_empty());
                all.extend(given.map(|item| task(item.spec.id.0.clone(), &[], dice)).collect::<Vec<_>>());
            }
            Role::Planner => assert!(self.outline.is_some() && plan.items.is_empty()),
            Role::Redefiner => {
                self.unanswered.clear();
                self.redefinitions += 1;
                assert!(self.redefinitions <= 3 && plan.items.len() > 1 && !self.pull_request);
                all.truncate(dice.roll(2).into());
                let rewritten: Vec<_> = plan.items.iter().filter(|_| !dice.one_in(4)).collect();
                all.extend(rewritten.into_iter().map(|item| task(item.spec.id.0.clone(), &[], dice)));
            }
            _ => {
                assert!(self.limits.unwrap().polishes && !self.polishers.contains(&role) && !self.approved.is_empty());
                self.polishers.push(role);
                self.polish_tasks += all.len().min(5);
            }
        }
        all.into_iter().map(|task| Proposal { task, cause: Some(Cause::Logic) }).collect()
    }

    /// Finished tasks stay as they are.
    fn look(&mut self, plan: PlanView) {
        self.is_agreed &= plan.is_agreed;
        for item @ Item { spec, .. } in plan.items {
            if let Some(finished) = self.done.get(&spec.id) {
                assert_eq!(finished, spec);
            } else if spec.status == TaskStatus::Done {
                let was_done = item.given.as_ref().is_some_and(|given| given.status == TaskStatus::Done);
                assert!(was_done || self.feature.step_of(item).is_none_or(|step| self.green_steps.contains(step)));
                self.done.insert(spec.id.clone(), spec.clone());
            }
        }
        let is_polish = |item: &&Item| item.is_optional && item.spec.source.as_deref() != Some("remainder");
        assert!(plan.items.iter().filter(is_polish).count() <= self.polish_tasks);
    }
}

fn play(tape: Vec<u8>, watch: Watch) -> Reasons {
    let most_steps = 3 * tape.len() + 300;
    let mut dice = Dice(tape.into_iter());
    let mut given = tasks("", dice.roll(7), &mut dice);
    for task in &mut given {
        task.status =
            [TaskStatus::Done, TaskStatus::Blocked].get(usize::from(dice.roll(9))).copied().unwrap_or_default();
    }
    let outline = (!dice.one_in(8)).then(|| Outline { tasks: given, ..Outline::default() });
    let criteria = agent_build_core::numbered((outline.is_none() || dice.one_in(2)).then(|| "criterion".into()));
    let mut build = Build::new(Spec { title: "title".into(), criteria, origin: SpecOrigin::Body }, Options::default());
    let sides = if dice.one_in(3) { vec!["api".into(), "web".into()] } else { vec![] };
    let feature = Feature { sides, has_journey: dice.one_in(2) };
    let mut witness =
        Witness { outline, feature, runs_in: [(tree(BASE), BTreeSet::new())].into(), ..Witness::default() };
    for _ in 0..most_steps {
        watch(&build);
        match build.next() {
            Some(Step::Wait(None)) => build.take(Input::Resume),
            Some(step) => {
                let outcome = witness.perform(&build, step, &mut dice);
                build.apply(outcome);
            }
            None => {
                assert!(build.has_ended());
                witness.seen.insert(build.stop().map_or("approved", Stop::reason));
                if dice.0.len() == 0 || !build.may_go_on() {
                    assert_eq!(serde_json::from_str::<Build>(&serde_json::to_string(&build).unwrap()).unwrap(), build);
                    return witness.seen;
                }
            }
        }
        build.attempt().iter().for_each(|attempt| witness.look(attempt.plan));
        if build.has_ended() || dice.one_in(60) {
            build.take(input(&build, &mut dice));
        }
    }
    panic!("the build does not end");
}

pub fn play_all(watch: Watch) -> Reasons {
    explore(700, 500, play, watch)
}
