//! What a task is held to within a plan, as one of its parts or as the whole.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{State, Task};
use crate::agreement::Agreement;
use crate::{Coverage, Evidence, Extent, Owner, Setback, Stop, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskOptions {
    pub check: Option<String>,
    /// The task's step of the journey.
    pub step: Option<String>,
    pub repairs: u8,
    /// The gate on its start, while that has never been green.
    pub red_start: Option<Evidence>,
    /// The code on which the `locked` tests of earlier tasks must still fail.
    pub base: TreeId,
    pub locked: Coverage,
}

/// What finished tasks leave to the whole.
pub struct TaskResults {
    pub base: TreeId,
    pub coverage: Coverage,
    pub locked: Coverage,
    /// The whole must pass these too.
    pub agreed_tests: Vec<String>,
    /// The tasks' own checks, which are only evidence about the whole.
    pub checks: Vec<String>,
    /// The owners of the tasks' steps. `None` where there is no journey.
    pub owners: Option<Vec<Owner>>,
    /// Whether they did all of the work.
    pub is_planned: bool,
}

impl Task {
    pub fn part(start: TreeId, part: TaskOptions, tests_first: bool) -> Self {
        Self::whole(start, tests_first).resumed(part)
    }

    /// The same task on new terms.
    pub fn resumed(self, part: TaskOptions) -> Self {
        let lock = Agreement::standing(&part.base, &self.idle[0], &part.locked);
        let is_unguarded = lock.is_some() && self.state == State::Gating;
        let mut task = Self { lock, part: Some(part), ..self };
        if is_unguarded {
            task.state = task.guard();
        }
        task
    }

    pub fn facing(self, setback: Setback) -> Self {
        Self { state: State::Implementing(Some(setback)), ..self }
    }

    /// Makes the whole answer for the tasks that ended in `tree`.
    pub fn take_over(&mut self, tree: TreeId, task_results: TaskResults) {
        let TaskResults { base, coverage, locked, agreed_tests, checks, owners, is_planned } = task_results;
        self.owners = owners;
        if is_planned {
            self.agreement = None;
        }
        if self.agreement.is_none() {
            self.coverage = std::mem::take(&mut self.coverage).joined(coverage);
        }
        if self.lock.as_ref().is_none_or(|lock| lock.coverage() != locked) {
            self.lock = Agreement::standing(&base, &tree, &locked);
        }
        (self.idle[0], self.tree, self.agreed_tests, self.checks) = (base, tree, agreed_tests, checks);
    }

    /// Takes the present tree as delivered.
    pub fn submit(&mut self) {
        self.reopen(Vec::new());
        self.state = match self.tree == self.idle[0] {
            true => State::Stopped(Stop::NoChanges { summary: String::new() }),
            false => self.guard(),
        };
    }

    /// Whether what it leaves undone can be another task. Agreed tests would be red until then.
    pub fn may_split(&self) -> bool {
        self.part.is_some() && self.agreement.is_none()
    }

    pub fn is_given(&self) -> bool {
        self.is_given
    }

    pub fn has_tests_first(&self) -> bool {
        self.agreement.is_some()
    }

    /// The conflicts that its implementer has yet to report on.
    pub fn open_conflicts(&self) -> &[String] {
        if let State::Implementing(Some(Setback::Conflicts(paths))) = &self.state { paths } else { &[] }
    }

    pub fn errors(&self) -> &[Stop] {
        &self.errors
    }

    /// A remainder takes the check with it.
    pub(super) fn own_check(&self) -> Option<&String> {
        if self.remaining.is_none() { self.part.as_ref()?.check.as_ref() } else { None }
    }

    /// The commands that are run beside the gate, each one once.
    pub(super) fn tests(&self, coverage: &Coverage) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let all =
            coverage.commands().into_iter().chain(self.own_check().into_iter().chain(&self.agreed_tests).cloned());
        all.filter(|command| seen.insert(command.clone())).collect()
    }

    pub(super) fn extent(&self) -> Extent {
        match &self.part {
            None => Extent::Whole,
            Some(TaskOptions { red_start: None, .. }) => Extent::Interim,
            Some(_) => Extent::Thorough,
        }
    }
}
