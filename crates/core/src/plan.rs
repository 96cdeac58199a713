//! The tasks of a build, one after another, and then the work as a whole. A plain issue has only that last task.
//!
//! The attempt gives it each [`PlanEvent`] of its own steps, and sends work back with a [`Rework`] or a [`Recovery`].

mod checkpoint;
mod commit_log;
mod course;
mod items;
mod restart;
mod view;

use serde::{Deserialize, Serialize};

use self::checkpoint::Checkpoint;
use self::commit_log::CommitLog;
pub use self::commit_log::{Milestone, MilestoneTask};
pub use self::items::Item;
use self::items::Items;
pub use self::view::{Counts, PlanView, TaskSummary};
use super::limits::{FREE_REPAIRS, REDEFINITIONS};
use super::outline::{TaskId, TaskSpec, TaskStatus};
use super::plan_approval::PlanApproval;
use super::restart::AttemptInput;
use super::task::{Submission, Task, Terms};
use super::{
    Check, Consent, Coverage, Criterion, Evidence, Extent, Finding, Job, Limits, Need, Progress, Proposal, RecordId,
    RepairReason, Role, Snapshot, Stop, TreeId, WorkReport,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    state: State,
    base: TreeId,
    limits: Limits,
    items: Items,
    approval: PlanApproval,
    checkpoint: Checkpoint,
    /// Gates the finished work, and answers its reviews. Without items, it also does the work.
    whole: Task,
    /// The last green gate on the whole, if that is newer than the checkpoint.
    reviewed: Option<Evidence>,
    /// A task that an earlier attempt left in the middle.
    paused: Option<Paused>,
    commit_log: CommitLog,
    /// How each run of a task ended in this attempt.
    task_log: Vec<TaskRun>,
    /// The implementer's last word to itself.
    note: String,
    counters: Counters,
    /// Whether it was made with several tasks, so that one which fails is left for the redefiner.
    has_several: bool,
    /// Once there is a pull request, people say what is still to do.
    is_delivered: bool,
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
    Gating,
    /// Whether the paths that this task modifies are there.
    CheckingPaths(TaskId),
    Running {
        /// `None` for the repair of the checkpoint.
        id: Option<TaskId>,
        task: Box<Task>,
    },
    Redefining {
        findings: Vec<Finding>,
        /// How the build stops if the redefiner finds no way on.
        otherwise: Stop,
    },
    Whole,
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Paused {
    id: TaskId,
    task: Box<Task>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Counters {
    /// Task starts in this attempt.
    iterations: u16,
    /// Task starts in all attempts.
    runs: u32,
    redefinitions: u8,
    /// Tasks in a row whose agent gave no report.
    silences: u8,
}

/// How one run of a task ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskRun {
    pub round: u8,
    pub task: TaskId,
    pub status: TaskStatus,
}

/// What the plan needs to know of the attempt around it.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub round: u8,
    pub criteria: &'a [Criterion],
}

pub enum PlanEvent {
    /// The pm finds the work too large for one task.
    TooLarge,
    Baseline(Evidence),
    /// The implementer's tree, however its turn ended.
    Worked(Snapshot),
    Delivered(Snapshot, Box<WorkReport>),
    Answered(Consent),
    Checked(Evidence),
    Settled(TreeId),
}

/// More work on a whole that was green.
pub enum Rework {
    Survivors(RecordId),
    Findings(Vec<Finding>),
    Polish(Vec<TaskSpec>),
}

/// A stop that a plan of several tasks may get past.
pub enum Recovery {
    /// An agent gave no report, twice.
    FailedTurn,
    /// The whole stays red, with these findings open.
    Red(Vec<Finding>),
    /// The reviews have ended with these findings open.
    Unapproved(Vec<Finding>),
}

impl Plan {
    pub fn new(input: &AttemptInput) -> Self {
        let AttemptInput { base, limits, outline, feature, .. } = input;
        let tasks = outline.as_ref().map_or(&[][..], |outline| &outline.tasks);
        let mut plan = Self {
            state: State::Whole,
            base: base.clone(),
            limits: *limits,
            items: Items::given(tasks),
            approval: PlanApproval::new(feature.clone(), outline.as_ref().map_or("", |outline| &outline.contract)),
            checkpoint: Checkpoint::new(base.clone()),
            whole: Task::new(base.clone(), Terms::of_whole(base.clone(), FREE_REPAIRS), limits.tests_first),
            reviewed: None,
            paused: None,
            commit_log: CommitLog::new(base.clone()),
            task_log: Vec::new(),
            note: String::new(),
            counters: Counters {
                redefinitions: outline.as_ref().map_or(0, |outline| outline.passes),
                ..Counters::default()
            },
            has_several: tasks.len() > 1,
            is_delivered: false,
        };
        if input.is_given {
            // Nobody is there to repair it.
            let terms = Terms { repairs: 0, ..plan.terms_of_whole() };
            plan.whole.waive_tests_first();
            plan.whole.take_over(input.tree.clone(), terms, Coverage::default(), &Coverage::default());
            plan.whole.submit();
        } else if !tasks.is_empty() {
            plan.state = if plan.items.are_finished() { State::Stopped(Stop::PlanDone) } else { State::Gating };
        } else if outline.is_some() || limits.plans || feature.is_on() {
            plan.ask_planner();
        }
        if !plan.has_several {
            plan.items.unblock();
        }
        plan
    }

    /// Has the planner write the tasks, unless there are some.
    fn ask_planner(&mut self) {
        if self.items.all().is_empty() && !self.is_delivered && self.state == State::Whole {
            self.state = State::Planning;
        }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        let tree = self.checkpoint.tree.clone();
        Progress::Next(match &self.state {
            State::Planning => Need::Agent(Job::Plan { role: Role::Planner, tree, findings: Vec::new() }),
            State::Agreeing => match self.approval.next() {
                Progress::Next(Role::Planner) => {
                    Need::Agent(Job::Plan { role: Role::Planner, tree, findings: Vec::new() })
                }
                Progress::Next(_) | Progress::Done(()) => Need::Agent(Job::Steward { tree }),
                Progress::Stop(stop) => return Progress::Stop(stop),
            },
            State::Redefining { findings, .. } => {
                Need::Agent(Job::Plan { role: Role::Redefiner, tree, findings: findings.clone() })
            }
            State::Settling => Need::Settle(tree),
            State::Gating => {
                let extent = if self.checkpoint.was_green { Extent::Interim } else { Extent::Thorough };
                Need::Check(Check::Gate { tree, tests: Vec::new(), extent })
            }
            State::CheckingPaths(id) => {
                let paths = self.items.get(id).map(|item| item.spec.modifies.clone()).unwrap_or_default();
                Need::Check(Check::Presence { tree, paths })
            }
            State::Running { task, .. } => return task.next(),
            State::Whole => return self.whole.next(),
            State::Stopped(stop) => return Progress::Stop(stop.clone()),
        })
    }

    pub fn apply(&mut self, event: PlanEvent, context: Context) {
        match (event, self.state.clone()) {
            (PlanEvent::TooLarge, _) => return self.ask_planner(),
            (PlanEvent::Worked(work), _) => return self.task().worked(&work),
            (PlanEvent::Baseline(baseline), state) => {
                self.checkpoint.was_green = baseline.passed;
                self.checkpoint.gate = Some(baseline);
                if state == State::Gating {
                    self.go_on();
                }
            }
            (PlanEvent::Delivered(work, mut report), _) => {
                self.commit_log.propose(&report.proposed_commits);
                self.note = std::mem::take(&mut report.note);
                let own = self.view().assignment(context.criteria).map(|assignment| assignment.criterion);
                let criteria: Vec<Criterion> = context.criteria.iter().cloned().chain(own).collect();
                self.task().delivered(work, *report, &criteria);
            }
            (PlanEvent::Answered(consent), State::Agreeing) => {
                self.approval.answered(consent);
                self.go_on();
            }
            (PlanEvent::Answered(consent), _) => self.task().answered(consent),
            (PlanEvent::Checked(gate), State::Gating) => self.checkpoint_gated(gate),
            (PlanEvent::Checked(evidence), State::CheckingPaths(id)) if evidence.passed => self.start(id),
            (PlanEvent::Checked(evidence), State::CheckingPaths(id)) => {
                self.block(&id, vec![Stop::Absent(evidence.record)], context);
            }
            (PlanEvent::Checked(evidence), _) => self.task().checked(evidence),
            (PlanEvent::Settled(tree), State::Settling) => {
                self.checkpoint.tree = tree;
                self.go_on();
            }
            (PlanEvent::Settled(_), _) => {}
        }
        self.follow_task(context);
    }

    fn task(&mut self) -> &mut Task {
        if let State::Running { task, .. } = &mut self.state { task } else { &mut self.whole }
    }

    /// Takes the planner's or the redefiner's tasks. The error says what is wrong with them.
    pub fn take_tasks(&mut self, proposals: Vec<Proposal>, contract: &str) -> Result<(), String> {
        let State::Redefining { otherwise, .. } = self.state.clone() else {
            return self.take_draft(proposals, contract);
        };
        if !self.items.redefine(Role::Redefiner, proposals)? {
            self.state = State::Stopped(otherwise);
            return Ok(());
        }
        self.counters.redefinitions += 1;
        self.approval.redefined(contract);
        if otherwise.is_red() {
            // The repairs that failed are still in the implementer's copy.
            self.state = State::Settling;
        } else {
            self.go_on();
        }
        Ok(())
    }

    fn take_draft(&mut self, proposals: Vec<Proposal>, contract: &str) -> Result<(), String> {
        let mut items = self.items.clone();
        items.revise(proposals)?;
        if items.are_finished() {
            return Err("a plan needs at least one task".into());
        }
        self.approval.drafted(items.all(), contract)?;
        self.has_several = items.all().len() > 1;
        self.items = items;
        self.go_on();
        Ok(())
    }

    pub fn rework(&mut self, rework: Rework) {
        match rework {
            Rework::Survivors(record) => {
                self.reviewed = self.green_gate().or(self.reviewed.take());
                self.whole.face(RepairReason::Survivors(record));
            }
            Rework::Findings(findings) => {
                self.reviewed = self.green_gate().or(self.reviewed.take());
                self.whole.reopen(findings);
            }
            Rework::Polish(tasks) => {
                self.keep_whole(self.green_gate());
                self.items.add_polish(tasks);
                self.go_on();
            }
        }
    }

    /// Returns whether there is a way on. If not, nothing has changed for the work, and `stop` ends the attempt.
    pub fn recover(&mut self, recovery: Recovery, stop: Stop, context: Context) -> bool {
        let has_sound_tree = self.reviewed.is_some() || self.checkpoint.is_gated();
        match (recovery, self.state.clone()) {
            (Recovery::FailedTurn, State::Running { id: Some(id), task }) => {
                self.counters.silences += 1;
                // A second one in a row is no task's fault.
                if !self.has_several || self.counters.silences > 1 {
                    return false;
                }
                self.block(&id, task.errors_up_to(stop), context);
            }
            (Recovery::Red(findings), State::Whole) if has_sound_tree && self.may_redefine() => {
                self.commit_log.proposed_commits.clear();
                let reviewed = self.reviewed.take();
                self.keep_whole(reviewed);
                self.state = State::Redefining { findings, otherwise: stop };
            }
            (Recovery::Unapproved(findings), State::Whole) if self.may_redefine() => {
                self.keep_whole(self.green_gate());
                self.state = State::Redefining { findings, otherwise: stop };
            }
            _ => return false,
        }
        true
    }

    fn green_gate(&self) -> Option<Evidence> {
        if let Progress::Done(submission) = self.whole.next() { Some(submission.green.gate) } else { None }
    }

    /// Makes the whole as it was at a green `gate` the checkpoint for more tasks.
    fn keep_whole(&mut self, gate: Option<Evidence>) {
        if let Some(gate) = gate {
            self.commit_log.reach(&gate.tree, None);
            self.checkpoint.move_to(gate);
        }
    }

    fn may_redefine(&self) -> bool {
        self.has_several
            && self.counters.redefinitions < REDEFINITIONS
            && !self.items.has_polish()
            && self.view().takes_more_tasks()
    }
}
