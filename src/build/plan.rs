//! The tasks of a build. A plain issue is a plan of one task.

use serde::{Deserialize, Serialize};

use super::task::{Need, Submission, Task};
use super::{Delivery, Evidence, Finding, Progress, Snapshot, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    items: Vec<Item>,
    /// The task of the last item, which is also the one that answers a review.
    task: Task,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    id: String,
    title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TaskSummary {
    pub id: String,
    pub title: String,
    pub status: TaskStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    Done,
    Blocked,
}

impl Plan {
    pub fn single(title: String, base: TreeId) -> Self {
        Self { items: vec![Item { id: "1".into(), title }], task: Task::new(base) }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        self.task.next()
    }

    pub fn worked(&mut self, work: &Snapshot) {
        self.task.worked(work);
    }

    pub fn delivered(&mut self, work: Snapshot, delivery: Delivery) {
        self.task.delivered(work, delivery);
    }

    pub fn gated(&mut self, gate: Evidence) {
        self.task.gated(gate);
    }

    pub fn rework(&mut self, findings: Vec<Finding>) {
        self.task.reopen(findings);
    }

    pub fn summaries(&self) -> Vec<TaskSummary> {
        let status = match self.task.next() {
            Progress::Next(_) => TaskStatus::Pending,
            Progress::Done(_) => TaskStatus::Done,
            Progress::Stop(_) => TaskStatus::Blocked,
        };
        self.items.iter().map(|item| TaskSummary { id: item.id.clone(), title: item.title.clone(), status }).collect()
    }
}
