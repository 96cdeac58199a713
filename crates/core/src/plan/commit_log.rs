//! The trees that the work passed through, from which its commits are made.

use serde::{Deserialize, Serialize};

use crate::outline::{TaskId, TaskSpec};
use crate::{ProposedCommit, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    pub from: TreeId,
    pub to: TreeId,
    /// `None` for work between tasks.
    pub task: Option<MilestoneTask>,
    pub proposed_commits: Vec<ProposedCommit>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MilestoneTask {
    pub id: TaskId,
    pub title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommitLog {
    pub milestones: Vec<Milestone>,
    /// Where the next milestone starts.
    pub from: TreeId,
    /// Proposed since then.
    pub proposed_commits: Vec<ProposedCommit>,
}

impl CommitLog {
    pub fn new(from: TreeId) -> Self {
        Self { milestones: Vec::new(), from, proposed_commits: Vec::new() }
    }

    pub fn propose(&mut self, proposed_commits: &[ProposedCommit]) {
        for proposed_commit in proposed_commits {
            match self.proposed_commits.iter_mut().find(|known| known.message == proposed_commit.message) {
                Some(known) => known.paths.extend(proposed_commit.paths.iter().cloned()),
                None => self.proposed_commits.push(proposed_commit.clone()),
            }
        }
    }

    pub fn reach(&mut self, to: &TreeId, task: Option<&TaskSpec>) {
        let (from, proposed_commits) =
            (std::mem::replace(&mut self.from, to.clone()), std::mem::take(&mut self.proposed_commits));
        if from != *to {
            let task = task.map(|task| MilestoneTask { id: task.id.clone(), title: task.title.clone() });
            self.milestones.push(Milestone { from, to: to.clone(), task, proposed_commits });
        }
    }
}
