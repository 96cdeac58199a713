//! How a plan goes on in another attempt.

use super::{Paused, Plan, State};
use crate::outline::TaskSpec;
use crate::restart::Restart;
use crate::task::Resumption;
use crate::{Finding, RepairReason, Stop};

impl Plan {
    /// `findings` are those that the reviews left open.
    pub fn restart(&mut self, restart: &Restart, findings: Vec<Finding>) {
        let Restart { input, reason } = *restart;
        self.base = input.base.clone();
        self.limits = input.limits;
        self.checkpoint.tree = input.finished.clone().unwrap_or_else(|| input.tree.clone());
        self.checkpoint.gate = None;
        self.reviewed = None;
        self.task_log.clear();
        self.counters.iterations = 0;
        self.counters.silences = 0;
        self.is_delivered |= reason.is_new_trigger();
        self.commit_log.from = self.checkpoint.tree.clone();
        if !reason.is_catch_up() {
            self.commit_log.proposed_commits.clear();
        }

        let before = self.spec_under_way();
        self.read_again(restart);
        let after = self.spec_under_way();
        self.state = self.state_to_resume(restart, findings);
        if input.finished.is_none() {
            self.paused = None;
        }
        if self.paused.is_some() {
            self.restart_paused(restart, before, after);
        } else if self.state == State::Gating && input.finished.is_none() && !input.conflicts.is_empty() {
            self.repair(RepairReason::Conflicts(input.conflicts.clone()));
        }

        let is_a_new_feature = input.feature.is_on() && input.tree == input.base;
        if (input.limits.plans || is_a_new_feature) && input.conflicts.is_empty() && !reason.is_catch_up() {
            self.ask_planner();
        }
    }

    fn spec_under_way(&self) -> Option<TaskSpec> {
        Some(self.items.get(self.under_way()?.0)?.spec.clone())
    }

    /// Until there is a pull request, a retry takes in the author's edits and gives blocked tasks another run.
    fn read_again(&mut self, restart: &Restart) {
        let is_open = restart.reason.is_retry() && !self.is_delivered;
        let outline = if is_open && self.view().is_planned() { restart.input.outline.as_ref() } else { None };
        let is_amended = outline.is_some_and(|outline| self.items.amend(&outline.tasks));
        self.has_several |= outline.is_some_and(|outline| outline.tasks.len() > 1);
        self.approval.amend(&restart.input.feature, outline.map(|outline| outline.contract.as_str()), is_amended);
        if is_open {
            self.counters.redefinitions = 0;
            self.items.unblock();
        }
    }

    fn state_to_resume(&mut self, restart: &Restart, findings: Vec<Finding>) -> State {
        let input = restart.input;
        let has_tasks_left = !self.items.are_finished() || self.items.next_ready().is_some();
        match self.state.clone() {
            done @ State::Stopped(Stop::PlanDone) => done,
            State::Settling if input.finished.is_some() => State::Settling,
            State::Running { id: Some(id), task } => {
                self.paused = Some(Paused { id, task });
                State::Gating
            }
            State::Planning if input.conflicts.is_empty() => State::Planning,
            _ if has_tasks_left => State::Gating,
            _ => {
                let resumption = Resumption {
                    start: input.base.clone(),
                    idle: input.idle.clone(),
                    tests_first: input.limits.tests_first && !self.view().is_planned(),
                    findings,
                    wants_work: restart.reason.wants_work(),
                };
                self.hand_to_whole();
                self.whole.restart(restart, resumption);
                State::Whole
            }
        }
    }

    /// `before` and `after` are its spec, on either side of the author's edits.
    fn restart_paused(&mut self, restart: &Restart, before: Option<TaskSpec>, after: Option<TaskSpec>) {
        let differs = |field: fn(&TaskSpec) -> &String| before.as_ref().map(field) != after.as_ref().map(field);
        if differs(|spec| &spec.verify) {
            // Its tests, and what its implementer claims, are for something else.
            return self.discard_paused();
        }
        let Some(Paused { task, .. }) = &mut self.paused else { return };
        let resumption = Resumption {
            start: self.checkpoint.tree.clone(),
            idle: self.checkpoint.tree.clone(),
            tests_first: task.has_tests_first(),
            findings: Vec::new(),
            wants_work: restart.reason.wants_work() || differs(|spec| &spec.title) || differs(|spec| &spec.work),
        };
        task.restart(restart, resumption);
    }
}
