//! What others may know of a plan.

use serde::Serialize;

use super::{Item, Milestone, Plan, State};
use crate::outline::{TaskId, TaskSpec, TaskStatus};
use crate::task::Task;
use crate::{
    Assignment, Criterion, CriterionId, Evidence, PlanApproval, Progress, ProposedCommit, RecordId, Stop, TreeId,
    WorkStatus,
};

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
        let [done, blocked, pending] = [TaskStatus::Done, TaskStatus::Blocked, TaskStatus::Pending].map(count);
        Self { total: tasks.len(), done, blocked, pending }
    }
}

impl Plan {
    pub fn items(&self) -> &[Item] {
        self.items.all()
    }

    pub fn item(&self, id: &TaskId) -> Option<&Item> {
        self.items.get(id)
    }

    /// Whether its items are the work, and not only polish.
    pub fn is_planned(&self) -> bool {
        self.is_planned
    }

    pub(crate) fn is_given(&self) -> bool {
        self.whole.is_given()
    }

    pub fn plan_approval(&self) -> &PlanApproval {
        &self.plan_approval
    }

    /// The side whose agent is at work. What no side owns goes to the one that was at work last.
    pub(crate) fn side(&self) -> Option<&String> {
        let feature = self.plan_approval.feature();
        let own = match self.current() {
            Some(item) => feature.side_of(item),
            None => self.whole.side().and_then(|side| feature.side_named(side)),
        };
        let finished = self.items().iter().rev().filter(|item| item.spec.status == TaskStatus::Done);
        own.or(finished.filter_map(|item| feature.side_of(item)).next())
    }

    /// Whether the step was seen to fail before its code was written.
    pub fn was_red_first(&self, step: &String) -> bool {
        self.locked.steps.contains(step)
    }

    pub fn current(&self) -> Option<&Item> {
        let (State::Scouting(id) | State::Running(Some(id), _)) = &self.state else { return None };
        self.items.get(id)
    }

    /// Whether it is at one of its items, or between two.
    pub fn is_among_tasks(&self) -> bool {
        matches!(self.state, State::Settling | State::Opening | State::Scouting(_) | State::Running(..))
    }

    pub fn assignment(&self, spec: &[Criterion]) -> Option<Assignment> {
        let Item { spec: task, serial, .. } = self.current()?;
        let text = if task.verify.is_empty() { &task.title } else { &task.verify }.clone();
        Some(Assignment {
            task: task.id.clone(),
            start: self.checkpoint.clone(),
            run: self.runs,
            criterion: Criterion { id: CriterionId::after(spec, *serial), text },
        })
    }

    pub(crate) fn has_failed_to_polish(&self) -> bool {
        let mut polish = self.items().iter().filter(|item| item.is_optional);
        self.state == State::Whole && self.items.has_polish() && polish.all(|item| item.spec.status != TaskStatus::Done)
    }

    /// Whether the gate has yet to be green.
    pub fn is_red_so_far(&self) -> bool {
        !self.was_green
    }

    /// How many more tasks may start.
    pub fn room(&self) -> usize {
        self.limits.max_iterations.saturating_sub(self.iterations).into()
    }

    pub fn note(&self) -> &str {
        &self.note
    }

    pub fn passes(&self) -> u8 {
        self.passes
    }

    pub(super) fn under_way(&self) -> Option<(&TaskId, &Task)> {
        match &self.state {
            State::Running(id, task) => Some((id.as_ref()?, task)),
            _ => self.paused.as_ref().map(|(id, task)| (id, &**task)),
        }
    }

    /// What the implementer said of the task under way, while that waits for its checks.
    pub fn claim(&self) -> Option<WorkStatus> {
        self.under_way()?.1.claim()
    }

    pub(crate) fn open_conflicts(&self) -> &[String] {
        match &self.state {
            State::Whole => self.whole.open_conflicts(),
            State::Running(_, task) => task.open_conflicts(),
            _ => self.paused.as_ref().map_or(&[], |(_, task)| task.open_conflicts()),
        }
    }

    /// The tasks as the plan's file is to have them, in a tree that comes with `claim`.
    pub fn written(&self, claim: Option<&WorkStatus>) -> Vec<TaskSpec> {
        let mut items = self.items.clone();
        match (self.under_way(), claim) {
            (Some((id, task)), Some(WorkStatus::Partial { remaining })) if task.may_split() => {
                items.finish(id, Some(remaining));
            }
            (Some((id, _)), Some(WorkStatus::Delivered | WorkStatus::Partial { .. })) => {
                items.finish(id, None);
            }
            _ => {}
        }
        items.specs()
    }

    /// The tree without a task that is under way. `None` when the newest tree is all there is to go by.
    pub(crate) fn finished_work(&self) -> Option<&TreeId> {
        let is_apart = !matches!(self.state, State::Whole | State::Planning | State::Running(None, _));
        // Statuses alone are no work.
        is_apart.then_some(if self.commit_log.milestones.is_empty() { &self.commit_log.from } else { &self.checkpoint })
    }

    /// The last gate between tasks, which leaves out the `final` entries.
    pub fn ground(&self) -> Option<&Evidence> {
        self.ground.as_ref()
    }

    pub fn milestones(&self) -> &[Milestone] {
        &self.commit_log.milestones
    }

    /// The commits proposed for the work since the last milestone.
    pub fn proposed_commits(&self) -> &[ProposedCommit] {
        &self.commit_log.proposed_commits
    }

    /// The records of the errors of the items that `matter`.
    pub fn error_records(&self, matter: impl Fn(&Item) -> bool) -> impl Iterator<Item = RecordId> {
        self.items().iter().filter(move |item| matter(item)).flat_map(|item| &item.errors).filter_map(Stop::record)
    }

    /// `title` is the spec's.
    pub(crate) fn summaries(&self, title: &str) -> Vec<TaskSummary> {
        let status = match self.whole.next() {
            _ if self.items.has_polish() => TaskStatus::Done,
            Progress::Next(_) => TaskStatus::Pending,
            Progress::Done(_) => TaskStatus::Done,
            Progress::Stop(_) => TaskStatus::Blocked,
        };
        let whole = (!self.is_planned).then(|| TaskSummary::whole(title, status));
        whole.into_iter().chain(self.items().iter().map(TaskSummary::of)).collect()
    }
}
