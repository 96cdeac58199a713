//! The plan's part of the read model.

use serde::Serialize;

use super::{Item, Items, Milestone, Plan, State, TaskRun};
use crate::outline::{TaskId, TaskSpec, TaskStatus};
use crate::task::Task;
use crate::{
    Assignment, Criterion, CriterionId, Evidence, Feature, Progress, ProposedCommit, RecordId, Stop, TreeId, WorkStatus,
};

#[derive(Clone, Copy)]
pub struct PlanView<'a> {
    pub items: &'a [Item],
    /// The item that is being worked on.
    pub current: Option<&'a Item>,
    /// Whether the plan is at one of its items, or between two.
    pub is_among_tasks: bool,
    /// How each run of a task ended in this attempt.
    pub task_log: &'a [TaskRun],
    pub feature: &'a Feature,
    pub contract: &'a str,
    /// What the planner was last asked to mend.
    pub problems: &'a [String],
    /// Whether the steward has agreed to the plan as it is.
    pub is_agreed: bool,
    /// The last gate between tasks, which leaves out the `final` entries.
    pub interim_gate: Option<&'a Evidence>,
    /// Whether the gate has yet to be green.
    pub is_red_so_far: bool,
    /// The journey's steps that were seen to fail before their code was written.
    pub red_first_steps: &'a [String],
    /// How many more tasks may start.
    pub room: usize,
    pub redefinitions: u8,
    /// The implementer's last word to itself.
    pub note: &'a str,
    pub milestones: &'a [Milestone],
    /// The commits proposed for the work since the last milestone.
    pub proposed_commits: &'a [ProposedCommit],
    plan: &'a Plan,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TaskSummary {
    pub id: TaskId,
    pub title: String,
    pub status: TaskStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Counts {
    pub total: usize,
    pub done: usize,
    pub blocked: usize,
    pub pending: usize,
}

impl Plan {
    pub fn view(&self) -> PlanView<'_> {
        PlanView {
            items: self.items.all(),
            current: match &self.state {
                State::CheckingPaths(id) | State::Running { id: Some(id), .. } => self.items.get(id),
                _ => None,
            },
            is_among_tasks: matches!(
                self.state,
                State::Settling | State::Gating | State::CheckingPaths(_) | State::Running { .. }
            ),
            task_log: &self.task_log,
            feature: self.approval.feature(),
            contract: self.approval.contract(),
            problems: self.approval.problems(),
            is_agreed: self.approval.is_agreed(),
            interim_gate: self.checkpoint.gate.as_ref(),
            is_red_so_far: !self.checkpoint.was_green,
            red_first_steps: &self.checkpoint.locked.steps,
            room: self.limits.max_iterations.saturating_sub(self.counters.iterations).into(),
            redefinitions: self.counters.redefinitions,
            note: &self.note,
            milestones: &self.commit_log.milestones,
            proposed_commits: &self.commit_log.proposed_commits,
            plan: self,
        }
    }

    /// The item's task that is running or paused.
    pub(super) fn under_way(&self) -> Option<(&TaskId, &Task)> {
        match &self.state {
            State::Running { id, task } => Some((id.as_ref()?, task)),
            _ => self.paused.as_ref().map(|paused| (&paused.id, &*paused.task)),
        }
    }
}

impl<'a> PlanView<'a> {
    pub fn item(&self, id: &TaskId) -> Option<&'a Item> {
        self.plan.items.get(id)
    }

    /// Whether its items are the work, and not only polish.
    pub fn is_planned(&self) -> bool {
        self.items.iter().any(|item| !item.is_optional)
    }

    /// What the implementer said of the task under way, while that waits for its checks.
    pub fn claim(&self) -> Option<WorkStatus> {
        self.plan.under_way()?.1.claim()
    }

    /// The tasks as the plan's file is to have them, in a tree that comes with `claim`.
    pub fn written(&self, claim: Option<&WorkStatus>) -> Vec<TaskSpec> {
        let mut items: Items = self.plan.items.clone();
        match (self.plan.under_way(), claim) {
            (Some((id, task)), Some(WorkStatus::Partial { remaining })) if task.may_split() => {
                items.finish(id, Some(remaining));
            }
            (Some((id, _)), Some(WorkStatus::Delivered | WorkStatus::Partial { .. })) => items.finish(id, None),
            _ => {}
        }
        items.specs()
    }

    /// The task that an agent's turn is about. `criteria` are the spec's.
    pub fn assignment(&self, criteria: &[Criterion]) -> Option<Assignment> {
        let Item { spec: task, serial, .. } = self.current?;
        let text = if task.verify.is_empty() { &task.title } else { &task.verify }.clone();
        Some(Assignment {
            task: task.id.clone(),
            start: self.plan.checkpoint.tree.clone(),
            run: self.plan.counters.runs,
            criterion: Criterion { id: CriterionId::after(criteria, *serial), text },
        })
    }

    /// The side whose agent is at work. What no side owns goes to the one that was at work last.
    pub(crate) fn side(&self) -> Option<&'a String> {
        let own = match self.current {
            Some(item) => self.feature.side_of(item),
            None => self.plan.whole.side().and_then(|side| self.feature.side_named(side)),
        };
        let mut finished = self.items.iter().rev().filter(|item| item.spec.status == TaskStatus::Done);
        own.or_else(|| finished.find_map(|item| self.feature.side_of(item)))
    }

    pub(crate) fn takes_more_tasks(&self) -> bool {
        !self.plan.is_delivered && self.room > 0
    }

    pub(crate) fn has_failed_to_polish(&self) -> bool {
        let mut polish = self.items.iter().filter(|item| item.is_optional);
        self.plan.state == State::Whole
            && self.plan.items.has_polish()
            && polish.all(|item| item.spec.status != TaskStatus::Done)
    }

    pub(crate) fn open_conflicts(&self) -> &'a [String] {
        match &self.plan.state {
            State::Whole => self.plan.whole.open_conflicts(),
            State::Running { task, .. } => task.open_conflicts(),
            _ => self.plan.paused.as_ref().map_or(&[], |paused| paused.task.open_conflicts()),
        }
    }

    /// The tree without a task that is under way. `None` when the newest tree is all there is to go by.
    pub(crate) fn finished_work(&self) -> Option<&'a TreeId> {
        match self.plan.state {
            State::Whole | State::Planning | State::Running { id: None, .. } => None,
            // Statuses alone are no work.
            _ if self.milestones.is_empty() => Some(&self.plan.commit_log.from),
            _ => Some(&self.plan.checkpoint.tree),
        }
    }

    /// The records of the errors of the items that `matter`.
    pub(crate) fn error_records(&self, matter: fn(&Item) -> bool) -> impl Iterator<Item = RecordId> + use<'a> {
        self.items.iter().filter(move |item| matter(item)).flat_map(|item| &item.errors).filter_map(Stop::record)
    }

    /// `title` is the spec's.
    pub(crate) fn summaries(&self, title: &str) -> Vec<TaskSummary> {
        let status = match self.plan.whole.next() {
            _ if self.plan.items.has_polish() => TaskStatus::Done,
            Progress::Next(_) => TaskStatus::Pending,
            Progress::Done(_) => TaskStatus::Done,
            Progress::Stop(_) => TaskStatus::Blocked,
        };
        let whole = (!self.is_planned()).then(|| TaskSummary::whole(title, status));
        whole.into_iter().chain(self.items.iter().map(TaskSummary::of)).collect()
    }
}

impl TaskSummary {
    /// The one task of a plain issue.
    pub(crate) fn whole(title: &str, status: TaskStatus) -> Self {
        Self { id: TaskId("1".into()), title: title.into(), status }
    }

    pub(crate) fn of(Item { spec, .. }: &Item) -> Self {
        Self { id: spec.id.clone(), title: spec.title.clone(), status: spec.status }
    }
}

impl Counts {
    pub fn of(tasks: &[TaskSummary]) -> Self {
        let count = |status| tasks.iter().filter(|task| task.status == status).count();
        Self {
            total: tasks.len(),
            done: count(TaskStatus::Done),
            blocked: count(TaskStatus::Blocked),
            pending: count(TaskStatus::Pending),
        }
    }
}
