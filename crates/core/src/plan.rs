//! The tasks of a build, one after another, and then the work as a whole. A plain issue has only that last task.

mod commit_log;
mod course;
mod items;
mod reading;

use serde::{Deserialize, Serialize};

use self::commit_log::CommitLog;
pub use self::commit_log::Milestone;
pub use self::items::Item;
use self::items::Items;
pub use self::reading::{Counts, TaskSummary};
use super::attempt::{AttemptInput, RestartReason};
use super::limits::REDEFINITIONS;
use super::task::{Submission, Task};
use super::{
    Check, Consent, Coverage, Evidence, Extent, Finding, Job, Limits, Need, PlanApproval, Progress, Proposal, RecordId,
    Role, Snapshot, Stop, TreeId, WorkReport,
};
use crate::Criterion;
use crate::outline::{TaskId, TaskSpec, TaskStatus};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    state: State,
    items: Items,
    #[serde(rename = "charter")]
    plan_approval: PlanApproval,
    /// Gates the finished work, and answers its reviews. Without a plan, it also does the work.
    whole: Task,
    /// Whether the items are the work, as against polish on top of it.
    is_planned: bool,
    /// Whether a task that fails is left for the redefiner.
    has_several: bool,
    base: TreeId,
    limits: Limits,
    /// The finished work, which the next task starts from and is rolled back to.
    checkpoint: TreeId,
    /// The last gate on a checkpoint.
    ground: Option<Evidence>,
    was_green: bool,
    /// The last green gate on the whole, if that is newer than the checkpoint.
    reviewed: Option<Evidence>,
    /// A task that an earlier attempt left in the middle.
    paused: Option<(TaskId, Box<Task>)>,
    /// The tests that finished tasks name for the spec's criteria, and those that they agreed on.
    coverage: Coverage,
    locked: Coverage,
    #[serde(rename = "trail")]
    commit_log: CommitLog,
    /// The implementer's last word to itself.
    note: String,
    /// Task starts: in this attempt, and in all.
    iterations: u16,
    runs: u32,
    passes: u8,
    /// Tasks in a row whose agent gave no report.
    silences: u8,
    /// Once there is a pull request, people say what is still to do.
    is_delivered: bool,
    /// How each task's run ended, until the attempt takes it.
    news: Vec<(TaskId, TaskStatus)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Planning,
    /// The plan's approval is under way.
    Agreeing,
    /// The checkpoint is brought back, with the statuses as they are now.
    Settling,
    /// Whether the checkpoint is green.
    Opening,
    /// Whether the paths that this task modifies are there.
    Scouting(TaskId),
    /// Without an id, it repairs the checkpoint.
    Running(Option<TaskId>, Box<Task>),
    /// With the findings that block, and how the build stops if there is no way on.
    Redefining(Vec<Finding>, Stop),
    Whole,
    Stopped(Stop),
}

impl Plan {
    pub(super) fn new(attempt_input: &AttemptInput) -> Self {
        let AttemptInput { base, limits, outline, feature, .. } = attempt_input;
        let tasks = outline.as_ref().map_or(&[][..], |outline| &outline.tasks);
        let mut plan = Self {
            state: State::Whole,
            items: Items::given(tasks),
            plan_approval: PlanApproval::new(feature.clone(), outline.as_ref().map_or("", |outline| &outline.contract)),
            whole: Task::whole(base.clone(), limits.tests_first),
            is_planned: !tasks.is_empty(),
            has_several: tasks.len() > 1,
            base: base.clone(),
            limits: *limits,
            checkpoint: base.clone(),
            ground: None,
            was_green: false,
            reviewed: None,
            paused: None,
            coverage: Coverage::default(),
            locked: Coverage::default(),
            commit_log: CommitLog::new(base.clone()),
            note: String::new(),
            iterations: 0,
            runs: 0,
            passes: outline.as_ref().map_or(0, |outline| outline.passes),
            silences: 0,
            is_delivered: false,
            news: Vec::new(),
        };
        if plan.is_planned {
            plan.state = if plan.items.are_finished() { State::Stopped(Stop::PlanDone) } else { State::Opening };
        } else if outline.is_some() || limits.plans || feature.is_on() {
            plan.split();
        }
        if !plan.has_several {
            plan.items.unblock();
        }
        plan
    }

    /// No tasks: the input's tree goes straight to the gate.
    pub(super) fn to_prove(attempt_input: &AttemptInput) -> Self {
        let mut plan = Self { state: State::Whole, ..Self::new(attempt_input) };
        plan.whole = Task::given(attempt_input.base.clone());
        plan.whole.take_over(attempt_input.tree.clone(), plan.task_results());
        plan.whole.submit();
        plan
    }

    /// Has the planner write the tasks, unless there are some.
    pub(super) fn split(&mut self) {
        if self.items.all().is_empty() && !self.is_delivered && self.state == State::Whole {
            self.state = State::Planning;
        }
    }

    pub(super) fn next(&self) -> Progress<Need, Submission> {
        let tree = self.checkpoint.clone();
        Progress::Next(match &self.state {
            State::Planning => Need::Agent(Job::Plan { role: Role::Planner, tree, findings: Vec::new() }),
            State::Agreeing => match self.plan_approval.next() {
                Progress::Next(Role::Planner) => {
                    Need::Agent(Job::Plan { role: Role::Planner, tree, findings: Vec::new() })
                }
                Progress::Next(_) | Progress::Done(()) => Need::Agent(Job::Steward { tree }),
                Progress::Stop(stop) => return Progress::Stop(stop),
            },
            State::Redefining(findings, _) => {
                Need::Agent(Job::Plan { role: Role::Redefiner, tree, findings: findings.clone() })
            }
            State::Settling => Need::Settle(tree),
            State::Opening => {
                let extent = if self.was_green { Extent::Interim } else { Extent::Thorough };
                Need::Check(Check::Gate { tree, tests: Vec::new(), extent })
            }
            State::Scouting(id) => {
                let paths = self.items.get(id).map(|item| item.spec.modifies.clone()).unwrap_or_default();
                Need::Check(Check::Presence { tree, paths })
            }
            State::Running(_, task) => return task.next(),
            State::Whole => return self.whole.next(),
            State::Stopped(stop) => return Progress::Stop(stop.clone()),
        })
    }

    fn task(&mut self) -> &mut Task {
        if let State::Running(_, task) = &mut self.state { task } else { &mut self.whole }
    }

    pub(super) fn grounded(&mut self, baseline: &Evidence) {
        self.was_green = baseline.passed;
        self.ground = Some(baseline.clone());
        if self.state == State::Opening {
            self.go_on();
        }
    }

    pub(super) fn worked(&mut self, work: &Snapshot) {
        self.task().worked(work);
    }

    pub(super) fn delivered(&mut self, work: Snapshot, mut work_report: WorkReport, spec: &[Criterion]) {
        self.commit_log.propose(&work_report.proposed_commits);
        self.note = std::mem::take(&mut work_report.note);
        let own = self.assignment(spec).map(|assignment| assignment.criterion);
        let criteria: Vec<Criterion> = spec.iter().cloned().chain(own).collect();
        self.task().delivered(work, work_report, &criteria);
        self.follow_task(spec);
    }

    pub(super) fn checked(&mut self, evidence: Evidence, spec: &[Criterion]) {
        match self.state.clone() {
            State::Opening => self.opened(evidence),
            State::Scouting(id) if evidence.passed => self.start(id),
            State::Scouting(id) => self.block(&id, vec![Stop::Absent(evidence.record)]),
            _ => self.task().checked(evidence),
        }
        self.follow_task(spec);
    }

    pub(super) fn journey_ran(&mut self, evidence: Evidence, culprits: &[String], spec: &[Criterion]) {
        self.task().journey_ran(evidence, culprits);
        self.follow_task(spec);
    }

    pub(super) fn answered(&mut self, consent: Consent, spec: &[Criterion]) {
        if self.state == State::Agreeing {
            self.plan_approval.answered(consent);
            return self.go_on();
        }
        self.task().answered(consent);
        self.follow_task(spec);
    }

    pub(super) fn settled(&mut self, tree: TreeId) {
        if self.state == State::Settling {
            self.checkpoint = tree;
            self.go_on();
        }
    }

    /// Returns whether there is anything new to run.
    pub(super) fn planned(&mut self, proposals: Vec<Proposal>, contract: &str) -> Result<bool, String> {
        let State::Redefining(_, stop) = self.state.clone() else {
            return self.drafted(proposals, contract).map(|()| true);
        };
        if !self.items.redefine(Role::Redefiner, proposals)? {
            self.state = State::Stopped(stop);
            return Ok(false);
        }
        self.passes += 1;
        self.plan_approval.redefined(contract);
        // The repairs that failed are still in the implementer's copy.
        if stop.is_red() {
            self.state = State::Settling
        } else {
            self.go_on()
        }
        Ok(true)
    }

    fn drafted(&mut self, proposals: Vec<Proposal>, contract: &str) -> Result<(), String> {
        let mut items = self.items.clone();
        items.revise(proposals)?;
        if items.are_finished() {
            return Err("a plan needs at least one task".into());
        }
        self.plan_approval.drafted(items.all(), contract)?;
        (self.is_planned, self.has_several, self.items) = (true, items.all().len() > 1, items);
        self.go_on();
        Ok(())
    }

    /// Blocks the task whose agent gave no report. False when that is no task's fault, and so ends the build.
    pub(super) fn give_up_task(&mut self, stop: &Stop) -> bool {
        let State::Running(Some(id), task) = self.state.clone() else { return false };
        self.silences += 1;
        let is_alone = self.has_several && self.silences == 1;
        if is_alone {
            self.block(&id, task.errors().iter().chain([stop]).cloned().collect());
        }
        is_alone
    }

    pub(super) fn strengthen(&mut self, survivors: RecordId) {
        self.note_green();
        self.whole.strengthen(survivors);
    }

    pub(super) fn rework(&mut self, findings: Vec<Finding>) {
        self.note_green();
        self.whole.reopen(findings);
    }

    fn note_green(&mut self) {
        if let Progress::Done(submission) = self.whole.next() {
            self.reviewed = Some(submission.green.gate);
        }
    }

    pub(super) fn may_redefine(&self) -> bool {
        self.has_several
            && self.passes < REDEFINITIONS
            && !self.is_delivered
            && !self.items.has_polish()
            && self.room() > 0
    }

    pub(super) fn may_polish(&self) -> bool {
        !self.is_delivered && self.room() > 0
    }

    /// For `gate`'s tree, which the reviews did not approve.
    pub(super) fn redefine(&mut self, gate: Evidence, findings: Vec<Finding>, otherwise: Stop) {
        self.stand_on(gate);
        self.state = State::Redefining(findings, otherwise);
    }

    /// Whether a whole that stays red can go back to a sound tree, and to the redefiner.
    pub(super) fn may_start_over(&self) -> bool {
        let is_sound = self.reviewed.is_some() || self.ground.as_ref().is_some_and(|on| on.tree == self.checkpoint);
        self.state == State::Whole && is_sound && self.may_redefine()
    }

    pub(super) fn start_over(&mut self, findings: Vec<Finding>, otherwise: Stop) {
        self.commit_log.proposed_commits.clear();
        if let Some(gate) = self.reviewed.take() {
            self.stand_on(gate);
        }
        self.state = State::Redefining(findings, otherwise);
    }

    /// On `gate`'s tree, which is approved.
    pub(super) fn polish(&mut self, gate: Evidence, tasks: Vec<TaskSpec>) {
        self.stand_on(gate);
        self.items.add_polish(tasks);
        self.go_on();
    }

    fn stand_on(&mut self, gate: Evidence) {
        self.commit_log.reach(&gate.tree, None);
        (self.checkpoint, self.was_green, self.ground) = (gate.tree.clone(), true, Some(gate));
    }

    pub(super) fn take_news(&mut self) -> Vec<(TaskId, TaskStatus)> {
        std::mem::take(&mut self.news)
    }

    /// Goes on in another attempt, with fresh counters, and gives blocked tasks another run.
    pub(super) fn restart(
        &mut self,
        attempt_input: &AttemptInput,
        restart_reason: RestartReason,
        findings: Vec<Finding>,
    ) {
        let AttemptInput { base, tree, finished, conflicts, limits, .. } = attempt_input;
        (self.base, self.limits, self.ground, self.reviewed) = (base.clone(), *limits, None, None);
        (self.iterations, self.silences) = (0, 0);
        self.is_delivered |= matches!(restart_reason, RestartReason::FollowUp | RestartReason::Update);
        if restart_reason != RestartReason::CatchUp {
            self.commit_log.proposed_commits.clear();
        }
        let is_retry = matches!(restart_reason, RestartReason::Retry { .. }) && !self.is_delivered;
        let outline = if is_retry && self.is_planned { attempt_input.outline.as_ref() } else { None };
        let wording = |plan: &Self| {
            let TaskSpec { title, work, verify, .. } = plan.items.get(plan.under_way()?.0)?.spec.clone();
            Some(((title, work), verify))
        };
        let (words, proof) = wording(self).unzip();
        let is_amended = outline.is_some_and(|outline| self.items.amend(&outline.tasks));
        let (new_words, new_proof) = wording(self).unzip();
        self.has_several |= outline.is_some_and(|outline| outline.tasks.len() > 1);
        self.plan_approval.restart(
            &attempt_input.feature,
            outline.map(|outline| outline.contract.as_str()),
            is_amended,
        );
        if is_retry {
            self.passes = 0;
            self.items.unblock();
        }
        self.checkpoint = finished.clone().unwrap_or_else(|| tree.clone());
        self.commit_log.from = self.checkpoint.clone();
        let has_tasks_left = !self.items.are_finished() || self.items.next_ready().is_some();
        self.state = match std::mem::replace(&mut self.state, State::Opening) {
            done @ State::Stopped(Stop::PlanDone) => done,
            State::Settling if finished.is_some() => State::Settling,
            State::Running(Some(id), task) => {
                self.paused = Some((id, task));
                State::Opening
            }
            State::Planning if conflicts.is_empty() => State::Planning,
            _ if has_tasks_left => State::Opening,
            _ => {
                let limits = Limits { tests_first: limits.tests_first && !self.is_planned, ..*limits };
                self.whole.take_over(self.checkpoint.clone(), self.task_results());
                self.whole.restart(
                    &AttemptInput { limits, ..attempt_input.clone() },
                    findings,
                    restart_reason.wants_work(),
                );
                State::Whole
            }
        };
        if finished.is_none() {
            self.paused = None;
        }
        if self.paused.is_some() && new_proof != proof {
            // Its tests, and what its implementer claims, are for something else.
            (self.paused, self.state) = (None, State::Settling);
        } else if let Some((_, task)) = &mut self.paused {
            let (start, limits) = (&self.checkpoint, Limits { tests_first: task.has_tests_first(), ..*limits });
            let own = AttemptInput { base: start.clone(), idle: start.clone(), limits, ..attempt_input.clone() };
            task.restart(&own, Vec::new(), restart_reason.wants_work() || new_words != words);
        } else if self.state == State::Opening && finished.is_none() && !conflicts.is_empty() {
            self.repair(super::Setback::Conflicts(conflicts.clone()));
        }
        let is_a_feature = attempt_input.feature.is_on() && tree == base;
        if (limits.plans || is_a_feature) && conflicts.is_empty() && restart_reason != RestartReason::CatchUp {
            self.split();
        }
    }
}
