//! Once the work is approved, the optimizer and then the improver may each add a few tasks. They are asked once.

use serde::{Deserialize, Serialize};

use super::limits::POLISH_TASKS;
use super::{Finding, Proposal, Role, Stop};
use crate::outline;
use crate::outline::{TaskId, TaskSpec};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Polish {
    state: State,
    proposed: Vec<TaskSpec>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    #[default]
    Untried,
    Asking(Role),
    Proposed,
    Dropped(DroppedPolish),
}

/// Why the tree from before the polish ships.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DroppedPolish {
    pub stop: Stop,
    /// The findings that stood against the polished tree.
    pub findings: Vec<Finding>,
}

/// The polish's part of the read model.
#[derive(Clone, Copy)]
pub struct PolishView<'a> {
    pub proposed: &'a [TaskSpec],
    pub has_found_nothing: bool,
    pub dropped: Option<&'a DroppedPolish>,
}

impl Polish {
    pub(super) fn is_untried(&self) -> bool {
        self.state == State::Untried
    }

    pub(super) fn begin(&mut self) {
        self.state = State::Asking(Role::Optimizer);
    }

    /// Who is to be asked now.
    pub(super) fn next(&self) -> Option<Role> {
        if let State::Asking(role) = self.state { Some(role) } else { None }
    }

    /// Agents' own ids may be taken, so the tasks get new ones. No more are taken than there is `room` to run.
    pub(super) fn answered(&mut self, proposals: Vec<Proposal>, room: usize) -> Result<(), String> {
        let Some(role) = self.next() else { return Ok(()) };
        let (mut tasks, mut names) = (self.proposed.clone(), Vec::<(TaskId, TaskId)>::new());
        let most = POLISH_TASKS.min(room.saturating_sub(tasks.len()));
        for (number, Proposal { task, .. }) in (1..).zip(proposals).take(most) {
            let id = TaskId(format!("{role}-{number}"));
            let after = names.iter().filter(|(own, _)| task.after.contains(own)).map(|(_, id)| id.clone()).collect();
            names.push((task.id.clone(), id.clone()));
            tasks.push(TaskSpec { id, after, source: Some(role.to_string()), ..task });
        }
        outline::validate(&tasks)?;
        let asks_on = role == Role::Optimizer && tasks.len() < room;
        (self.state, self.proposed) = (if asks_on { State::Asking(Role::Improver) } else { State::Proposed }, tasks);
        Ok(())
    }

    pub(super) fn dropped(self, stop: Stop, findings: Vec<Finding>) -> Self {
        Self { state: State::Dropped(DroppedPolish { stop, findings }), ..self }
    }

    /// What was only being asked for is not asked for again.
    pub(super) fn restart(&mut self) {
        if self.next().is_some() {
            *self = Self { state: State::Proposed, proposed: Vec::new() };
        }
    }

    pub fn view(&self) -> PolishView<'_> {
        PolishView {
            proposed: &self.proposed,
            has_found_nothing: self.state == State::Proposed && self.proposed.is_empty(),
            dropped: if let State::Dropped(dropped) = &self.state { Some(dropped) } else { None },
        }
    }
}
