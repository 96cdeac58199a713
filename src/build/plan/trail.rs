//! The trees that the work passed through, from which its commits are made.

use serde::{Deserialize, Serialize};

use crate::build::{Concern, TreeId};
use crate::spec::plan::{TaskId, TaskSpec};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    pub from: TreeId,
    pub to: TreeId,
    /// With its title. `None` for work between tasks.
    pub task: Option<(TaskId, String)>,
    pub concerns: Vec<Concern>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    pub milestones: Vec<Milestone>,
    /// Where the next milestone starts.
    pub from: TreeId,
    /// Proposed since then.
    pub concerns: Vec<Concern>,
}

impl Trail {
    pub fn new(from: TreeId) -> Self {
        Self { milestones: Vec::new(), from, concerns: Vec::new() }
    }

    pub fn propose(&mut self, concerns: &[Concern]) {
        for concern in concerns {
            match self.concerns.iter_mut().find(|known| known.message == concern.message) {
                Some(known) => known.paths.extend(concern.paths.iter().cloned()),
                None => self.concerns.push(concern.clone()),
            }
        }
    }

    pub fn reach(&mut self, to: &TreeId, task: Option<&TaskSpec>) {
        let (from, concerns) = (std::mem::replace(&mut self.from, to.clone()), std::mem::take(&mut self.concerns));
        if from != *to {
            let task = task.map(|task| (task.id.clone(), task.title.clone()));
            self.milestones.push(Milestone { from, to: to.clone(), task, concerns });
        }
    }
}
