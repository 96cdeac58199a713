//! From one task to the next.

use super::{Plan, State};
use crate::limits::{FREE_REPAIRS, TASK_REPAIRS};
use crate::outline::{TaskId, TaskStatus};
use crate::task::{Submission, Task, TaskOptions, TaskResults};
use crate::{Criterion, Evidence, Progress, Setback, Shortfall, Stop, outline};

impl Plan {
    pub(super) fn go_on(&mut self) {
        let is_known = self.ground.as_ref().is_some_and(|gate| gate.tree == self.checkpoint);
        let paused = self.paused.as_ref().and_then(|(id, _)| self.items.get(id));
        let next = paused.or_else(|| self.items.next_ready());
        let is_due_for_consent = next.is_some_and(|item| !item.is_optional);
        // The plan has changed under the task that was paused.
        let is_outdated = self.paused.as_ref().is_some_and(|(_, task)| {
            paused.is_none_or(|item| self.plan_approval.feature().step_of(item) != task.own_step())
        });
        match next.map(|item| item.spec.clone()) {
            None if self.items.are_finished() => self.close(),
            _ if !is_known => self.state = State::Opening,
            None if self.may_redefine() => {
                self.state = State::Redefining(Vec::new(), Stop::Unfinished(Shortfall::Blocked));
            }
            None => self.state = State::Stopped(self.shortfall()),
            Some(_) if self.room() == 0 => self.state = State::Stopped(Stop::Unfinished(Shortfall::Iterations)),
            Some(_) if is_due_for_consent && !self.plan_approval.admits(self.items.all()) => {
                self.state = State::Agreeing
            }
            Some(_) if is_outdated => (self.paused, self.state) = (None, State::Settling),
            Some(task) => {
                self.iterations += 1;
                self.runs += u32::from(self.paused.is_none());
                if task.modifies.is_empty() || self.paused.is_some() {
                    self.start(task.id);
                } else {
                    self.state = State::Scouting(task.id);
                }
            }
        }
    }

    /// A plan of one task stops as a plain issue does.
    fn shortfall(&self) -> Stop {
        let own = self.items.all().iter().rev().find(|item| item.spec.status == TaskStatus::Blocked);
        let own = if self.has_several { None } else { own.and_then(|item| item.errors.last()) };
        own.cloned().unwrap_or(Stop::Unfinished(Shortfall::Blocked))
    }

    fn close(&mut self) {
        self.whole.take_over(self.checkpoint.clone(), self.task_results());
        (self.coverage, self.reviewed) = Default::default();
        self.whole.submit();
        self.state = State::Whole;
    }

    pub(super) fn task_results(&self) -> TaskResults {
        let (coverage, locked) = (self.coverage.clone(), self.locked.clone());
        let (agreed_tests, checks) = (self.items.agreed_tests(), self.items.checks());
        let owners = self.plan_approval.feature().owners(self.items.all());
        TaskResults {
            base: self.base.clone(),
            coverage,
            locked,
            agreed_tests,
            checks,
            owners,
            is_planned: self.is_planned,
        }
    }

    pub(super) fn opened(&mut self, gate: Evidence) {
        let regression = (self.was_green && !gate.passed).then_some(gate.record);
        (self.was_green, self.ground) = (self.was_green || gate.passed, Some(gate));
        match regression {
            // The repair starts from the checkpoint, so the paused task's work is taken away first.
            Some(_) if self.paused.is_some() => (self.paused, self.ground, self.state) = (None, None, State::Settling),
            Some(record) => self.repair(Setback::RedGate(record)),
            None => self.go_on(),
        }
    }

    pub(super) fn repair(&mut self, setback: Setback) {
        let task = Task::part(self.checkpoint.clone(), self.part(None, FREE_REPAIRS), false).facing(setback);
        (self.paused, self.state) = (None, State::Running(None, Box::new(task)));
    }

    fn part(&self, check: Option<String>, repairs: u8) -> TaskOptions {
        let red_start = if self.was_green { None } else { self.ground.clone() };
        TaskOptions { check, step: None, repairs, red_start, base: self.base.clone(), locked: self.locked.clone() }
    }

    pub(super) fn start(&mut self, id: TaskId) {
        let Some(item) = self.items.get(&id) else { return };
        let part = self.part(item.spec.check.clone(), if self.has_several { TASK_REPAIRS } else { FREE_REPAIRS });
        let part = TaskOptions { step: self.plan_approval.feature().step_of(item).cloned(), ..part };
        let is_on = if self.has_several { self.limits.tasks_test_first } else { self.limits.tests_first };
        // Polish keeps behaviour as it is, so no test of it could fail first.
        let tests_first = is_on && !item.is_optional && outline::describes_behaviour(&item.spec.verify);
        let tests_first = tests_first || part.step.is_some();
        let task = match self.paused.take() {
            Some((_, task)) => task.resumed(part),
            None => Task::part(self.checkpoint.clone(), part, tests_first),
        };
        self.state = State::Running(Some(id), Box::new(task));
    }

    /// Moves on when the running task has come to its end.
    pub(super) fn follow_task(&mut self, spec: &[Criterion]) {
        let State::Running(id, task) = &self.state else { return };
        match (id.clone(), task.next()) {
            (id, Progress::Done(submission)) => self.finish(id, submission, spec),
            (Some(id), Progress::Stop(stop)) => {
                self.silences = 0;
                self.block(&id, task.errors().iter().cloned().chain([stop]).collect());
            }
            _ => {}
        }
    }

    fn finish(&mut self, id: Option<TaskId>, submission: Submission, spec: &[Criterion]) {
        let Submission { green, remaining, summary, errors, .. } = submission;
        let (tree, has_changed) = (green.gate.tree.clone(), green.gate.tree != self.checkpoint);
        if has_changed {
            self.commit_log.reach(&tree, id.as_ref().and_then(|id| self.items.get(id)).map(|item| &item.spec));
        }
        self.coverage = std::mem::take(&mut self.coverage).joined(green.coverage.clone().within(spec));
        if green.is_agreed {
            self.locked = std::mem::take(&mut self.locked).joined(green.coverage.clone());
        }
        if let Some((id, item)) = id.and_then(|id| Some((id.clone(), self.items.get_mut(&id)?))) {
            (item.summary, item.errors) = (summary, errors);
            (item.tests, item.is_agreed) = (green.coverage.commands(), green.is_agreed);
            self.items.finish(&id, remaining.as_deref());
            self.news.push((id, TaskStatus::Done));
        }
        (self.checkpoint, self.silences) = (tree, 0);
        (self.was_green, self.ground) = (self.was_green || green.gate.passed, Some(green.gate));
        // A tree in which nothing changed does not say yet that the task is done.
        if has_changed { self.go_on() } else { self.state = State::Settling }
    }

    pub(super) fn block(&mut self, id: &TaskId, errors: Vec<Stop>) {
        if let Some(item) = self.items.get_mut(id) {
            (item.spec.status, item.errors) = (TaskStatus::Blocked, errors);
        }
        self.news.push((id.clone(), TaskStatus::Blocked));
        self.commit_log.proposed_commits.clear();
        self.state = State::Settling;
    }
}
