//! From one task to the next, and the terms of each.

use super::{Context, Item, Plan, State, TaskRun};
use crate::limits::{FREE_REPAIRS, TASK_REPAIRS};
use crate::outline::{TaskId, TaskStatus};
use crate::task::{JourneyTerms, Submission, Task, Terms};
use crate::{Coverage, Evidence, Progress, RepairReason, Stop, outline};

impl Plan {
    pub(super) fn go_on(&mut self) {
        let paused = self.paused.as_ref().and_then(|paused| self.items.get(&paused.id));
        let next = paused.or_else(|| self.items.next_ready());
        let is_due_for_consent = next.is_some_and(|item| !item.is_optional);
        // The plan has changed under the task that was paused.
        let is_outdated = self.paused.as_ref().is_some_and(|earlier| {
            paused.is_none_or(|item| self.approval.feature().step_of(item) != earlier.task.terms().step())
        });
        match next.map(|item| item.spec.clone()) {
            None if self.items.are_finished() => self.submit_whole(),
            _ if !self.checkpoint.is_gated() => self.state = State::Gating,
            None if self.may_redefine() => {
                self.state = State::Redefining { findings: Vec::new(), otherwise: Stop::TasksBlocked };
            }
            None => self.state = State::Stopped(self.why_stuck()),
            Some(_) if self.view().room == 0 => self.state = State::Stopped(Stop::MaxIterations),
            Some(_) if is_due_for_consent && !self.approval.admits(self.items.all()) => self.state = State::Agreeing,
            Some(_) if is_outdated => self.discard_paused(),
            Some(task) => {
                self.counters.iterations += 1;
                self.counters.runs += u32::from(self.paused.is_none());
                if task.modifies.is_empty() || self.paused.is_some() {
                    self.start(task.id);
                } else {
                    self.state = State::CheckingPaths(task.id);
                }
            }
        }
    }

    pub(super) fn discard_paused(&mut self) {
        self.paused = None;
        self.state = State::Settling;
    }

    /// A plan of one task stops as a plain issue does.
    fn why_stuck(&self) -> Stop {
        let blocked = self.items.all().iter().rev().find(|item| item.spec.status == TaskStatus::Blocked);
        match blocked.and_then(|item| item.errors.last()) {
            Some(error) if !self.has_several => error.clone(),
            _ => Stop::TasksBlocked,
        }
    }

    fn submit_whole(&mut self) {
        self.hand_to_whole();
        self.checkpoint.named = Coverage::default();
        self.reviewed = None;
        self.whole.submit();
        self.state = State::Whole;
    }

    /// Makes the whole answer for the checkpoint.
    pub(super) fn hand_to_whole(&mut self) {
        if self.view().is_planned() {
            self.whole.waive_tests_first();
        }
        let (terms, checkpoint) = (self.terms_of_whole(), &self.checkpoint);
        self.whole.take_over(checkpoint.tree.clone(), terms, checkpoint.named.clone(), &checkpoint.locked);
    }

    pub(super) fn terms_of_whole(&self) -> Terms {
        Terms {
            agreed_tests: self.items.agreed_tests(),
            other_checks: self.items.checks(),
            journey: self.approval.feature().owners(self.items.all()).map(JourneyTerms::Whole),
            ..Terms::of_whole(self.base.clone(), FREE_REPAIRS)
        }
    }

    /// Without an item, they are those of a repair of the checkpoint.
    fn terms_of_task(&self, item: Option<&Item>) -> Terms {
        Terms {
            is_whole: false,
            repairs: if item.is_some() && self.has_several { TASK_REPAIRS } else { FREE_REPAIRS },
            base: self.base.clone(),
            red_start: self.checkpoint.red_start(),
            check: item.and_then(|item| item.spec.check.clone()),
            agreed_tests: Vec::new(),
            other_checks: Vec::new(),
            journey: item.and_then(|item| self.approval.feature().step_of(item)).cloned().map(JourneyTerms::Step),
        }
    }

    pub(super) fn checkpoint_gated(&mut self, gate: Evidence) {
        let regression = (self.checkpoint.was_green && !gate.passed).then_some(gate.record);
        self.checkpoint.gated(gate);
        match regression {
            // The repair starts from the checkpoint, so the paused task's work is taken away first.
            Some(_) if self.paused.is_some() => {
                self.checkpoint.gate = None;
                self.discard_paused();
            }
            Some(record) => self.repair(RepairReason::RedGate(record)),
            None => self.go_on(),
        }
    }

    pub(super) fn repair(&mut self, repair_reason: RepairReason) {
        self.paused = None;
        self.run(None, self.terms_of_task(None), false);
        self.task().face(repair_reason);
    }

    pub(super) fn start(&mut self, id: TaskId) {
        let Some(item) = self.items.get(&id) else {
            self.state = State::Stopped(Stop::impossible("The next task is not in the plan."));
            return;
        };
        let terms = self.terms_of_task(Some(item));
        let is_on = if self.has_several { self.limits.tasks_test_first } else { self.limits.tests_first };
        // Polish keeps behaviour as it is, so no test of it could fail first.
        let is_testable = !item.is_optional && outline::describes_behaviour(&item.spec.verify);
        let tests_first = (is_on && is_testable) || terms.step().is_some();
        self.run(Some(id), terms, tests_first);
    }

    /// Goes on with the paused task, or else starts one from the checkpoint.
    fn run(&mut self, id: Option<TaskId>, terms: Terms, tests_first: bool) {
        let mut task = match self.paused.take() {
            Some(paused) => paused.task,
            None => Box::new(Task::new(self.checkpoint.tree.clone(), terms.clone(), tests_first)),
        };
        task.hold_to(terms, &self.checkpoint.locked);
        self.state = State::Running { id, task };
    }

    /// Moves on when the running task has come to its end.
    pub(super) fn follow_task(&mut self, context: Context) {
        let State::Running { id, task } = &self.state else { return };
        match (id.clone(), task.next()) {
            (id, Progress::Done(submission)) => self.finish(id, submission, context),
            (Some(id), Progress::Stop(stop)) => {
                self.counters.silences = 0;
                self.block(&id, task.errors_up_to(stop), context);
            }
            _ => {}
        }
    }

    fn finish(&mut self, id: Option<TaskId>, submission: Submission, context: Context) {
        let Submission { green, remaining, summary, errors, .. } = submission;
        let has_changed = green.gate.tree != self.checkpoint.tree;
        let item = id.and_then(|id| self.items.get_mut(&id));
        if has_changed {
            self.commit_log.reach(&green.gate.tree, item.as_ref().map(|item| &item.spec));
        }
        if let Some(item) = item {
            item.summary = summary;
            item.errors = errors;
            item.tests = green.coverage.commands();
            item.is_agreed = green.is_agreed;
            let task = item.spec.id.clone();
            self.items.finish(&task, remaining.as_deref());
            self.task_log.push(TaskRun { round: context.round, task, status: TaskStatus::Done });
        }
        self.checkpoint.add(green, context.criteria);
        self.counters.silences = 0;
        // A tree in which nothing changed does not say yet that the task is done.
        if has_changed { self.go_on() } else { self.state = State::Settling }
    }

    pub(super) fn block(&mut self, id: &TaskId, errors: Vec<Stop>, context: Context) {
        if let Some(item) = self.items.get_mut(id) {
            item.spec.status = TaskStatus::Blocked;
            item.errors = errors;
        }
        self.task_log.push(TaskRun { round: context.round, task: id.clone(), status: TaskStatus::Blocked });
        self.commit_log.proposed_commits.clear();
        self.state = State::Settling;
    }
}
